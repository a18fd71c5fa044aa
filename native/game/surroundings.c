/*
 * The scene's facts from the map. They come from the glyphs that are shown and from the hero's
 * memory. The level itself is read only where a command that takes no time would tell of it.
 */
#include "scene.h"
#include "hack.h"

enum { MOST_WAYS = 30, MOST_UNDERFOOT = 40 };
/* How full the scene may be, in facts and in text, for one more of each to be added. */
enum { OBJECT_FACTS = 230, MONSTER_FACTS = 300, STAIRS_FACTS = 320 };
enum { OBJECT_TEXT = 6000, MONSTER_TEXT = 7500, UNDERFOOT_TEXT = 10000 };
enum { DOORWAY_REACH = 12 }; /* a level has so many that they would crowd out the rest */
enum { SQUARES = MAP_ROWS * MAP_COLUMNS, FARTHEST = MAP_COLUMNS };

#define BLANK cmap_to_glyph(S_stone)

/* What a glyph is to a reader of the map. */
enum sort { NOTHING, WALL, GROUND, DOORWAY, FEATURE, AREA, THING };

struct square {
    int8_t x, y; /* as NetHack counts them */
};

static struct survey {
    uint8_t sorts[MAXPCHARS];
    bool is_way[ROWNO + 2][COLNO + 1], is_counted[ROWNO + 2][COLNO + 1];
    struct square things[SQUARES], ways[SQUARES], sorted[SQUARES], pending[SQUARES];
    int thing_count, way_count;
    const int16_t *glyphs;
} *survey;

static enum sort sort_of_symbol(int symbol)
{
    if (symbol == S_stone)
        return NOTHING;
    if (is_cmap_wall(symbol))
        return WALL;
    if (is_cmap_room(symbol) || is_cmap_corr(symbol) || symbol == S_air)
        return GROUND;
    if (symbol == S_ndoor || symbol == S_vodoor || symbol == S_hodoor)
        return DOORWAY;
    if (is_cmap_door(symbol) || is_cmap_furniture(symbol) || is_cmap_trap(symbol))
        return FEATURE;
    return *defsyms[symbol].explanation && symbol != S_goodpos ? AREA : WALL;
}

void start_surroundings(void)
{
    survey = reserve(sizeof *survey);
    for (int symbol = 0; symbol < MAXPCHARS; symbol++)
        survey->sorts[symbol] = sort_of_symbol(symbol);
}

static enum sort sort_of(int glyph)
{
    if (glyph_is_cmap(glyph) && glyph < GLYPH_EXPLODE_OFF)
        return survey->sorts[glyph_to_cmap(glyph)];
    return glyph >= GLYPH_EXPLODE_OFF && glyph < GLYPH_WARNING_OFF ? WALL : THING;
}

static int shown(int x, int y) { return survey->glyphs[y * MAP_COLUMNS + x - 1]; }
static int distance(struct square at) { return distmin(at.x, at.y, u.ux, u.uy); }

/* The default symbols, whichever the options choose. */
static char symbol_of(int glyph)
{
    if (glyph >= GLYPH_CMAP_OFF && glyph < GLYPH_EXPLODE_OFF)
        return defsyms[glyph - GLYPH_CMAP_OFF].sym;
    if (glyph_is_monster(glyph))
        return def_monsyms[(int) mons[glyph_to_mon(glyph)].mlet].sym;
    if (glyph_is_statue(glyph))
        return def_monsyms[(int) mons[glyph - GLYPH_STATUE_OFF].mlet].sym;
    if (glyph_is_object(glyph))
        return def_oc_syms[(int) objects[glyph_to_obj(glyph)].oc_class].sym;
    if (glyph_is_warning(glyph))
        return def_warnsyms[glyph - GLYPH_WARNING_OFF].sym;
    if (glyph_is_swallow(glyph))
        return defsyms[S_sw_tl + (glyph - GLYPH_SWALLOW_OFF) % 8].sym;
    if (glyph >= GLYPH_ZAP_OFF)
        return defsyms[S_vbeam + (glyph - GLYPH_ZAP_OFF) % 4].sym;
    return glyph_is_invisible(glyph)
               ? DEF_INVISIBLE
               : defsyms[S_explode1 + (glyph - GLYPH_EXPLODE_OFF) % MAXEXPCHARS].sym;
}

