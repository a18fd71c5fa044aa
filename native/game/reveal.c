/*
 * The reveal view: the level as it truly is. Whenever the game waits, this reads the level's squares
 * and lists, and redraws what has changed. NetHack's own display code would mark things as seen.
 */
#include "game.h"
#include "hack.h"

enum { GLYPH_BITS = 13, GLYPH_MASK = (1 << GLYPH_BITS) - 1, TERRAIN_TYPES = 64 };
#define STONE_GLYPH cmap_to_glyph(S_stone)

_Static_assert(S_trwall - S_vwall == TRWALL - VWALL, "walls and their symbols have one order");

extern int n_regions;

/* A square's glyph, and above it a hash of what else its description and specials depend on. */
typedef uint32_t square_state;

static struct {
    square_state drawn[COLNO][ROWNO], now[COLNO][ROWNO];
    d_level level;
} *revealed;

void start_revealing(void)
{
    if (!wanted(WANT_REVEALED))
        return;
    if (MAX_GLYPH > GLYPH_MASK)
        refuse_settings("this source has too many glyphs for reveal");
    revealed = reserve(sizeof *revealed);
    clear_revealed();
}

void clear_revealed(void)
{
    for (int y = 0; y < ROWNO; y++)
        revealed->drawn[0][y] = STONE_GLYPH;
    for (int x = 1; x < COLNO; x++)
        memcpy(revealed->drawn[x], revealed->drawn[0], sizeof revealed->drawn[0]);
    revealed->level = u.uz;
}

int revealed_glyph(int x, int y)
{
    return isok(x, y) ? (int) (revealed->drawn[x][y] & GLYPH_MASK) : STONE_GLYPH;
}

static square_state state_of(int glyph, const long *details, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = ((hash ^ hash >> 15) + (uint32_t) details[i] + 1) * 0x9e3779b1;
    return (hash & ~GLYPH_MASK) | glyph;
}

#define STATE(glyph, ...) \
    state_of(glyph, (long[]) {__VA_ARGS__}, sizeof((long[]) {__VA_ARGS__}) / sizeof(long))

static long text_hash(const char *text)
{
    uint32_t hash = 0;
    while (text && *text)
        hash = hash * 31 + *text++;
    return hash;
}

/* NetHack's macros for glyphs take a generator, which they use only for a hallucinating hero. */
static int no_chance(int count) { return (void) count, 0; }

static square_state rare_terrain(int x, int y)
{
    const struct rm *square = &levl[x][y];
    int glyph;
    if (square->typ == SDOOR)
        glyph = cmap_to_glyph(square->horizontal ? S_hcdoor : S_vcdoor);
    else if (square->typ == CORR || square->typ == SCORR)
        glyph = cmap_to_glyph(square->lit || flags.lit_corridor ? S_litcorr : S_corr);
    else
        glyph = square->typ >= 0 && square->typ < MAX_TYPE ? back_to_glyph(x, y) : STONE_GLYPH;
    if (square->typ == CORR)
        return glyph;
    return STATE(glyph, square->typ, square->flags, IS_ALTAR(square->typ) && distu(x, y) <= 2);
}

static void add_terrain(void)
{
    square_state usual[TERRAIN_TYPES] = {[ROOM] = cmap_to_glyph(S_room)};
    usual[STONE] = level.flags.arboreal ? cmap_to_glyph(S_tree) : STONE_GLYPH;
    for (int wall = VWALL; wall <= TRWALL; wall++)
        usual[wall] = cmap_to_glyph(S_vwall + wall - VWALL);
    for (int x = 1; x < COLNO; x++)
        for (int y = 0; y < ROWNO; y++) {
            square_state state = usual[levl[x][y].typ & (TERRAIN_TYPES - 1)];
            revealed->now[x][y] = state ? state : rare_terrain(x, y);
        }
}

/* The rock is strewn with gold and gems, which would look like places where one can walk. */
static bool can_show_things(int x, int y)
{
    return isok(x, y) && levl[x][y].typ != STONE && !covers_objects(x, y);
}

static void add_traps(void)
{
    for (struct trap *trap = ftrap; trap; trap = trap->ntrap)
        if (can_show_things(trap->tx, trap->ty))
            revealed->now[trap->tx][trap->ty] = trap_to_glyph(trap, no_chance);
}

