/* A fast path for monster moves. NetHack makes about 40 tests per square, and floor needs few. */
#include "game.h"
#include "hack.h"
#include "mfndpos.h"

extern int n_regions; /* region.c */
int stock_mfndpos(struct monst *monster, coord *squares, long *square_flags, long allowed);
boolean stock_should_displace(struct monst *monster, coord *squares, long *square_flags, int count,
                              int goal_x, int goal_y);

/* One bit for each of the nine squares around a monster, column by column. */
enum { CENTRE = 4, CORNERS = 0505, NEIGHBOURS = 0757 };
#define EACH_SQUARE(i) _Pragma("unroll") for (int i = 0; i < 9; i++)
#define DX(i) ((i) / 3 - 1)
#define DY(i) ((i) % 3 - 1)

static const uint64_t UNUSUAL_TERRAIN = ((1ull << DOOR) - (1ull << POOL)) | 1ull << ALTAR;

static bool is_plain_mover(const struct monst *monster, long allowed)
{
    return !(allowed & (ALLOW_WALL | ALLOW_DIG | NOTONL)) && !monster->mconf
           && monster->data->mlet != S_EEL && monster->mux == u.ux && monster->muy == u.uy
           && isok(monster->mx - 1, monster->my - 1) && isok(monster->mx + 1, monster->my + 1)
           && !n_regions && !level.flags.has_temple && !Displaced && !Is_rogue_level(&u.uz);
}

static bool has_trap_near(int x, int y)
{
    bool found = false;
    for (const struct trap *trap = ftrap; trap; trap = trap->ntrap)
        found |= ((unsigned) (trap->tx - x + 1) <= 2) & ((unsigned) (trap->ty - y + 1) <= 2);
    return found;
}

static bool has_obstacle(int x, int y)
{
    for (const struct obj *item = level.objects[x][y]; item; item = item->nexthere)
        if (item->otyp == BOULDER || item->otyp == CLOVE_OF_GARLIC
            || item->otyp == SCR_SCARE_MONSTER)
            return true;
    return false;
}

/* The squares blocked by other monsters, or -1 if any might be attacked or displaced. */
static int blockers(const struct monst *monster, long allowed)
{
    if (allowed & (ALLOW_M | ALLOW_MDISP) || is_displacer(monster->data)
        || monster->data == &mons[PM_PURPLE_WORM])
        return -1;
    int taken = 0;
    EACH_SQUARE(i)
    {
        int x = monster->mx + DX(i), y = monster->my + DY(i);
        const struct monst *other = level.monsters[x][y];
        if (other && (other->wormno || (x == u.ux && y == u.uy)))
            return -1;
        taken |= (other != NULL) << i;
    }
    return taken;
}

/* The states of a door that keep a monster out. */
static int blocking_door_states(struct monst *monster, long allowed)
{
    if (allowed & BUSTDOOR || amorphous(monster->data) || can_fog(monster))
        return 0;
    return (allowed & OPENDOOR ? 0 : D_CLOSED) | (allowed & UNLOCKDOOR ? 0 : D_LOCKED);
}

/* The squares that a monster can step on, or -1 if any needs NetHack's full tests. */
static int open_squares(struct monst *monster, long allowed)
{
    int x = monster->mx, y = monster->my;
    uint64_t kinds = 0;
    uintptr_t others = 0;
    unsigned rock = 0, piles = 0, doorways = 0;
    EACH_SQUARE(i)
    {
        int kind = levl[x + DX(i)][y + DY(i)].typ;
        kinds |= 1ull << (kind & 63);
        rock |= IS_ROCK(kind) << i;
        piles |= (level.objects[x + DX(i)][y + DY(i)] != NULL) << i;
        others |= i == CENTRE ? 0 : (uintptr_t) level.monsters[x + DX(i)][y + DY(i)];
    }
    int blocked = others ? blockers(monster, allowed) : 0;
    if (blocked < 0 || kinds & UNUSUAL_TERRAIN || has_trap_near(x, y))
        return -1;
    for (; piles; piles &= piles - 1)
        if (has_obstacle(x + DX(__builtin_ctz(piles)), y + DY(__builtin_ctz(piles))))
            return -1;
    if (kinds >> DOOR & 1) {
        int blocking = blocking_door_states(monster, allowed);
        EACH_SQUARE(i)
        {
            const struct rm *square = &levl[x + DX(i)][y + DY(i)];
            int state = IS_DOOR(square->typ) * square->doormask;
            blocked |= ((state & blocking) != 0) << i;
            doorways |= ((state & ~D_BROKEN) != 0) << i;
        }
    }

    unsigned open = NEIGHBOURS & ~rock & ~blocked & ~(doorways & CORNERS);
    if (doorways >> CENTRE & 1 || NODIAG(monster->data - mons))
        return open & ~CORNERS;
    unsigned beside = (rock & 0002 ? 0005 : 0) | (rock & 0200 ? 0500 : 0);
    unsigned above_or_below = (rock & 0010 ? 0101 : 0) | (rock & 0040 ? 0404 : 0);
    bool must_squeeze = open & beside & above_or_below;
    return must_squeeze && cant_squeeze_thru(monster) ? -1 : (int) open;
}

/* Safe because it falls back to NetHack's mfndpos whenever an omitted test could be true. */
int mfndpos(struct monst *monster, coord *squares, long *square_flags, long allowed)
{
    int open = is_plain_mover(monster, allowed) ? open_squares(monster, allowed) : -1;
    int x = monster->mx, y = monster->my, right = u.ux - x, down = u.uy - y;
    unsigned hero = distmin(x, y, u.ux, u.uy) == 1 ? 1 << (CENTRE + 3 * right + down) : 0;
    if (open < 0 || (hero && engr_at(u.ux, u.uy)))
        return stock_mfndpos(monster, squares, square_flags, allowed);

    open &= allowed & ALLOW_U ? ~0u : ~hero;
    long in_line = monster->mcansee && (!Invis || perceives(monster->data)) ? NOTONL : 0;
    int count = 0;
    EACH_SQUARE(i)
    {
        int across = right - DX(i), along = down - DY(i);
        bool lines_up = !across | !along | (across == along) | (across == -along);
        if (i == CENTRE)
            continue;
        squares[count] = (coord) {x + DX(i), y + DY(i)};
        square_flags[count] = (hero >> i & 1) * ALLOW_U | lines_up * in_line;
        count += open >> i & 1;
    }
    return count;
}

/* Safe because a monster's search for items passes over those outside its rectangle. */
struct obj *next_item_within(struct obj *item, int left, int right, int top, int bottom)
{
    for (; item; item = item->nobj)
        if (((item->ox - left) | (right - item->ox) | (item->oy - top) | (bottom - item->oy)) >= 0)
            break;
    return item;
}

/* Safe because the result can be true only if some square has a monster to displace. */
boolean should_displace(struct monst *monster, coord *squares, long *square_flags, int count,
                        int goal_x, int goal_y)
{
    long any = 0;
    EACH_SQUARE(i)
    any |= square_flags[i];
    return any & ALLOW_MDISP
           && stock_should_displace(monster, squares, square_flags, count, goal_x, goal_y);
}
