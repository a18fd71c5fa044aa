/* Whether a pet can get at an object: a search that NetHack makes with no memory of dead ends. */
#include "game.h"
#include "hack.h"

boolean stock_can_reach_location(struct monst *pet, int x, int y, int goal_x, int goal_y);

enum { REACH = 7 }; /* a pet looks five squares each way, and only ever steps closer */

/* Safe because the search changes nothing, so a square that failed once in it fails again. */
boolean can_reach_location(struct monst *pet, int x, int y, int goal_x, int goal_y)
{
    static uint16_t dead_ends[2 * REACH + 1];
    static int calls_open;
    unsigned row = y - goal_y + REACH, column = x - goal_x + REACH;
    bool is_near = row <= 2 * REACH && column <= 2 * REACH;
    if (!calls_open)
        memset(dead_ends, 0, sizeof dead_ends);
    if (is_near && dead_ends[row] >> column & 1)
        return FALSE;
    calls_open++;
    boolean reaches = stock_can_reach_location(pet, x, y, goal_x, goal_y);
    calls_open--;
    if (is_near && !reaches)
        dead_ends[row] |= 1 << column;
    return reaches;
}