static bool is_unexplored(int x, int y)
{
    return isok(x, y) && shown(x, y) == BLANK && !levl[x][y].seenv && !wanted(WANT_REVEALED);
}

static bool can_lead_on(int glyph, enum sort sort)
{
    return sort > WALL && (sort != AREA || glyph == cmap_to_glyph(S_ice));
}

/* Draws a row, and lists what is on it. */
static void survey_row(int y)
{
    static const int16_t blanks[4] = {BLANK, BLANK, BLANK, BLANK};
    const int16_t *row = survey->glyphs + y * MAP_COLUMNS;
    char symbols[COLNO];
    int x = 1, end = 0;
    memset(symbols, ' ', sizeof symbols);
    while (x < COLNO) {
        if (x + SIZE(blanks) <= COLNO && !memcmp(row + x - 1, blanks, sizeof blanks)) {
            x += SIZE(blanks);
            continue;
        }
        int glyph = row[x - 1];
        enum sort sort = sort_of(glyph);
        if ((symbols[x - 1] = symbol_of(glyph)) != ' ')
            end = x;
        if (sort >= DOORWAY && (x != u.ux || y != u.uy))
            survey->things[survey->thing_count++] = (struct square) {x, y};
        if (can_lead_on(glyph, sort) && levl[x][y].seenv
            && (is_unexplored(x - 1, y) || is_unexplored(x + 1, y) || is_unexplored(x, y - 1)
                || is_unexplored(x, y + 1))) {
            survey->ways[survey->way_count++] = (struct square) {x, y};
            survey->is_way[y + 1][x] = sort == GROUND || sort > FEATURE; /* each door is its own */
        }
        x++;
    }
    symbols[end] = '\0';
    add_fact(NLECTL_FACT_MAP_ROW, symbols);
}

/* A counting sort, which keeps the map's order among squares at one distance. */
static const struct square *nearest_first(const struct square *squares, int count)
{
    uint16_t starts[FARTHEST + 2] = {0};
    for (int i = 0; i < count; i++)
        starts[distance(squares[i]) + 1]++;
    for (int reach = 1; reach <= FARTHEST; reach++)
        starts[reach] += starts[reach - 1];
    for (int i = 0; i < count; i++)
        survey->sorted[starts[distance(squares[i])]++] = squares[i];
    return survey->sorted;
}

/* Counts the squares that are joined to this one and have its glyph, or with NO_GLYPH are ways. */
static int count_area(struct square first, int glyph)
{
    int count = 0;
    survey->pending[count++] = first;
    survey->is_counted[first.y + 1][first.x] = true;
    for (int next = 0; next < count; next++)
        for (int direction = 0; direction < 8; direction++) {
            int x = survey->pending[next].x + xdir[direction];
            int y = survey->pending[next].y + ydir[direction];
            if (!isok(x, y) || survey->is_counted[y + 1][x]
                || (glyph == NO_GLYPH ? !survey->is_way[y + 1][x] : shown(x, y) != glyph))
                continue;
            survey->is_counted[y + 1][x] = true;
            survey->pending[count++] = (struct square) {x, y};
        }
    return count;
}

static nlectl_fact *add_at(nlectl_fact_kind kind, const struct name *name, struct square at)
{
    nlectl_fact *fact = add_fact(kind, name->text);
    fact->east = at.x - u.ux;
    fact->south = at.y - u.uy;
    fact->mark = name->mark;
    fact->number = name->number;
    return fact;
}

static void add_glyph(int glyph, struct square at, int squares)
{
    struct name name;
    name_glyph(glyph, at.x, at.y, &name);
    name.number = name.kind == NLECTL_FACT_FEATURE ? squares : name.number;
    add_at(name.kind, &name, at);
}

