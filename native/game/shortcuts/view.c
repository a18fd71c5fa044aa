/* A fast path for the hero's field of view, and for what #overview records of it. */
#include "shortcuts.h"

/* These match the definitions in vision.c, display.c and dungeon.c. */
extern unsigned char seenv_matrix[3][3];
void stock_docrt(void);
void stock_vision_recalc(int mode);
void get_unused_cs(char ***rows, char **first, char **last);
void view_from(int y, int x, char **rows, char *first, char *last, int range,
               void (*visit)(int, int, void *), void *argument);
mapseen *find_mapseen(d_level *level);
int cmap_to_type(int symbol);

enum { SHUT_DOWN = 2 }; /* the mode in which a level is left or redrawn */

static bool overview_is_stale;

static bool has_normal_vision(void)
{
    return !in_mklev && iflags.vision_inited && !program_state.panicking && !u.uswallow && !Blind
           && !Underwater && !u.utrap && u.xray_range < 0 && u.nv_range == 1
           && isok(u.ux - 1, u.uy - 1) && isok(u.ux + 1, u.uy + 1) && !Is_rogue_level(&u.uz);
}

static int terrain_of(const struct rm *square)
{
    return square->typ == DRAWBRIDGE_UP ? db_under_typ(square->drawbridgemask) : square->typ;
}

/* A wall or a closed door is visible only if the square on the hero's side of it is lit too. */
static bool is_lit_from_hero_side(int x, int y, int dx, int dy)
{
    int kind = levl[x][y].typ;
    return !(IS_WALL(kind) || kind == SDOOR || IS_DOOR(kind)) || viz_clear[y][x]
           || levl[x + dx][y + dy].lit || viz_array[y + dy][x + dx] & TEMP_LIT;
}

/* Updates part of a row. From each of its squares, the hero is in the direction (dx, dy). */
static inline __attribute__((always_inline)) void update_span(int y, int first, int last, int dx,
                                                              int dy, const char *before)
{
    int angle = seenv_matrix[1 + dy][1 - dx];
    char *now = viz_array[y];
    for (int x = first; x <= last; x++) {
        struct rm *square = &levl[x][y];
        int is = now[x], was = before[x];
        bool is_lit = square->lit | (is & TEMP_LIT), is_new = (was ^ is) & COULD_SEE;
        if (is & IN_SIGHT || (is & COULD_SEE && is_lit && is_lit_from_hero_side(x, y, dx, dy))) {
            now[x] = is | IN_SIGHT;
            if ((~was & IN_SIGHT) | (angle & ~square->seenv)) {
                square->seenv |= angle;
                newsym(x, y);
            }
            if (x > 0)
                lastseentyp[x][y] = terrain_of(square);
        } else if (is & COULD_SEE && !is_lit && square->waslit) {
            square->waslit = 0;
            newsym(x, y);
        } else if (was & IN_SIGHT || is_new) {
            newsym(x, y);
        }
    }
}

static void update_row(int y, int first, int last, const char *before)
{
    int hero = u.ux, dy = sgn(u.uy - y);
    update_span(y, first, min(last, hero - 1), 1, dy, before);
    if (first <= hero && hero <= last)
        update_span(y, hero, hero, 0, dy, before);
    update_span(y, max(first, hero + 1), last, -1, dy, before);
}

static void remember_mimics(void)
{
    for (struct monst *mimic = fmon; mimic; mimic = mimic->nmon) {
        int x = mimic->mx, y = mimic->my;
        if (M_AP_TYPE(mimic) == M_AP_FURNITURE && x > 0 && m_at(x, y) == mimic && cansee(x, y)
            && canseemon(mimic))
            lastseentyp[x][y] = cmap_to_type(mimic->mappearance);
    }
}

/* Whether recalc_mapseen might set or clear a persistent flag: one that it does not recompute. */
static bool may_change_overview(const mapseen *overview)
{
    if (overview->flags.unreachable || overview->flags.forgot || overview->flags.bigroom
        || overview->final_resting_place || level.bonesinfo || Is_bigroom(&u.uz) || Is_knox(&u.uz)
        || Is_stronghold(&u.uz))
        return true;
    for (int i = 0; i < SIZE(u.urooms); i++) {
        int room = u.urooms[i] - ROOMOFFSET;
        if (u.urooms[i]
            && (!overview->msrooms[room].seen || overview->msrooms[room].untended
                || rooms[room].rtype >= SHOPBASE || rooms[room].rtype == TEMPLE))
            return true;
    }
    return false;
}

/*
 * Safe because, for a hero with normal vision, the same squares are marked and redrawn in the same
 * order. And recalc_mapseen's counts are read only by the overview, which calls it first; it runs
 * in full as the hero leaves a level. Until then only the remembered terrain matters. The exception
 * is a hero who dies of a controlled teleport out of the dungeon, whose overview is never updated.
 */
static void look_around(const mapseen *overview, bool eyes_are_open)
{
    char **rows, **before = viz_array, *first, *last;
    vision_full_recalc = 0;
    get_unused_cs(&rows, &first, &last);
    if (eyes_are_open) {
        view_from(u.uy, u.ux, rows, first, last, 0, NULL, NULL);
        for (int y = u.uy - 1; y <= u.uy + 1; y++) {
            for (int i = 0; i < 3; i++)
                rows[y][u.ux - 1 + i] |= rows[y][u.ux - 1 + i] ? IN_SIGHT : 0;
            first[y] = min(first[y], u.ux - 1);
            last[y] = max(last[y], u.ux + 1);
        }
    }
    do_light_sources(rows);

    viz_array = rows;
    for (int y = 0; y < ROWNO; y++)
        if (viz_rmax[y] | last[y] || !(viz_rmin[y] && first[y]))
            update_row(y, min(viz_rmin[y], first[y]), max(viz_rmax[y], last[y]), before[y]);
    newsym(u.ux, u.uy);
    viz_rmin = first, viz_rmax = last;

    if (eyes_are_open || !Levitation)
        lastseentyp[u.ux][u.uy] = terrain_of(&levl[u.ux][u.uy]);
    remember_mimics();
    if (wizard || Teleport_control || may_change_overview(overview))
        recalc_mapseen();
    else
        overview_is_stale = true;
}

void vision_recalc(int mode)
{
    const mapseen *overview = mode != SHUT_DOWN && has_normal_vision() ? find_mapseen(&u.uz) : NULL;
    overview_is_stale = false;
    if (overview)
        look_around(overview, true);
    else
        stock_vision_recalc(mode);
}

/* Safe because it takes NetHack's steps, and the hero stays on the level, so the overview can wait. */
void docrt(void)
{
    const mapseen *overview = has_normal_vision() && !u.uburied ? find_mapseen(&u.uz) : NULL;
    if (!overview) {
        stock_docrt();
        return;
    }
    overview_is_stale = false;
    look_around(overview, false);
    cls();
    show_remembered_map();
    vision_recalc(0);
    see_monsters();
    update_inventory();
    context.botlx = true;
}

/* Before such a death, for a hero who has gained the control since the last look around. */
void update_stale_overview(void)
{
    if (overview_is_stale)
        recalc_mapseen();
}
