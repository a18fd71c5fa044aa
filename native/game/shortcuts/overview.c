/* The bookkeeping for #overview, which NetHack does afresh after every change of view. */
#include "game.h"
#include "hack.h"

mapseen *find_mapseen(d_level *level);
int cmap_to_type(int symbol);

typedef uint64_t squares __attribute__((aligned(1))); /* eight cells of a row of viz_array */
static const uint64_t EACH_IN_SIGHT = UINT64_MAX / UINT8_MAX * IN_SIGHT;
_Static_assert(COLNO % sizeof(squares) == 0, "whole words");

static void remember_terrain(int x, int y)
{
    const struct rm *square = &levl[x][y];
    struct monst *mimic = m_at(x, y);
    if (mimic && M_AP_TYPE(mimic) == M_AP_FURNITURE && canseemon(mimic))
        lastseentyp[x][y] = cmap_to_type(mimic->mappearance);
    else if (square->typ == DRAWBRIDGE_UP)
        lastseentyp[x][y] = db_under_typ(square->drawbridgemask);
    else
        lastseentyp[x][y] = square->typ;
}

static void remember_row(int y)
{
    const squares *row = (const squares *) viz_array[y];
    uint64_t any = 0;
    for (int word = 0; word < COLNO / 8; word++)
        any |= row[word];
    if (!(any & EACH_IN_SIGHT))
        return;
    for (int word = 0; word < COLNO / 8; word++)
        for (uint64_t seen = row[word] & EACH_IN_SIGHT; seen; seen &= seen - 1) {
            int x = 8 * word + __builtin_ctzll(seen) / 8;
            if (x > 0)
                remember_terrain(x, y);
        }
}

/* Whether recalc_mapseen might set or clear one of the marks that it does not work out anew. */
static bool has_lasting_news(const mapseen *notes)
{
    if (!notes || notes->flags.unreachable || notes->flags.forgot || notes->flags.bigroom
        || notes->final_resting_place || level.bonesinfo || Is_bigroom(&u.uz) || Is_knox(&u.uz)
        || Is_stronghold(&u.uz))
        return true;
    for (int i = 0; i < SIZE(u.urooms); i++) {
        int room = u.urooms[i] - ROOMOFFSET;
        if (u.urooms[i] && (!notes->msrooms[room].seen || notes->msrooms[room].untended
                            || rooms[room].rtype >= SHOPBASE || rooms[room].rtype == TEMPLE))
            return true;
    }
    return false;
}

/*
 * Safe because recalc_mapseen's counts are read only by the overview, which calls it first, and
 * it runs in full as the hero leaves a level. Until then only the remembered terrain matters.
 */
void note_view(bool is_leaving)
{
    if (is_leaving || has_lasting_news(find_mapseen(&u.uz))) {
        recalc_mapseen();
        return;
    }
    for (int y = 0; y < ROWNO; y++)
        remember_row(y);
    if (!Levitation && isok(u.ux, u.uy))
        remember_terrain(u.ux, u.uy);
}
