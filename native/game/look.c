/*
 * What the far-look command says of a square, without any effect on the game.
 *
 * A look has side effects: it draws random numbers, creates objects and marks things as seen. So
 * each look is undone. The build puts every global that a look may write at the start of the
 * globals (UNDONE_* in passes/placement.py). In the heap, it writes only to things on the square,
 * and to the keeper of the shop there.
 *
 * Squares are drawn at times when no player could look at them, so a look can fail. It runs on a
 * stack of its own, with its own loop budget. A fault, a panic or a hang there ends only the look,
 * and leaves the square with no name.
 */
#include "game.h"
#include "hack.h"

enum { SCRATCH_SIZE = 2048, PLAIN_NAME_SIZE = 32, MAX_MEMORIES = 4 };
enum { LOOK_BUDGET = 10000000, ROOM_LIST_LENGTH = 4 };

extern timer_element *timer_base;

struct workspace {
    char scratch[SCRATCH_SIZE];
    coord looked_at;
    void (*work)(void);
    int glyph;
    char name[TEXT_WIDTH];
    bool has_finished;
    char plain_terrain[MAXPCHARS][PLAIN_NAME_SIZE]; /* a cache, emptied with the map */
    char saved_globals[];
};

bool describing;
static struct workspace *workspace;
/* One whose observation a restore has stopped stays here, where it does no harm. */
static struct look_memory *memories[MAX_MEMORIES];
static int memory_count;

struct look_memory *start_looking(void)
{
    size_t undone = globals_layout.undo_size + globals_layout.added_undo_size;
    if (!workspace)
        workspace = reserve(sizeof *workspace + undone);
    return memories[memory_count++] = reserve(sizeof(struct look_memory));
}

void forget_terrain_names(void)
{
    if (workspace)
        memset(workspace->plain_terrain, 0, sizeof workspace->plain_terrain);
}

/* Records `id` as seen up close if `seen`. Returns whether it ever has been. */
static bool seen_close(struct look_memory *memory, unsigned id, bool seen)
{
    uint8_t *byte = &memory->seen_close[id / 8 % sizeof memory->seen_close];
    *byte |= seen << id % 8;
    return *byte >> id % 8 & 1;
}

int stock_glyph_at(int x, int y);

/* Far-look learns what a square shows only through this. */
int glyph_at(int x, int y)
{
    bool is_looked_at = describing && x == workspace->looked_at.x && y == workspace->looked_at.y;
    return is_looked_at ? workspace->glyph : stock_glyph_at(x, y);
}

struct obj *stock_splitobj(struct obj *stack, long count);

/* What is split off a stack has been seen as closely as the stack has. */
struct obj *splitobj(struct obj *stack, long count)
{
    struct obj *part = stock_splitobj(stack, count);
    for (int i = 0; i < memory_count; i++)
        seen_close(memories[i], part->o_id, seen_close(memories[i], stack->o_id, false));
    return part;
}

/* The object that far-look will name, if the glyph shows a real one. */
static struct obj *object_shown(int glyph, int x, int y)
{
    if (!glyph_is_object(glyph))
        return NULL;
    int type = glyph_to_obj(glyph);
    struct obj *object = sobj_at(type, x, y);
    for (struct obj *buried = level.buriedobjlist; buried && !object; buried = buried->nobj)
        if (buried->ox == x && buried->oy == y && buried->otyp == type)
            object = buried;
    return object;
}

_Noreturn void end_description(void)
{
    void *unused;
    switch_stack(&unused, control()->describer_sp);
    __builtin_trap();
}

static void name_square(void)
{
    coord square = workspace->looked_at;
    char full_description[BUFSZ];
    const char *name = "unknown";
    /* A hallucinated scroll may have a label that no real one has, and so no name to reveal. */
    int glyph = workspace->glyph;
    if (glyph_is_normal_object(glyph) && !OBJ_NAME(objects[glyph_to_obj(glyph)]))
        iflags.override_ID = 0;
    if (wanted(WANT_REVEALED))
        see_everything();
    bool found = do_screen_description(square, TRUE, 0, full_description, &name, NULL);
    strncpy(workspace->name, found ? name : "", TEXT_WIDTH);
}

static _Noreturn void work_and_end(void)
{
    workspace->work();
    workspace->has_finished = true;
    end_description();
}