static void add_objects(void)
{
    for (struct obj *item = fobj; item; item = item->nobj) {
        int x = item->ox, y = item->oy;
        if (!can_show_things(x, y) || level.objects[x][y] != item)
            continue;
        const struct objclass *kind = &objects[item->otyp];
        int knowledge = item->dknown | item->known << 1 | item->bknown << 2 | item->rknown << 3
                        | item->cknown << 4 | item->lknown << 5 | kind->oc_name_known << 6;
        int condition = item->oeroded | item->oeroded2 << 2 | item->blessed << 4 | item->cursed << 5
                        | item->lamplit << 6 | item->olocked << 7 | item->no_charge << 8
                        | levl[x][y].typ << 9;
        int setting = (item->nexthere != NULL) | (distu(x, y) <= 2 && !Blind) << 1;
        /* Prices depend on too much to list, and are told only to a hero who is in the shop. */
        long priced_on = *u.ushops && levl[x][y].roomno == *u.ushops ? moves : 0;
        long names = text_hash(kind->oc_uname) + text_hash(has_oname(item) ? ONAME(item) : NULL);
        revealed->now[x][y] =
            STATE(obj_to_glyph(item, no_chance), item->o_id, item->quan, item->spe, item->owt,
                  knowledge, condition, setting, priced_on, names);
    }
}

static void add_clouds(void)
{
    if (!n_regions)
        return;
    for (int x = 1; x < COLNO; x++)
        for (int y = 0; y < ROWNO; y++) {
            bool is_open = ACCESSIBLE(levl[x][y].typ) || is_pool_or_lava(x, y);
            NhRegion *cloud = is_open ? visible_region_at(x, y) : NULL;
            if (cloud)
                revealed->now[x][y] = cloud->glyph;
        }
}

static square_state monster_state(struct monst *monster, int species)
{
    int mood = monster->mpeaceful | monster->mleashed << 1 | (monster == u.ustuck) << 2
               | u.uswallow << 3 | (distu(monster->mx, monster->my) <= 2) << 4
               | !!(monster->misc_worn_check & W_SADDLE) << 5 | !!Blind << 6;
    int guise = monster->minvis | monster->mundetected << 1 | M_AP_TYPE(monster) << 2;
    /* Far-look names what a monster mimics, or hides under, by the hero's memory of the square. */
    int cover = guise && isok(monster->mx, monster->my) ? levl[monster->mx][monster->my].glyph : 0;
    int trapped = monster->mtrapped && cansee(monster->mx, monster->my);
    return STATE(monster->mtame ? petnum_to_glyph(species) : monnum_to_glyph(species),
                 monster->m_id, mood, guise, cover, trapped,
                 text_hash(has_mname(monster) ? MNAME(monster) : NULL));
}

static void add_tail(struct monst *worm)
{
    for (int x = 1; x < COLNO; x++)
        for (int y = 0; y < ROWNO; y++)
            if (level.monsters[x][y] == worm)
                revealed->now[x][y] = monster_state(worm, PM_LONG_WORM_TAIL);
}

static void add_monsters(void)
{
    for (struct monst *monster = fmon; monster; monster = monster->nmon) {
        int x = monster->mx, y = monster->my;
        if (DEADMONSTER(monster) || !isok(x, y) || level.monsters[x][y] != monster)
            continue;
        if (monster->wormno)
            add_tail(monster);
        revealed->now[x][y] = monster_state(monster, monster->data - mons);
    }
}

static void add_hero(void)
{
    int glyph = u.usteed ? ridden_mon_to_glyph(u.usteed, no_chance) : hero_glyph;
    square_state steed = u.usteed ? monster_state(u.usteed, 0) : 0;
    if (isok(u.ux, u.uy))
        revealed->now[u.ux][u.uy] = STATE(glyph, Invis, u.uundetected, U_AP_TYPE, steed);
}

static void draw_changes(void)
{
    for (int x = 1; x < COLNO; x++) {
        square_state *drawn = revealed->drawn[x], *now = revealed->now[x];
        if (!memcmp(drawn, now, sizeof revealed->now[x]))
            continue;
        for (int y = 0; y < ROWNO; y++)
            if (drawn[y] != now[y]) {
                drawn[y] = now[y];
                show_in_view(x, y, now[y] & GLYPH_MASK);
                describe_square(x, y);
            }
    }
}

void reveal_level(void)
{
    /* On the stairs, the old level stays until the screen is cleared, as the status lines do. */
    if (in_mklev || !on_level(&u.uz, &revealed->level))
        return;
    long hallucination = HHallucination;
    HHallucination = 0;
    add_terrain();
    add_traps();
    add_objects();
    add_clouds();
    add_monsters();
    add_hero();
    draw_changes();
    HHallucination = hallucination;
}

/* Call it only inside a look, which undoes it. */
void see_everything(void)
{
    HHallucination = 0;
    EDetect_monsters = ESee_invisible = W_ART;
    u.uswallow = u.uinwater = 0;
    iflags.terrainmode = 0;
}

/* Far-look has no words for these. NULL for any other square. */
const char *revealed_name(int x, int y, int glyph)
{
    int symbol = glyph_to_cmap(glyph), terrain = levl[x][y].typ;
    if (terrain == SDOOR && (symbol == S_hcdoor || symbol == S_vcdoor))
        return "secret door";
    if (terrain == SCORR && is_cmap_corr(symbol))
        return "secret corridor";
    return symbol == S_stone ? "" : NULL;
}
