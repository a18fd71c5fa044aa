/* Gives a new hero a start's experience and items, and takes the hero to its level. */
#include "game.h"
#include "hack.h"

enum { INVENTORY_SIZE = 52, FIRST_PORTAL_DEPTH = 11, WISHES_TO_AGREE = 32, MOST_WISHES = 1000 };

extern int n_dgns;
extern s_level *sp_levchn;
void stock_u_on_rndspot(int how);

static bool is_arriving;

/* As in "2 potions of healing (anything)", and not as in "potion of ful healing". */
static bool holds_name(const char *text, const char *name, bool follows_class)
{
    const char *found = strstri(text, name);
    if (!found)
        return false;
    const char *rest = found + strlen(name);
    bool begins = follows_class ? found - text >= 3 && !strncmpi(found - 3, "of ", 3)
                                : found == text || found[-1] == ' ';
    return begins
           && (!*rest || !strncmp(rest, " (", 2) || !strncmpi(rest, " named ", 7)
               || (!follows_class && !strncmpi(rest, " of ", 4)));
}

static bool is_named_in(const struct obj *item, const char *text)
{
    static const char WITH_CLASS[] = {RING_CLASS,   POTION_CLASS, SCROLL_CLASS,
                                      SPBOOK_CLASS, WAND_CLASS,   0};
    const char *name = OBJ_NAME(objects[item->otyp]);
    bool follows_class = strchr(WITH_CLASS, item->oclass);
    return item->oartifact || holds_name(text, name, follows_class)
           || holds_name(text, makeplural(name), follows_class);
}

static void give(struct obj *item)
{
    item->known = item->dknown = item->bknown = item->rknown = item->oclass != COIN_CLASS;
    item->cknown = item->lknown = Is_container(item);
    discover_object(item->otyp, TRUE, FALSE);
    if (item->oartifact)
        discover_artifact(item->oartifact);
    addinv(item);
}

/*
 * NetHack grants a wish that it half understands with a random object of some kind. So an object
 * is taken only if the text names it, or if wish after wish gives the same, as for "pick axe".
 */
static struct obj *wish_for(const char *text)
{
    int first_type = STRANGE_OBJECT;
    bool varies = false;
    for (int i = 0; i < MOST_WISHES; i++) {
        char wish[BUFSZ];
        snprintf(wish, sizeof wish, "%s", text);
        struct obj *item = readobjnam(wish, NULL);
        if (!item || item == &zeroobj)
            break;
        varies |= i && item->otyp != first_type;
        first_type = i ? first_type : item->otyp;
        if (is_named_in(item, text) || (!varies && i == WISHES_TO_AGREE))
            return item;
        obfree(item, NULL);
    }
    refuse_settings("the start's item \"%.200s\" does not name one kind of object", text);
}

static void give_named(const char *text)
{
    boolean was_wizard = wizard;
    wizard = TRUE; /* whose wishes are granted to the letter */
    struct obj *item = wish_for(text);
    wizard = was_wizard;
    u.uconduct.wisharti = 0;
    if (digit(*text) && atoi(text) > 1 && !objects[item->otyp].oc_merge)
        refuse_settings("the start's item \"%.200s\" does not stack: list each one", text);
    if (item->oclass != COIN_CLASS && inv_cnt(FALSE) >= INVENTORY_SIZE
        && !merge_choice(invent, item))
        refuse_settings("the start's item \"%.200s\" does not fit in the inventory", text);
    if (!strstri(text, "cursed") && !strstri(text, "unholy"))
        item->cursed = 0;
    give(item);
}

static bool find_special(const char *name, d_level *found)
{
    for (const s_level *each = sp_levchn; each; each = each->next) {
        const char *after_role = strchr(each->proto, '-');
        if (!strcmp(after_role ? after_role : each->proto, name)) {
            *found = each->dlevel;
            return true;
        }
    }
    return false;
}

static bool find_start_level(const nlectl_start *start, d_level *found)
{
    if (start->special_level)
        return find_special(start->special_level, found);
    int branch = start->branch, number = start->level;
    if (branch == NLECTL_UNNAMED) {
        branch = number > dungeons[0].num_dunlevs ? valley_level.dnum : 0;
        number -= dungeons[branch].depth_start - 1;
    }
    *found = (d_level) {branch, number};
    return branch < n_dgns && number >= 1 && number <= dungeons[branch].num_dunlevs;
}

/* The fort's portal leads nowhere until some level has been chosen for its other end. */
static void connect_fort(void)
{
    branch *portal = dungeon_branch("Fort Ludios");
    d_level *source = on_level(&knox_level, &portal->end1) ? &portal->end2 : &portal->end1;
    d_level chosen = {0, FIRST_PORTAL_DEPTH};
    while (Is_special(&chosen) || Is_branchlev(&chosen))
        chosen.dlevel++;
    *source = chosen;
    insert_branch(portal, TRUE);
}

/* Where a hero who had walked here would come in. */
static bool find_entrance(coord *entrance)
{
    bool climbs = builds_up(&u.uz);
    const stairway *ways[] = {climbs ? &dnstair : &upstair, climbs ? &dnladder : &upladder,
                              &sstairs};
    for (int i = 0; i < SIZE(ways); i++)
        if (*entrance = (coord) {ways[i]->sx, ways[i]->sy}, entrance->x)
            return true;
    for (const struct trap *trap = ftrap; trap; trap = trap->ntrap)
        if (*entrance = (coord) {trap->tx, trap->ty}, trap->ttyp == MAGIC_PORTAL)
            return true;
    return false;
}

/* A level teleport lands anywhere, such as behind Sokoban's boulders. */
void u_on_rndspot(int how)
{
    coord entrance;
    if (is_arriving && !In_endgame(&u.uz) && find_entrance(&entrance))
        u_on_newpos(entrance.x, entrance.y);
    else
        stock_u_on_rndspot(how);
}

static void go_to(d_level *goal)
{
    boolean was_wizard = wizard;
    note_place(); /* which finds the first level's origin */
    if (Is_knox(goal))
        connect_fort();
    if (In_endgame(goal)) {
        if (!u.uhave.amulet)
            give(mksobj(AMULET_OF_YENDOR, TRUE, FALSE));
        wizard = TRUE; /* anyone else arrives on the Plane of Earth */
    }
    is_arriving = true;
    goto_level(goal, FALSE, FALSE, FALSE);
    is_arriving = false;
    wizard = was_wizard;
}

void apply_start(const nlectl_start *start)
{
    clear_nhwindow(WIN_MESSAGE);
    program_state.wizkit_wishing = TRUE; /* no message and no quest text waits for a key */
    while (u.ulevel < start->experience_level)
        pluslvl(FALSE);
    for (const char *const *item = start->items; *item; item++)
        give_named(*item);
    if (start->level || start->special_level) {
        d_level goal;
        if (!find_start_level(start, &goal))
            refuse_level();
        go_to(&goal);
    }
    program_state.wizkit_wishing = FALSE;
    welcome(TRUE);
}
