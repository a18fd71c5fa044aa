/*
 * Reports what the hero eats, wields, puts on and kills. Each wrapper calls NetHack's function
 * as it was called, and otherwise only reads the game: nothing here names a thing or draws a
 * random number.
 */
#include "game.h"
#include "hack.h"

_Static_assert(PL_PSIZ <= NLECTL_GIVEN_NAME_SIZE, "the room for a given name");

static void report(const nlectl_event *event)
{
    nlectl_events *events = control()->events;
    if (!events)
        return;
    for (int i = 0; i < events->count; i++)
        if (!memcmp(&events->list[i], event, sizeof *event))
            return;
    if (events->count < NLECTL_MAX_EVENTS)
        events->list[events->count++] = *event;
}

static nlectl_event about_object(nlectl_event_kind kind, const struct obj *item)
{
    bool has_species = item->otyp == CORPSE || item->otyp == TIN || item->otyp == EGG;
    nlectl_event event = {
        .kind = kind,
        .object = item->otyp,
        .appearance = objects[item->otyp].oc_descr_idx,
        .artifact = item->oartifact,
        .blessing = item->blessed - item->cursed,
        .enchantment = item->spe,
        .species = has_species ? item->corpsenm : NON_PM,
        .form = NON_PM,
    };
    if (has_oname(item))
        strncpy(event.given_name, ONAME(item), sizeof event.given_name - 1);
    return event;
}

static void report_object(nlectl_event_kind kind, const struct obj *item)
{
    if (item) {
        nlectl_event event = about_object(kind, item);
        report(&event);
    }
}

/* ---- Eating. Food counts when it is used up, or when it kills the hero. ---- */

void stock_done_eating(int has_message);
void stock_eatspecial(void);
int stock_eatcorpse(struct obj *corpse);
void stock_cprefx(int species);
int stock_bite(void);
void stock_consume_tin(const char *message);

/* A copy, on the stack, of the food that is taking effect. NetHack may have freed the object. */
static const nlectl_event *mouthful, *open_tin;
static long meals_before_tin;

/* A tin that explodes, is empty or is thrown away leaves the count of meals as it was. */
static void report_tin(void)
{
    if (open_tin && u.uconduct.food != meals_before_tin)
        report(open_tin);
}

void report_fatal_meal(void)
{
    if (mouthful)
        report(mouthful);
    report_tin();
}

void done_eating(int has_message)
{
    report_object(NLECTL_EAT, context.victual.piece);
    stock_done_eating(has_message);
}

/* Anything that is not food. */
void eatspecial(void)
{
    report_object(NLECTL_EAT, context.victual.piece);
    stock_eatspecial();
}

int eatcorpse(struct obj *corpse)
{
    enum { USED_UP = 2 }; /* as a tainted corpse is, at the first bite */
    nlectl_event food = about_object(NLECTL_EAT, corpse);
    mouthful = &food;
    int result = stock_eatcorpse(corpse);
    mouthful = NULL;
    if (result == USED_UP)
        report(&food);
    return result;
}

/* The effects of the first bite of a corpse or of a tin, such as turning to stone. */
void cprefx(int species)
{
    nlectl_event food;
    if (context.victual.piece) {
        food = about_object(NLECTL_EAT, context.victual.piece);
        mouthful = &food;
    }
    stock_cprefx(species);
    mouthful = NULL;
}

/* The hero can choke here. */
int bite(void)
{
    nlectl_event food;
    if (context.victual.piece) {
        food = about_object(NLECTL_EAT, context.victual.piece);
        mouthful = &food;
    }
    int result = stock_bite();
    mouthful = NULL;
    return result;
}

void consume_tin(const char *message)
{
    nlectl_event tin = about_object(NLECTL_EAT, context.tin.tin);
    open_tin = &tin;
    meals_before_tin = u.uconduct.food;
    stock_consume_tin(message);
    report_tin();
    open_tin = NULL;
}

/* ---- Wielding. A thrown weapon that returns to the hand goes through neither of these. ---- */

int stock_ready_weapon(struct obj *weapon);
boolean stock_wield_tool(struct obj *tool, const char *verb);

static bool is_wielding_tool; /* which may ready it as a weapon too */

int ready_weapon(struct obj *weapon)
{
    const struct obj *before = uwep;
    int result = stock_ready_weapon(weapon);
    if (uwep != before && !is_wielding_tool)
        report_object(NLECTL_WIELD, uwep);
    return result;
}

boolean wield_tool(struct obj *tool, const char *verb)
{
    const struct obj *before = uwep;
    is_wielding_tool = true;
    boolean result = stock_wield_tool(tool, verb);
    is_wielding_tool = false;
    if (uwep != before)
        report_object(NLECTL_WIELD, uwep);
    return result;
}

/* ---- Wearing. NetHack calls NAME_on once the hero has finished putting the thing on. ---- */

void stock_set_wear(struct obj *item);
void stock_recharge(struct obj *item, int blessing);
void stock_Amulet_on(void);
void stock_Ring_on(struct obj *ring);
void stock_Blindf_on(struct obj *eyewear);

/* It also calls them for what is worn already: at the start, and when that thing changes. */
static bool was_worn;

void set_wear(struct obj *item)
{
    was_worn = true;
    stock_set_wear(item);
    was_worn = false;
}

void recharge(struct obj *item, int blessing)
{
    was_worn = true;
    stock_recharge(item, blessing);
    was_worn = false;
}

static void report_worn(const struct obj *item)
{
    if (!was_worn)
        report_object(NLECTL_WEAR, item);
}

#define WRAP_ARMOR(function, worn) \
    int stock_##function(void); \
    int function(void) \
    { \
        report_worn(worn); \
        return stock_##function(); \
    }

WRAP_ARMOR(Armor_on, uarm)
WRAP_ARMOR(Boots_on, uarmf)
WRAP_ARMOR(Cloak_on, uarmc)
WRAP_ARMOR(Gloves_on, uarmg)
WRAP_ARMOR(Helmet_on, uarmh)
WRAP_ARMOR(Shield_on, uarms)
WRAP_ARMOR(Shirt_on, uarmu)

void Amulet_on(void)
{
    report_worn(uamul);
    stock_Amulet_on();
}

void Ring_on(struct obj *ring)
{
    report_worn(ring);
    stock_Ring_on(ring);
}

void Blindf_on(struct obj *eyewear)
{
    report_worn(eyewear);
    stock_Blindf_on(eyewear);
}

/* ---- Killing. NetHack calls xkilled for every death that it credits to the hero. ---- */

void stock_xkilled(struct monst *monster, int how);
void stock_m_detach(struct monst *monster, struct permonst *form);

static const struct monst *victim; /* whose life may yet be saved */

static void report_victim(const struct permonst *form)
{
    nlectl_event event = {
        .kind = NLECTL_KILL,
        .object = -1,
        .appearance = -1,
        .species = victim->data - mons,
        .form = form - mons,
    };
    if (has_mname(victim))
        strncpy(event.given_name, MNAME(victim), sizeof event.given_name - 1);
    report(&event);
    victim = NULL;
}

void xkilled(struct monst *monster, int how)
{
    const struct monst *outer = victim;
    victim = monster;
    stock_xkilled(monster, how);
    if (victim && victim->isgd && DEADMONSTER(victim)) /* a dead vault guard is detached later */
        report_victim(victim->data);
    victim = outer;
}

/* Here the death is certain, and a gas spore's blast has yet to kill the hero in turn. */
void m_detach(struct monst *monster, struct permonst *form)
{
    if (monster == victim)
        report_victim(form);
    stock_m_detach(monster, form);
}
