/*
 * The scene: what the hero knows, as a list of facts. Naming things has side effects, so all of it
 * is gathered as a look is, and undone.
 */
#include "scene.h"
#include "hack.h"

extern const char *const enc_stat[];

_Static_assert(SIZE(((nlectl_scene *) 0)->blstats) == BLSTATS_SIZE, "the status");

static nlectl_scene *scene;
/* The facts up to here come from the map. They stay while it shows a level that has been left. */
static size_t map_facts, map_text;
static d_level level_on_map;

void start_scene(void)
{
    if (!wanted(WANT(NLECTL_SCENE)))
        return;
    scene = reserve(sizeof *scene);
    game_frame()->scene_start = (char *) scene - block();
    start_message_log();
    start_surroundings();
    start_glyph_names();
}

void note_level_on_map(void) { level_on_map = u.uz; }

size_t facts_used(void) { return scene->fact_count; }
size_t text_used(void) { return scene->text_size; }

/* Each kind of fact has a limit of its own, so only a user's own source could fill the scene. */
nlectl_fact *add_fact(nlectl_fact_kind kind, const char *text)
{
    size_t size = strlen(text) + 1;
    if (scene->fact_count == NLECTL_MAX_FACTS || scene->text_size + size > sizeof scene->text)
        end_description();
    nlectl_fact *fact = &scene->facts[scene->fact_count++];
    *fact = (nlectl_fact) {.kind = kind, .text = scene->text_size};
    memcpy(scene->text + scene->text_size, text, size);
    scene->text_size += size;
    return fact;
}

static void add_circumstance(const char *how, const char *what)
{
    char text[BUFSZ];
    snprintf(text, sizeof text, "%s %s", how, what);
    add_fact(NLECTL_FACT_CIRCUMSTANCE, text);
}

static const char *known_name(struct monst *monster)
{
    bool is_known = monster == u.usteed || u.uswallow || canspotmon(monster);
    return is_known && !Hallucination ? an(monster->data->mname) : "something";
}

/* What the command #attributes lists for free, and the status lines lack. */
static void add_circumstances(void)
{
    static const char *const traps[] = {[TT_BEARTRAP] = "in a bear trap",
                                        [TT_PIT] = "in a pit",
                                        [TT_WEB] = "in a web",
                                        [TT_LAVA] = "in lava",
                                        [TT_INFLOOR] = "in the floor",
                                        [TT_BURIEDBALL] = "by a buried ball"};
    if (Upolyd)
        add_circumstance("in the form of", an(youmonst.data->mname));
    if (u.usteed)
        add_circumstance("riding", known_name(u.usteed));
    if (u.ustuck)
        add_circumstance(u.uswallow              ? "engulfed by"
                         : sticks(youmonst.data) ? "holding"
                                                 : "held by",
                         known_name(u.ustuck));
    if (u.utrap && u.utraptype < (unsigned) SIZE(traps) && traps[u.utraptype])
        add_circumstance("trapped", traps[u.utraptype]);
    if (Invis && !Blind)
        add_fact(NLECTL_FACT_CIRCUMSTANCE, "invisible");
    if (Underwater)
        add_fact(NLECTL_FACT_CIRCUMSTANCE, "under water");
    if (Punished)
        add_fact(NLECTL_FACT_CIRCUMSTANCE, "chained to an iron ball");
    if (Wounded_legs && !u.usteed)
        add_fact(NLECTL_FACT_CIRCUMSTANCE, "with a wounded leg");
    if (Glib)
        add_fact(NLECTL_FACT_CIRCUMSTANCE, "with slippery fingers");
}

static void add_hero(void)
{
    bool is_female = Upolyd ? u.mfemale : flags.female;
    add_fact(NLECTL_FACT_NAME, plname);
    add_fact(NLECTL_FACT_RANK, rank_of(u.ulevel, Role_switch, is_female));
    add_fact(NLECTL_FACT_ALIGNMENT, align_str(u.ualign.type));
    add_fact(NLECTL_FACT_GENDER, genders[is_female].adj);
    add_fact(NLECTL_FACT_RACE, urace.adj);
    add_fact(NLECTL_FACT_ROLE, is_female && urole.name.f ? urole.name.f : urole.name.m);
    add_circumstances();
}

