/*
 * Lists the cache lines that the next steps are likely to use, for a batch to prefetch.
 * The list is only a hint, so it may be stale or incomplete.
 */
#include "shortcuts.h"
#include "wintty.h"

#include "generators.h"

/* These match the definitions in botl.c, vision.c and wintty.c. */
extern char left_ptrs[ROWNO][COLNO], right_ptrs[ROWNO][COLNO];
extern struct tty_status_fields tty_status[2][MAXBLSTATS];
extern struct {
    char contents[80];
} blstats[2][MAXBLSTATS];
extern mapseen *mapseenchn;

static inline uint16_t *add(uint16_t *next, const void *start, size_t size)
{
    size_t offset = (uintptr_t) start - (uintptr_t) block() - STATE_START;
    const uint16_t *end = game_state()->prefetch + PREFETCH_LINES;
    for (size_t line = offset / LINE; line <= (offset + size - 1) / LINE && next < end; line++)
        *next++ = line;
    return next;
}

#define ADD(thing) (next = add(next, &(thing), sizeof(thing)))

static uint16_t *add_surroundings(uint16_t *next, int x, int y)
{
    int top = max(y - 1, 0);
    for (int column = max(x - 1, 0); column <= min(x + 1, COLNO - 1); column++) {
        next = add(next, &levl[column][top], 3 * sizeof(struct rm));
        next = add(next, &level.objects[column][top], 3 * sizeof(struct obj *));
        next = add(next, &level.monsters[column][top], 3 * sizeof(struct monst *));
    }
    return add(add(next, &gbuf[y][x], 1), &game_frame()->glyphs[y][x], 1);
}

static uint16_t *add_view(uint16_t *next)
{
    int left = COLNO, right = 0;
    for (int y = 0; y < ROWNO; y++) {
        if (viz_rmin[y] > viz_rmax[y])
            continue;
        left = min(left, viz_rmin[y]), right = max(right, viz_rmax[y]);
        ADD(viz_clear[y][u.ux]), ADD(left_ptrs[y][u.ux]), ADD(right_ptrs[y][u.ux]);
        ADD(viz_array[y][u.ux]);
    }
    for (int x = max(left, u.ux - 8); x <= min(right, u.ux + 8); x++)
        next = add(next, &levl[x][max(u.uy - 2, 0)], 5 * sizeof(struct rm));
    return add(next, &lastseentyp[max(u.ux - 4, 0)], 9 * ROWNO);
}

static uint16_t *add_hero(uint16_t *next)
{
    ADD(*ttyDisplay), ADD(*wins[WIN_MAP]), ADD(*wins[WIN_MESSAGE]), ADD(*youmonst.data);
    ADD(level.objlist), ADD(level.flags), ADD(mapseenchn->flags), ADD(urole.questarti);
    ADD(Cmd.dirchars), ADD(Cmd.spkeys[NHKF_ESC]), ADD(spl_book[0]), ADD(rooms[0].rtype);
    ADD(showsyms[COIN_CLASS + SYM_OFF_O]), ADD(reading), ADD(game_frame()->offered);
    ADD(rnglist[0].generator.n), ADD(rnglist[0].generator.a);
    for (int set = 0; set < 2; set++)
        ADD(blstats[set][BL_TIME]), ADD(blstats[set][BL_XP]);
    if (wanted(WANT_TERMINAL))
        ADD(tty_status);
    for (struct obj *item = invent; item; item = item->nobj) {
        next = add(next, item, LINE);
        if (item->owornmask & W_ARMOR)
            ADD(objects[item->otyp].a_ac);
    }
    return add_view(add_surroundings(next, u.ux, u.uy));
}

static uint16_t *add_level(uint16_t *next)
{
    for (struct monst *monster = fmon; monster; monster = monster->nmon) {
        ADD(*monster), ADD(*monster->data);
        if (has_edog(monster))
            ADD(*monster->mextra), ADD(*EDOG(monster));
        if (monster->msleeping)
            ADD(levl[monster->mx][monster->my]);
        else
            next = add_surroundings(next, monster->mx, monster->my);
    }
    for (struct obj *item = fobj; item; item = item->nobj)
        next = add(next, item, offsetof(struct obj, owt));
    return next;
}

/* The positions in the message history and the RNG's output, which advance with every step. */
static uint16_t *add_cursors(uint16_t *next)
{
    const struct WinDesc *history = wins[WIN_MESSAGE];
    ADD(history->data[history->maxrow]), ADD(history->datlen[history->maxrow]);
    if (history->data[history->maxrow])
        ADD(*history->data[history->maxrow]);
    size_t size;
    const void *rng = next_random_words(&size);
    return add(next, rng, size);
}

void list_lines_to_prefetch(void)
{
    enum { KEYS_BETWEEN_LISTS = 6, CURSOR_LINES = 70 };
    static unsigned keys, lasting_count;
    if (!control()->wants_prefetch_list)
        return;
    game_state()->budget = INT64_MAX; /* these loops must not count towards a hang */
    uint16_t *first = game_state()->prefetch;
    if (keys++ % KEYS_BETWEEN_LISTS == 0)
        lasting_count = add_level(add_hero(first)) - first;
    lasting_count = min(lasting_count, PREFETCH_LINES - CURSOR_LINES);
    game_state()->prefetch_count = add_cursors(first + lasting_count) - first;
}
