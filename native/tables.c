/*
 * NetHack's tables, as they are before any game changes them. This file sees the game's
 * headers but runs on the host's stack, so it reads the globals' initial values and calls
 * no function of the game.
 */
#include "block.h"
#include "hack.h"
#include "func_tab.h"

#define MAKEDEFS_C /* for the names alone */
#include "artilist.h"

extern short glyph2tile[];

#define GLYPH(name) {"glyph", #name, name}
#define SIZE_OF(name) {"size", #name, name}
#define BLSTAT(name) {"blstats", "NLE_BL_" #name, NLE_BL_##name}
#define CONDITION(name) {"condition", "BL_MASK_" #name, BL_MASK_##name}
#define SPECIAL(name) {"special", "MG_" #name, MG_##name}
#define CLASS(name) {"object_class", #name "_CLASS", name##_CLASS}
#define MATERIAL(name) {"material", #name, name}
#define METHOD(name) {"attack_method", "AT_" #name, AT_##name}
#define EFFECT(name) {"attack_effect", "AD_" #name, AD_##name}
#define ENDING(name) {"ending", #name, name}
#define WINDOW(name) {"window", "NHW_" #name, NHW_##name}
#define NAMED(name, value) {"index", #name, value}

static const nlectl_constant_row constants[] = {
    GLYPH(GLYPH_MON_OFF),
    GLYPH(GLYPH_PET_OFF),
    GLYPH(GLYPH_INVIS_OFF),
    GLYPH(GLYPH_DETECT_OFF),
    GLYPH(GLYPH_BODY_OFF),
    GLYPH(GLYPH_RIDDEN_OFF),
    GLYPH(GLYPH_OBJ_OFF),
    GLYPH(GLYPH_CMAP_OFF),
    GLYPH(GLYPH_EXPLODE_OFF),
    GLYPH(GLYPH_ZAP_OFF),
    GLYPH(GLYPH_SWALLOW_OFF),
    GLYPH(GLYPH_WARNING_OFF),
    GLYPH(GLYPH_STATUE_OFF),
    GLYPH(GLYPH_INVISIBLE),
    GLYPH(MAX_GLYPH),
    GLYPH(NO_GLYPH),

    SIZE_OF(NUMMONS),
    SIZE_OF(NUM_OBJECTS),
    SIZE_OF(MAXPCHARS),
    SIZE_OF(MAXMCLASSES),
    SIZE_OF(MAXOCLASSES),
    SIZE_OF(MAXEXPCHARS),
    SIZE_OF(WARNCOUNT),
    SIZE_OF(NUM_ZAP),
    SIZE_OF(EXPL_MAX),
    SIZE_OF(TRAPNUM),
    SIZE_OF(ROWNO),
    SIZE_OF(COLNO),
    SIZE_OF(PL_NSIZ),

    NAMED(CORPSE, CORPSE),
    NAMED(STATUE, STATUE),
    NAMED(FIRST_TRAP_SYMBOL, trap_to_defsym(1)),

    BLSTAT(X),
    BLSTAT(Y),
    BLSTAT(STR25),
    BLSTAT(STR125),
    BLSTAT(DEX),
    BLSTAT(CON),
    BLSTAT(INT),
    BLSTAT(WIS),
    BLSTAT(CHA),
    BLSTAT(SCORE),
    BLSTAT(HP),
    BLSTAT(HPMAX),
    BLSTAT(DEPTH),
    BLSTAT(GOLD),
    BLSTAT(ENE),
    BLSTAT(ENEMAX),
    BLSTAT(AC),
    BLSTAT(HD),
    BLSTAT(XP),
    BLSTAT(EXP),
    BLSTAT(TIME),
    BLSTAT(HUNGER),
    BLSTAT(CAP),
    BLSTAT(DNUM),
    BLSTAT(DLEVEL),
    BLSTAT(CONDITION),
    BLSTAT(ALIGN),

    CONDITION(STONE),
    CONDITION(SLIME),
    CONDITION(STRNGL),
    CONDITION(FOODPOIS),
    CONDITION(TERMILL),
    CONDITION(BLIND),
    CONDITION(DEAF),
    CONDITION(STUN),
    CONDITION(CONF),
    CONDITION(HALLU),
    CONDITION(LEV),
    CONDITION(FLY),
    CONDITION(RIDE),

    SPECIAL(CORPSE),
    SPECIAL(INVIS),
    SPECIAL(DETECT),
    SPECIAL(PET),
    SPECIAL(RIDDEN),
    SPECIAL(STATUE),
    SPECIAL(OBJPILE),
    SPECIAL(BW_LAVA),

    CLASS(RANDOM),
    CLASS(ILLOBJ),
    CLASS(WEAPON),
    CLASS(ARMOR),
    CLASS(RING),
    CLASS(AMULET),
    CLASS(TOOL),
    CLASS(FOOD),
    CLASS(POTION),
    CLASS(SCROLL),
    CLASS(SPBOOK),
    CLASS(WAND),
    CLASS(COIN),
    CLASS(GEM),
    CLASS(ROCK),
    CLASS(BALL),
    CLASS(CHAIN),
    CLASS(VENOM),

    ENDING(DIED),
    ENDING(CHOKING),
    ENDING(POISONING),
    ENDING(STARVING),
    ENDING(DROWNING),
    ENDING(BURNING),
    ENDING(DISSOLVED),
    ENDING(CRUSHING),
    ENDING(STONING),
    ENDING(TURNED_SLIME),
    ENDING(GENOCIDED),
    ENDING(PANICKED),
    ENDING(TRICKED),
    ENDING(QUIT),
    ENDING(ESCAPED),
    ENDING(ASCENDED),

    WINDOW(MESSAGE),
    WINDOW(STATUS),
    WINDOW(MAP),
    WINDOW(MENU),
    WINDOW(TEXT),

    MATERIAL(LIQUID),
    MATERIAL(WAX),
    MATERIAL(VEGGY),
    MATERIAL(FLESH),
    MATERIAL(PAPER),
    MATERIAL(CLOTH),
    MATERIAL(LEATHER),
    MATERIAL(WOOD),
    MATERIAL(BONE),
    MATERIAL(DRAGON_HIDE),
    MATERIAL(IRON),
    MATERIAL(METAL),
    MATERIAL(COPPER),
    MATERIAL(SILVER),
    MATERIAL(GOLD),
    MATERIAL(PLATINUM),
    MATERIAL(MITHRIL),
    MATERIAL(PLASTIC),
    MATERIAL(GLASS),
    MATERIAL(GEMSTONE),
    MATERIAL(MINERAL),

    METHOD(NONE),
    METHOD(CLAW),
    METHOD(BITE),
    METHOD(KICK),
    METHOD(BUTT),
    METHOD(TUCH),
    METHOD(STNG),
    METHOD(HUGS),
    METHOD(SPIT),
    METHOD(ENGL),
    METHOD(BREA),
    METHOD(EXPL),
    METHOD(BOOM),
    METHOD(GAZE),
    METHOD(TENT),
    METHOD(WEAP),
    METHOD(MAGC),

    EFFECT(PHYS),
    EFFECT(MAGM),
    EFFECT(FIRE),
    EFFECT(COLD),
    EFFECT(SLEE),
    EFFECT(DISN),
    EFFECT(ELEC),
    EFFECT(DRST),
    EFFECT(ACID),
    EFFECT(SPC1),
    EFFECT(SPC2),
    EFFECT(BLND),
    EFFECT(STUN),
    EFFECT(SLOW),
    EFFECT(PLYS),
    EFFECT(DRLI),
    EFFECT(DREN),
    EFFECT(LEGS),
    EFFECT(STON),
    EFFECT(STCK),
    EFFECT(SGLD),
    EFFECT(SITM),
    EFFECT(SEDU),
    EFFECT(TLPT),
    EFFECT(RUST),
    EFFECT(CONF),
    EFFECT(DGST),
    EFFECT(HEAL),
    EFFECT(WRAP),
    EFFECT(WERE),
    EFFECT(DRDX),
    EFFECT(DRCO),
    EFFECT(DRIN),
    EFFECT(DISE),
    EFFECT(DCAY),
    EFFECT(SSEX),
    EFFECT(HALU),
    EFFECT(DETH),
    EFFECT(PEST),
    EFFECT(FAMN),
    EFFECT(SLIM),
    EFFECT(ENCH),
    EFFECT(CORR),
    EFFECT(CLRC),
    EFFECT(SPEL),
    EFFECT(RBRE),
    EFFECT(SAMU),
    EFFECT(CURS),
};

