/* Fast paths for a pet's searches: whether it can reach a square, and what it can target. */
#include "shortcuts.h"

boolean could_reach_item(struct monst *pet, int x, int y);
boolean stock_can_reach_location(struct monst *pet, int x, int y, int goal_x, int goal_y);

enum { REACH = 7 }; /* a pet looks five squares each way, and only ever steps closer */

struct search {
    struct monst *pet;
    int goal_x, goal_y;
    uint16_t tried[2 * REACH + 1]; /* a bit for each square around the goal */
};

static bool can_cross(struct monst *pet, int x, int y)
{
    const struct rm *square = &levl[x][y];
    if (IS_ROCK(square->typ) || (IS_DOOR(square->typ) && square->doormask & (D_CLOSED | D_LOCKED)))
        return false;
    return (square->typ >= DOOR && !OBJ_AT(x, y)) || could_reach_item(pet, x, y);
}

static bool has_path(struct search *search, int across, int down);

/* `across` and `down` are offsets from the goal. */
static inline bool has_path_through(struct search *search, int across, int down, int distance)
{
    int x = search->goal_x + across, y = search->goal_y + down;
    if (across * across + down * down >= distance
        || search->tried[REACH + down] >> (REACH + across) & 1)
        return false;
    search->tried[REACH + down] |= 1 << (REACH + across);
    return isok(x, y) && can_cross(search->pet, x, y) && has_path(search, across, down);
}

static bool has_path(struct search *search, int across, int down)
{
    int distance = across * across + down * down;
    int dx = across > 0 ? -1 : 1, dy = down > 0 ? -1 : 1;
    /* Every step that can lead closer, the likeliest first. */
    return !distance || has_path_through(search, across + dx, down + dy, distance)
           || has_path_through(search, across + dx, down, distance)
           || has_path_through(search, across, down + dy, distance)
           || has_path_through(search, across + dx, down - dy, distance)
           || has_path_through(search, across - dx, down + dy, distance);
}

/*
 * Safe because NetHack's search changes nothing, and asks only whether some path keeps getting
 * closer. So the order does not matter, and a square that failed once would fail again.
 */
boolean can_reach_location(struct monst *pet, int x, int y, int goal_x, int goal_y)
{
    if (passes_walls(pet->data) || tunnels(pet->data) || !isok(x, y)
        || dist2(x, y, goal_x, goal_y) > (REACH + 1) * (REACH + 1))
        return stock_can_reach_location(pet, x, y, goal_x, goal_y);
    return has_path(&(struct search) {pet, goal_x, goal_y, {0}}, x - goal_x, y - goal_y);
}

/* Safe because along a row, column or diagonal, the line of sight is the squares passed so far. */
struct monst *find_targ(struct monst *pet, int dx, int dy, int range)
{
    for (int x = pet->mx + dx, y = pet->my + dy; range-- > 0 && isok(x, y); x += dx, y += dy) {
        struct monst *other = m_at(x, y);
        if (x == pet->mux && y == pet->muy)
            return &youmonst;
        if (other && !other->mundetected && (!other->minvis || perceives(pet->data)))
            return other;
        if (!viz_clear[y][x])
            break;
    }
    return NULL;
}
