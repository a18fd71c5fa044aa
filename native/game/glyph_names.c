/* For the scene: what the hero would call a glyph on a square. It must run inside run_undone. */
#include "scene.h"
#include "hack.h"

static void set_text(struct name *name, const char *text)
{
    size_t length = strnlen(text, LONGEST_NAME);
    memcpy(name->text, text, length);
    name->text[length] = '\0';
}

/* Far-look tells as much of any monster whose glyph is shown. */
static void name_monster(int species, int x, int y, struct name *name)
{
    const struct monst *monster = Hallucination ? NULL : m_at(x, y);
    const char *kind = mons[species].mname;
    bool is_itself = monster && monster->data == &mons[species];
    bool is_disguised = monster && M_AP_TYPE(monster) == M_AP_MONSTER;
    if (is_itself || is_disguised || (monster && species == PM_LONG_WORM_TAIL))
        name->mark = monster->mtame       ? NLECTL_TAME
                     : monster->mpeaceful ? NLECTL_PEACEFUL
                                          : NLECTL_HOSTILE;
    if (is_itself && (monster->minvis || has_mname(monster)))
        snprintf(name->text, sizeof name->text, "%s%s%s%s", monster->minvis ? "invisible " : "",
                 kind, has_mname(monster) ? " called " : "",
                 has_mname(monster) ? MNAME(monster) : "");
    else
        set_text(name, kind);
}

/*
 * It names a model, so that a mimic, and an object that has gone, read as a real one does. Tools
 * and gems share their looks, so one's known kind shows only if the hero has been close to it.
 */
static void name_object(int glyph, int x, int y, struct name *name)
{
    int type = glyph_to_obj(glyph);
    const struct objclass *kind = &objects[type];
    const struct obj *real = cansee(x, y) && !Hallucination ? sobj_at(type, x, y) : NULL;
    bool is_near = cansee(x, y) && distu(x, y) <= 2, is_close = real && (real->dknown || is_near);
    struct obj model = {
        .otyp = type,
        .oclass = kind->oc_class,
        .quan = is_close ? real->quan : 1,
        .dknown = is_close || is_near || kind->oc_class != TOOL_CLASS,
        .corpsenm = glyph_is_body(glyph)     ? glyph - GLYPH_BODY_OFF
                    : glyph_is_statue(glyph) ? glyph - GLYPH_STATUE_OFF
                                             : NON_PM,
        .spe = type == SLIME_MOLD ? is_close ? real->spe : context.current_fruit : 0,
    };
    const char *look = OBJ_DESCR(*kind);
    if (kind->oc_class == GEM_CLASS && look && !is_close && !is_near)
        snprintf(name->text, sizeof name->text, "%s %s", look,
                 kind->oc_material == MINERAL ? "stone" : "gem");
    else
        set_text(name, type == CORPSE && model.corpsenm == NON_PM ? "corpse"
                                                                  : distant_name(&model, cxname));
    name->number = is_close ? min(real->quan, LARGEST_INT) : 0;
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
    bool is_unknown = Is_astralevel(&u.uz) ? distu(x, y) > 2 : !is_fake && levl[x][y].typ != ALTAR;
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
    if (symbol == S_altar)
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