bool nlectl_constant(size_t index, nlectl_constant_row *row)
{
    if (index >= SIZE(constants))
        return false;
    *row = constants[index];
    return true;
}

bool nlectl_monster(size_t index, nlectl_monster_row *row)
{
    if (index >= NUMMONS)
        return false;
    const struct permonst *kind = &mons[index];
    *row = (nlectl_monster_row) {
        .name = kind->mname,
        .monster_class = kind->mlet,
        .level = kind->mlevel,
        .speed = kind->mmove,
        .armor_class = kind->ac,
        .magic_resistance = kind->mr,
        .alignment = kind->maligntyp,
        .generation = kind->geno,
        .weight = kind->cwt,
        .nutrition = kind->cnutrit,
        .sound = kind->msound,
        .size = kind->msize,
        .resistances = kind->mresists,
        .conveys = kind->mconveys,
        .difficulty = kind->difficulty,
        .color = kind->mcolor,
        .flags1 = kind->mflags1,
        .flags2 = kind->mflags2,
        .flags3 = kind->mflags3,
    };
    _Static_assert(SIZE(row->attacks) == NATTK, "attacks");
    for (int i = 0; i < NATTK; i++) {
        const struct attack *attack = &kind->mattk[i];
        row->attacks[i] =
            (nlectl_attack) {attack->aatyp, attack->adtyp, attack->damn, attack->damd};
    }
    return true;
}