static void add_place(void)
{
    char plane[BUFSZ];
    add_fact(NLECTL_FACT_BRANCH,
             In_endgame(&u.uz) ? endgamelevelname(plane, depth(&u.uz)) : dungeons[u.uz.dnum].dname)
        ->number = In_endgame(&u.uz) ? 0 : u.uz.dlevel;
    scene->x = u.ux - 1;
    scene->y = u.uy;
}

static void add_conditions(void)
{
    static const char *const hunger[] = {"Satiated", "",        "Hungry", "Weak",
                                         "Fainting", "Fainted", "Starved"};
    static const char *const conditions[] = {"Stone", "Slime", "Strngl", "Foodpois", "Termill",
                                             "Blind", "Deaf",  "Stun",   "Conf",     "Hallu",
                                             "Lev",   "Fly",   "Ride"};
    _Static_assert(BL_MASK_STONE == 1 && BL_MASK_RIDE == 1 << (SIZE(conditions) - 1), "their bits");
    const int64_t *stats = scene->blstats;
    if (stats[NLE_BL_HPMAX] && stats[NLE_BL_HUNGER] != NOT_HUNGRY)
        add_fact(NLECTL_FACT_CONDITION, hunger[stats[NLE_BL_HUNGER]]);
    if (stats[NLE_BL_CAP])
        add_fact(NLECTL_FACT_CONDITION, enc_stat[stats[NLE_BL_CAP]]);
    for (int bit = 0; bit < SIZE(conditions); bit++)
        if (stats[NLE_BL_CONDITION] >> bit & 1)
            add_fact(NLECTL_FACT_CONDITION, conditions[bit]);
}

static char nth_letter(int index)
{
    return index < 26 ? 'a' + index : index < 52 ? 'A' + index - 26 : '#';
}

/* The inventory's own observation is only as new as NetHack's last call to update it. */
static void add_inventory(void)
{
    int count = 0, lettered = 0;
    for (struct obj *item = invent; item && count++ < INVENTORY_SLOTS; item = item->nobj) {
        struct obj before = *item;
        char *name = doname(item);
        *item = before;
        name[strnlen(name, LONGEST_NAME)] = '\0';
        /* Without the option fixinv, the next command gives the items their letters anew. */
        bool keeps_letter = flags.invlet_constant || item->oclass == COIN_CLASS;
        add_fact(NLECTL_FACT_ITEM, name)->mark =
            keeps_letter ? item->invlet : nth_letter(lettered++);
    }
}

static void add_spells(void)
{
    for (int i = 0; i < MAXSPELL && spellid(i) != NO_SPELL; i++) {
        nlectl_fact *spell = add_fact(NLECTL_FACT_SPELL, OBJ_NAME(objects[spellid(i)]));
        spell->mark = nth_letter(i);
        spell->number = spellknow(i) > 0 ? spl_book[i].sp_lev : 0;
    }
}

static void add_map_facts(void)
{
    long hallucination = HHallucination;
    if (wanted(WANT_REVEALED)) /* the map shows things as they are */
        HHallucination = 0;
    add_place();
    add_surroundings();
    HHallucination = hallucination;
}

static void add_own_facts(void)
{
    add_hero();
    add_conditions();
    add_inventory();
    add_spells();
}

static void keep_only(size_t facts, size_t text)
{
    memset(scene->facts + facts, 0, (scene->fact_count - facts) * sizeof *scene->facts);
    memset(scene->text + text, 0, scene->text_size - text);
    scene->fact_count = facts;
    scene->text_size = text;
}

static void gather(void)
{
    const struct frame *frame = game_frame();
    if (frame->in_play && on_level(&level_on_map, &u.uz) && isok(u.ux, u.uy)) {
        keep_only(map_facts = 0, map_text = 0);
        add_map_facts();
        map_facts = scene->fact_count, map_text = scene->text_size;
    }
    keep_only(map_facts, map_text);
    add_messages();
    if (frame->in_play) {
        memcpy(scene->blstats, frame->blstats, sizeof scene->blstats);
        add_own_facts();
    }
}

void note_scene(void)
{
    if (!wanted(WANT(NLECTL_SCENE)))
        return;
    const nlectl_prompt *prompt = open_prompt();
    if (prompt->prompt[NLECTL_KIND] || scene->prompt.prompt[NLECTL_KIND])
        scene->prompt = *prompt;
    run_undone(gather);
}