/* The trap, furniture, water or lava that the hero knows to be under something, as #terrain shows it. */
static int covered_feature(int x, int y)
{
    const struct trap *trap = t_at(x, y);
    int type = levl[x][y].typ;
    if (trap && (trap->tseen || wanted(WANT_REVEALED)) && !covers_traps(x, y) && !Hallucination)
        return cmap_to_glyph(trap_to_defsym(trap->ttyp));
    bool is_hazard = type == POOL || type == MOAT || type == LAVAPOOL || type == ICE;
    bool is_known = levl[x][y].seenv && (cansee(x, y) || lastseentyp[x][y] == type);
    if ((is_known || wanted(WANT_REVEALED))
        && (IS_FURNITURE(type) || is_hazard || (type == DOOR && cansee(x, y))))
        return back_to_glyph(x, y);
    return NO_GLYPH;
}

static int known_under_monster(int x, int y)
{
    if (!wanted(WANT_REVEALED))
        return level.flags.hero_memory ? levl[x][y].glyph : NO_GLYPH;
    const struct obj *top = covers_objects(x, y) ? NULL : level.objects[x][y];
    return top ? obj_to_glyph(top, rn2_on_display_rng) : NO_GLYPH;
}

static void add_square(struct square at)
{
    int glyph = shown(at.x, at.y), remembered = known_under_monster(at.x, at.y);
    enum sort sort = sort_of(glyph);
    if (sort == AREA || glyph == monnum_to_glyph(PM_LONG_WORM_TAIL)) {
        if (!survey->is_counted[at.y + 1][at.x])
            add_glyph(glyph, at, count_area(at, glyph));
    } else if (sort == THING) {
        add_glyph(glyph_is_normal_object(glyph) ? shown_glyph(at.x, at.y) : glyph, at, 1);
        if (!glyph_is_object(glyph) && glyph_is_object(remembered))
            add_glyph(remembered, at, 1);
        if ((glyph = covered_feature(at.x, at.y)) != NO_GLYPH)
            add_glyph(glyph, at, 1);
    } else if (sort == FEATURE || distance(at) <= DOORWAY_REACH) {
        add_glyph(glyph, at, 1);
    }
}

static bool has_room_for(int glyph)
{
    int symbol = glyph - GLYPH_CMAP_OFF;
    if (symbol >= S_upstair && symbol <= S_dnladder)
        return facts_used() < STAIRS_FACTS;
    return glyph_is_monster(glyph) ? facts_used() < MONSTER_FACTS && text_used() < MONSTER_TEXT
                                   : facts_used() < OBJECT_FACTS && text_used() < OBJECT_TEXT;
}

static void add_things(void)
{
    const struct square *sorted = nearest_first(survey->things, survey->thing_count);
    int left_out = 0;
    for (const struct square *at = sorted; at < sorted + survey->thing_count; at++) {
        int glyph = shown(at->x, at->y);
        if (has_room_for(glyph))
            add_square(*at);
        else
            left_out += sort_of(glyph) == THING || sort_of(glyph) == FEATURE;
    }
    if (left_out)
        add_fact(NLECTL_FACT_THINGS_LEFT_OUT, "")->number = left_out;
}

/* What a square is called when only the way matters, and not what lies or stands there. */
static int ground_at(int x, int y)
{
    int glyph = shown(x, y);
    if (sort_of(glyph) != THING)
        return glyph;
    int type = lastseentyp[x][y];
    return cmap_to_glyph(type == DOOR ? S_ndoor : type == CORR ? S_corr : S_room);
}

static void add_ways(void)
{
    const struct square *sorted = nearest_first(survey->ways, survey->way_count);
    int listed = 0;
    for (const struct square *at = sorted; at < sorted + survey->way_count; at++) {
        if (survey->is_counted[at->y + 1][at->x] || listed++ >= MOST_WAYS)
            continue;
        struct name name;
        name_glyph(ground_at(at->x, at->y), at->x, at->y, &name);
        name.number = survey->is_way[at->y + 1][at->x] ? count_area(*at, NO_GLYPH) : 1;
        add_at(NLECTL_FACT_WAY, &name, *at);
    }
}

static int ground_kind(int glyph)
{
    int symbol = glyph - GLYPH_CMAP_OFF;
    return sort_of(glyph) != GROUND ? -1
           : is_cmap_corr(symbol)   ? NLECTL_CORRIDOR
           : symbol == S_air        ? NLECTL_AIR
                                    : NLECTL_FLOOR;
}