/* A look that failed may have left the timer of a made-up corpse in the game's list. */
static void unlink_scratch_timers(void)
{
    for (timer_element **link = &timer_base; *link;) {
        if ((size_t) ((char *) *link - workspace->scratch) < SCRATCH_SIZE)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

static void look(int x, int y)
{
    char *globals = block() + GLOBALS_START;
    char *added = block() + globals_layout.added_undo_start;
    char *saved_added = workspace->saved_globals + globals_layout.undo_size;
    memcpy(workspace->saved_globals, globals, globals_layout.undo_size);
    if (OWN_SOURCE)
        memcpy(saved_added, added, globals_layout.added_undo_size);
    divert_heap(workspace->scratch, sizeof workspace->scratch);
    workspace->looked_at = (coord) {x, y};
    workspace->has_finished = false;
    describing = true;
    switch_stack(&control()->describer_sp, prepare_stack(block() + BLOCK_SIZE, work_and_end));
    describing = false;
    game_state()->budget = LOOK_BUDGET;
    if (!workspace->has_finished) {
        unlink_scratch_timers();
        memset(workspace->name, 0, TEXT_WIDTH);
    }
    memcpy(globals, workspace->saved_globals, globals_layout.undo_size);
    if (OWN_SOURCE)
        memcpy(added, saved_added, globals_layout.added_undo_size);
}

/* Pricing an object brings the keeper's bill up to date with its mood, unless it seems to be. */
static void look_leaving_shops_alone(int x, int y)
{
    /* in_rooms returns a static list, which whoever drew this square may still be reading. For
     * a square that is in no room, it returns the list's end. */
    char *room_list = in_rooms(0, 0, 0) - ROOM_LIST_LENGTH, room_list_before[ROOM_LIST_LENGTH];
    memcpy(room_list_before, room_list, ROOM_LIST_LENGTH);
    int shop = *in_rooms(x, y, SHOPBASE);
    struct monst *keeper = shop ? rooms[shop - ROOMOFFSET].resident : NULL;
    struct eshk *books = keeper && has_eshk(keeper) ? ESHK(keeper) : NULL;
    boolean surcharge_before = books && books->surcharge;
    if (books)
        books->surcharge = !keeper->mpeaceful;
    look(x, y);
    if (books)
        books->surcharge = surcharge_before;
    memcpy(room_list, room_list_before, ROOM_LIST_LENGTH);
}

static void look_at_anything(int x, int y, struct look_memory *memory)
{
    struct monst *monster = m_at(x, y), monster_before;
    /* A hiding monster's description names the object that the hero remembers there. */
    int glyph = workspace->glyph;
    if (!glyph_is_object(glyph) && level.flags.hero_memory && (x != u.ux || y != u.uy))
        glyph = levl[x][y].glyph;
    struct obj *object = object_shown(glyph, x, y), object_before;
    struct trap *trap = monster && monster->mtrapped ? t_at(monster->mx, monster->my) : NULL,
                trap_before;

    if (monster) {
        monster_before = *monster;
        if (M_AP_TYPE(monster) == M_AP_OBJECT && seen_close(memory, monster->m_id, false))
            monster->m_ap_type |= M_AP_F_DKNOWN;
    }
    if (object) {
        object_before = *object;
        object->dknown |= seen_close(memory, object->o_id, false);
    }
    if (trap)
        trap_before = *trap;

    look_leaving_shops_alone(x, y);

    if (monster) {
        seen_close(memory, monster->m_id, monster->m_ap_type != monster_before.m_ap_type);
        *monster = monster_before;
    }
    if (object) {
        seen_close(memory, object->o_id, object->dknown && !object_before.dknown);
        *object = object_before;
    }
    if (trap)
        *trap = trap_before;
}

/*
 * Most of what is drawn is wall, floor and corridor. Away from the hero, and with the usual
 * view, far-look names those from the glyph and the symbol set alone, and the map is cleared
 * whenever that set changes. So each name is cached. Returns NULL for anything else.
 */
static char *plain_terrain_name(int x, int y, int glyph)
{
    int symbol = glyph - GLYPH_CMAP_OFF;
    bool is_plain = is_cmap_wall(symbol) || is_cmap_room(symbol) || is_cmap_corr(symbol);
    bool usual_view = !u.uswallow && !Underwater && !iflags.terrainmode;
    bool is_hero = x == u.ux && y == u.uy;
    return is_plain && symbol != S_stone && usual_view && !is_hero
               ? workspace->plain_terrain[symbol]
               : NULL;
}

void look_at(int x, int y, int glyph, struct look_memory *memory, char name[TEXT_WIDTH])
{
    int64_t budget_before = game_state()->budget;
    game_state()->budget = LOOK_BUDGET;
    char *known = TAKES_SHORTCUTS ? plain_terrain_name(x, y, glyph) : NULL;
    const char *revealed = wanted(WANT_REVEALED) ? revealed_name(x, y, glyph) : NULL;
    if (revealed || (known && *known)) {
        strncpy(name, revealed ? revealed : known, TEXT_WIDTH);
    } else {
        workspace->work = name_square;
        workspace->glyph = glyph;
        look_at_anything(x, y, memory);
        memcpy(name, workspace->name, TEXT_WIDTH);
        if (known)
            snprintf(known, PLAIN_NAME_SIZE, "%s", name);
    }
    game_state()->budget = budget_before;
}

void run_undone(void (*work)(void))
{
    int64_t budget_before = game_state()->budget;
    game_state()->budget = LOOK_BUDGET;
    workspace->work = work;
    workspace->glyph = glyph_at(u.ux, u.uy);
    look_leaving_shops_alone(u.ux, u.uy);
    game_state()->budget = budget_before;
}
