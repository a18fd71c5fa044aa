/* Faster ways to the same result, which passes/edits.py makes the game's own code take. */
#include "game.h"
#include "hack.h"

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1)));
enum { LANES = sizeof(lanes) };
_Static_assert(COLNO % LANES == 0, "whole vectors");

static bool any(lanes matches)
{
    return __builtin_reduce_or(matches);
}

static void mark_seen(uint32_t *rows)
{
    for (int y = 0; y < ROWNO; y++)
        for (int first = 0; first < COLNO; first += LANES)
            if (any(*(lanes *) &viz_array[y][first] & IN_SIGHT))
                for (int x = first; x < first + LANES; x++)
                    rows[x] |= (cansee(x, y) != 0) << y;
    rows[u.ux] |= 1u << u.uy;
}

static void mark_remembered_features(uint32_t *rows)
{
    uint8_t door = Is_knox(&u.uz) || Is_stronghold(&u.uz) ? DOOR : TREE;
    for (int first = 0; first < COLNO * ROWNO; first += LANES) {
        lanes types = *(lanes *) ((schar *) lastseentyp + first);
        lanes matches = (lanes) ((types == DBWALL) | (types == TREE) | (types == door) | (types >= FOUNTAIN));
        if (any(matches))
            for (int at = first; at < first + LANES; at++)
                rows[at / ROWNO] |= (matches[at - first] & 1) << at % ROWNO;
    }
}

/*
 * recalc_mapseen visits all 1,659 squares after each move, column by column from 1. A visit
 * does nothing unless the square is in sight, is the hero's, or is remembered as a feature that
 * the overview counts (doors count only in the Castle and Fort Ludios). No visit changes that
 * for another square, so this finds them all at the first column. Bit y stands for row y.
 */
unsigned rows_worth_noting(int x)
{
    static uint32_t rows[COLNO];
    if (x == 1) {
        memset(rows, 0, sizeof rows);
        mark_seen(rows);
        mark_remembered_features(rows);
    }
    return rows[x];
}