/* How far plain ground goes in a direction, and what comes after it. */
static void add_ray(int east, int south)
{
    int x = u.ux + east, y = u.uy + south, length = 0;
    int ground = isok(x, y) ? ground_kind(shown(x, y)) : -1;
    for (; ground >= 0 && isok(x, y) && ground_kind(shown(x, y)) == ground; length++)
        x += east, y += south;
    struct name name = {.text = "the edge of the map"};
    if (isok(x, y))
        name_glyph(glyph_is_normal_object(shown(x, y)) ? shown_glyph(x, y) : shown(x, y), x, y,
                   &name);
    char text[sizeof name.text + sizeof "peaceful "];
    bool is_monster = name.kind == NLECTL_FACT_MONSTER;
    strcpy(text, is_monster && name.mark == NLECTL_TAME       ? "tame "
                 : is_monster && name.mark == NLECTL_PEACEFUL ? "peaceful "
                                                              : "");
    nlectl_fact *ray = add_fact(NLECTL_FACT_RAY, strcat(text, name.text));
    ray->east = east, ray->south = south;
    ray->mark = max(ground, 0), ray->number = length;
}

static void add_remembered_underfoot(void)
{
    int remembered = levl[u.ux][u.uy].glyph, feature = covered_feature(u.ux, u.uy);
    struct name name;
    if (feature != NO_GLYPH && feature != remembered) {
        name_glyph(feature, u.ux, u.uy, &name);
        add_fact(NLECTL_FACT_UNDERFOOT, name.text);
    }
    if (remembered != BLANK && !glyph_is_invisible(remembered)) {
        name_glyph(remembered, u.ux, u.uy, &name);
        add_fact(NLECTL_FACT_UNDERFOOT, name.text);
    }
}

static void add_objects_underfoot(struct obj *item)
{
    for (int count = 0; item && count < MOST_UNDERFOOT && text_used() < UNDERFOOT_TEXT; count++) {
        struct obj before = *item;
        char *name = doname_with_price(item);
        *item = before;
        name[strnlen(name, LONGEST_NAME)] = '\0';
        add_fact(NLECTL_FACT_UNDERFOOT, name);
        item = u.uswallow ? item->nobj : item->nexthere;
    }
    if (item)
        add_fact(NLECTL_FACT_UNDERFOOT, "more objects");
}

/* What the command ":" would say. For a blind hero, that takes a turn. */
static void add_underfoot(void)
{
    if (u.uswallow) {
        add_objects_underfoot(Blind || !u.ustuck ? NULL : u.ustuck->minvent);
        return;
    }
    if (Blind) {
        add_remembered_underfoot();
        return;
    }
    char text[BUFSZ];
    struct name name;
    if (!dfeature_at(u.ux, u.uy, text)) {
        name_glyph(back_to_glyph(u.ux, u.uy), u.ux, u.uy, &name);
        strcpy(text, name.text);
    }
    add_fact(NLECTL_FACT_UNDERFOOT, text);
    const struct trap *trap = t_at(u.ux, u.uy);
    if (trap && trap->tseen)
        add_fact(NLECTL_FACT_UNDERFOOT, defsyms[trap_to_defsym(trap->ttyp)].explanation);
    const struct engr *engraving = engr_at(u.ux, u.uy);
    if (engraving && *engraving->engr_txt) {
        snprintf(text, sizeof text, "the words \"%.200s\"", engraving->engr_txt);
        add_fact(NLECTL_FACT_UNDERFOOT, text);
    }
    if (!is_lava(u.ux, u.uy) && (!is_pool(u.ux, u.uy) || Underwater))
        add_objects_underfoot(level.objects[u.ux][u.uy]);
}

void add_surroundings(void)
{
    survey->glyphs = shown_glyphs(game_state());
    survey->thing_count = survey->way_count = 0;
    memset(survey->is_way, 0, sizeof survey->is_way);
    memset(survey->is_counted, 0, sizeof survey->is_counted);
    for (int y = 0; y < ROWNO; y++)
        survey_row(y);
    for (int direction = 2; direction < 10; direction++) /* clockwise from the north */
        add_ray(xdir[direction % 8], ydir[direction % 8]);
    add_things();
    memset(survey->is_counted, 0, sizeof survey->is_counted);
    add_ways();
    add_underfoot();
}