bool nlectl_object(size_t index, nlectl_object_row *row)
{
    if (index >= NUM_OBJECTS)
        return false;
    const struct objclass *kind = &objects[index];
    bool is_armor = kind->oc_class == ARMOR_CLASS;
    bool is_weapon =
        kind->oc_class == WEAPON_CLASS || (kind->oc_class == TOOL_CLASS && kind->oc_skill);
    const char *name = obj_descr[index].oc_name;
    bool is_renamed = index == SLIME_MOLD && !strcmp(name, "fruit"); /* by passes/new_game.py */
    *row = (nlectl_object_row) {
        .name = is_renamed ? "slime mold" : name,
        .appearance = obj_descr[index].oc_descr,
        .object_class = kind->oc_class,
        .material = kind->oc_material,
        .conveys = kind->oc_oprop,
        .delay = kind->oc_delay,
        .color = kind->oc_color,
        .probability = kind->oc_prob,
        .weight = kind->oc_weight,
        .cost = kind->oc_cost,
        .damage_small = kind->oc_wsdam,
        .damage_large = kind->oc_wldam,
        .hit_bonus = is_weapon ? kind->oc_hitbon : 0,
        .armor_bonus = is_armor ? kind->a_ac : 0,
        .nutrition = kind->oc_nutrition,
        .magic = kind->oc_magic,
        .two_handed = is_weapon && kind->oc_bimanual,
    };
    return true;
}

bool nlectl_symbol(nlectl_symbol_table table, size_t index, nlectl_symbol_row *row)
{
    static const size_t sizes[] = {
        [NLECTL_MAP_SYMBOLS] = MAXPCHARS,
        [NLECTL_MONSTER_CLASSES] = MAXMCLASSES,
        [NLECTL_OBJECT_CLASSES] = MAXOCLASSES,
        [NLECTL_WARNINGS] = WARNCOUNT,
    };
    if (index >= sizes[table])
        return false;
    if (table == NLECTL_MAP_SYMBOLS || table == NLECTL_WARNINGS) {
        const struct symdef *symbol =
            table == NLECTL_WARNINGS ? &def_warnsyms[index] : &defsyms[index];
        *row = (nlectl_symbol_row) {"", symbol->explanation, symbol->sym, symbol->color};
    } else {
        const struct class_sym *symbol =
            table == NLECTL_OBJECT_CLASSES ? &def_oc_syms[index] : &def_monsyms[index];
        *row = (nlectl_symbol_row) {symbol->name, symbol->explain, symbol->sym, NO_COLOR};
    }
    return true;
}

bool nlectl_command(size_t index, nlectl_command_row *row)
{
    for (size_t i = 0; i <= index; i++)
        if (!extcmdlist[i].ef_txt)
            return false;
    const struct ext_func_tab *command = &extcmdlist[index];
    *row = (nlectl_command_row) {command->ef_txt, command->ef_desc, command->key,
                                 command->flags & WIZMODECMD};
    return true;
}

bool nlectl_character_part(nlectl_part part, size_t index, nlectl_part_row *row)
{
    for (size_t i = 0; i <= index; i++) {
        if (part == NLECTL_ROLE && roles[i].filecode)
            *row = (nlectl_part_row) {roles[i].filecode, roles[i].name.m, roles[i].name.f};
        else if (part == NLECTL_RACE && races[i].filecode)
            *row = (nlectl_part_row) {races[i].filecode, races[i].noun, races[i].adj};
        else if (part == NLECTL_GENDER && i < ROLE_GENDERS)
            *row = (nlectl_part_row) {genders[i].filecode, genders[i].adj, NULL};
        else if (part == NLECTL_ALIGNMENT && i < ROLE_ALIGNS)
            *row = (nlectl_part_row) {aligns[i].filecode, aligns[i].adj, NULL};
        else
            return false;
    }
    return true;
}

bool nlectl_character_exists(int role, int race, int gender, int alignment)
{
    int allowed = roles[role].allow & races[race].allow;
    return (allowed & ROLE_RACEMASK) && (allowed & genders[gender].allow & ROLE_GENDMASK)
           && (allowed & aligns[alignment].allow & ROLE_ALIGNMASK);
}

const char *nlectl_artifact_name(size_t index)
{
    return index <= NROFARTIFACTS ? artifact_names[index] : NULL;
}

const int16_t *nlectl_glyph_tiles(void) { return glyph2tile; }
