/* For the scene: what the hero would call a glyph on a square. It must run inside run_undone. */
#include "scene.h"
#include "hack.h"

enum { SIGHTINGS = 1 << 16 };

static void set_text(struct name *name, const char *text)
{
    size_t length = strnlen(text, LONGEST_NAME);
    memcpy(name->text, text, length);
    name->text[length] = '\0';
}

/* Far-look tells as much of any monster whose glyph is shown. */
static void name_monster(int species, int x, int y, struct name *name)
{
    struct monst *monster = Hallucination ? NULL : m_at(x, y);
    const char *kind = mons[species].mname;
    bool is_itself = monster && monster->data == &mons[species];
    bool is_disguised = monster && M_AP_TYPE(monster) == M_AP_MONSTER;
    if (is_itself || is_disguised || (monster && species == PM_LONG_WORM_TAIL))
        name->mark = monster->mtame       ? NLECTL_TAME
                     : monster->mpeaceful ? NLECTL_PEACEFUL
                                          : NLECTL_HOSTILE;
    bool has_own_name =
        is_itself && canspotmon(monster)
        && (monster->minvis || has_mname(monster) || monster->isshk || monster->ispriest
            || monster->isminion || monster->misc_worn_check & W_SADDLE);
    char own[BUFSZ];
    if (has_own_name && !strstr(distant_monnam(monster, ARTICLE_NONE, own), kind))
        snprintf(name->text, sizeof name->text, "%.70s (%s)", own, kind);
    else
        set_text(name, has_own_name ? own : kind);
}

/* How the hero knows of a kind of object on a square. The map's glyph is the same either way. */
enum sighting { NEW, FELT, SEEN, SEEN_SEVERAL };

static uint8_t *sightings; /* two bits for each hash of a level, a square and a kind */

void start_glyph_names(void) { sightings = reserve(SIGHTINGS / 4); }

static enum sighting sighting_of(int type, int x, int y, long quantity)
{
    uint32_t key = ((ledger_no(&u.uz) * ROWNO + y) * COLNO + x) * NUM_OBJECTS + type;
    uint32_t index = key * 0x9e3779b1u / (UINT32_MAX / SIGHTINGS + 1), shift = index % 4 * 2;
    uint8_t *byte = &sightings[index / 4];
    enum sighting sighting = *byte >> shift & 3;
    if (Hallucination)
        return SEEN;
    if (cansee(x, y) || wanted(WANT_REVEALED))
        sighting = quantity > 1 ? SEEN_SEVERAL : SEEN;
    else if (sighting == NEW)
        sighting = Blind ? FELT : SEEN;
    *byte = (*byte & ~(3 << shift)) | sighting << shift;
    return sighting;
}

/* As far-look names it, but without the article or the number in front. */
static void name_close_object(struct obj *object, struct name *name)
{
    struct obj before = *object;
    char own_shop = *in_rooms(u.ux, u.uy, SHOPBASE);
    bool has_price = own_shop && own_shop == *in_rooms(object->ox, object->oy, SHOPBASE);
    object->dknown = true;
    const char *text = has_price ? doname_with_price(object) : doname(object);
    *object = before;
    bool has_article = !strncmp(text, "a ", 2) || !strncmp(text, "an ", 3);
    set_text(name, has_article || object->quan > 1 ? strchr(text, ' ') + 1 : text);
    name->number = min(object->quan, LARGEST_INT);
}

/* Tools and gems share their looks, so from afar the hero cannot tell even a kind that is known. */
static void name_distant_object(struct obj *model, enum sighting sighting, struct name *name)
{
    const struct objclass *kind = &objects[model->otyp];
    const char *some = sighting == SEEN_SEVERAL ? "some " : "", *look = OBJ_DESCR(*kind);
    model->quan = *some ? 2 : 1;
    model->dknown = sighting != FELT && kind->oc_class != TOOL_CLASS && kind->oc_class != GEM_CLASS;
    bool has_colour = sighting != FELT && kind->oc_class == GEM_CLASS && look;
    const char *text = model->otyp == CORPSE && model->corpsenm == NON_PM ? "corpse"
                       : model->otyp == ROCK ? *some ? "rocks" : "rock"
                                             : distant_name(model, cxname);
    if (*some || has_colour)
        snprintf(name->text, sizeof name->text, "%s%s%s%s", some, has_colour ? look : "",
                 has_colour ? " " : "", text);
    else
        set_text(name, text);
}

/* A mimic, and an object that has gone, are named from a model, and so read as a real one does. */
static void name_object(int glyph, int x, int y, struct name *name)
{
    int type = glyph_to_obj(glyph);
    bool is_seen = (cansee(x, y) || wanted(WANT_REVEALED)) && !Hallucination;
    struct obj *real = is_seen ? sobj_at(type, x, y) : NULL;
    struct obj model = {
        .otyp = type,
        .oclass = objects[type].oc_class,
        .quan = type == GOLD_PIECE ? 2 : 1,
        .where = OBJ_FLOOR,
        .ox = x,
        .oy = y,
        .corpsenm = glyph_is_body(glyph)     ? glyph - GLYPH_BODY_OFF
                    : glyph_is_statue(glyph) ? glyph - GLYPH_STATUE_OFF
                                             : NON_PM,
        .spe = type != SLIME_MOLD ? 0
               : real             ? real->spe
                                  : context.current_fruit,
    };
    enum sighting sighting = sighting_of(type, x, y, real ? real->quan : model.quan);
    bool is_near = is_seen && cansee(x, y) && distu(x, y) <= 2;
    if (real && (real->dknown || is_near))
        name_close_object(real, name);
    else if (is_near && (type != CORPSE || model.corpsenm != NON_PM))
        name_close_object(&model, name);
    else
        name_distant_object(&model, sighting, name);
    if (real && real->nexthere && real == level.objects[x][y] && type != BOULDER)
        name->mark = NLECTL_ON_PILE;
    else if (!cansee(x, y) && !wanted(WANT_REVEALED))
        name->mark = NLECTL_REMEMBERED;
}

static void name_altar(int x, int y, struct name *name)
{
    const struct monst *mimic = m_at(x, y);
    bool is_fake = mimic && has_mcorpsenm(mimic) && M_AP_TYPE(mimic) == M_AP_FURNITURE;
    int mask = is_fake ? MCORPSENM(mimic) : levl[x][y].altarmask;
    bool is_unknown = Is_astralevel(&u.uz) ? distu(x, y) > 2 : !mimic && levl[x][y].typ != ALTAR;
    snprintf(name->text, sizeof name->text, is_unknown ? "altar" : "%s altar",
             align_str(Amask2align(mask & ~AM_SHRINE)));
}

static const char *blank_name(int x, int y)
{
    if (u.uswallow || Underwater)
        return "out of sight";
    if (!levl[x][y].seenv && !wanted(WANT_REVEALED))
        return "unexplored";
    return levl[x][y].typ == STONE || levl[x][y].typ == SCORR ? "solid rock" : "darkness";
}

static void name_terrain(int symbol, int x, int y, struct name *name)
{
    const char *text = defsyms[symbol].explanation;
    const char *secret = wanted(WANT_REVEALED) ? revealed_name(x, y, cmap_to_glyph(symbol)) : NULL;
    if (secret && *secret)
        set_text(name, secret);
    else if (symbol == S_altar)
        name_altar(x, y, name);
    else
        set_text(name, symbol == S_stone      ? blank_name(x, y)
                       : is_cmap_room(symbol) ? "floor"
                       : is_cmap_corr(symbol) ? "corridor"
                       : *text                ? text
                                              : "passing effect");
}

void name_glyph(int glyph, int x, int y, struct name *name)
{
    name->kind = NLECTL_FACT_MONSTER;
    name->mark = name->number = 0;
    if (glyph_is_monster(glyph)) {
        name_monster(glyph_to_mon(glyph), x, y, name);
    } else if (glyph_is_invisible(glyph)) {
        set_text(name, "remembered, unseen creature");
    } else if (glyph_is_warning(glyph)) {
        set_text(name, def_warnsyms[glyph - GLYPH_WARNING_OFF].explanation);
    } else if (glyph_is_swallow(glyph)) {
        set_text(name, "the monster that has engulfed you");
    } else if (glyph_is_object(glyph)) {
        name->kind = NLECTL_FACT_OBJECT;
        name_object(glyph, x, y, name);
    } else {
        name->kind = NLECTL_FACT_FEATURE;
        name_terrain(glyph < GLYPH_EXPLODE_OFF ? glyph_to_cmap(glyph) : S_vbeam, x, y, name);
    }
}
