/* Fills the frame (the observations) with nle's values, at the points where nle reads them. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

_Static_assert(MAP_ROWS == ROWNO && MAP_COLUMNS == COLNO - 1, "the map's size");

#define BLANK_GLYPH cmap_to_glyph(S_stone)
enum { LARGEST_SHOWN = 9999 };

extern boolean xwaitingforspace;

static char last_message[MESSAGE_SIZE];
static bool has_last_message;
bool names_are_held;

/* Maps an object's glyph to that of its appearance, so as not to reveal an unidentified item. */
int appearance_glyph(int glyph)
{
    return glyph_is_normal_object(glyph)
               ? GLYPH_OBJ_OFF + objects[glyph - GLYPH_OBJ_OFF].oc_descr_idx
               : glyph;
}

static void clear_inventory_from(int slot)
{
    struct frame *frame = game_frame();
    for (; slot < INVENTORY_SLOTS && frame->inv_glyphs[slot] != NO_GLYPH; slot++) {
        frame->inv_glyphs[slot] = NO_GLYPH;
        if (wanted(WANT_VIEWS))
            show_in_inventory(slot, NO_GLYPH);
        frame->inv_letters[slot] = 0;
        frame->inv_oclasses[slot] = MAXOCLASSES;
        if (wanted(WANT(NLECTL_INV_STRS)))
            memset(frame->inv_strs[slot], 0, TEXT_WIDTH);
        frame->changed_rows[INVENTORY] |= 1ull << slot;
    }
}

void start_frame(void)
{
    game_frame()->blank_glyph = BLANK_GLYPH;
    clear_inventory_from(0);
}

void clear_squares(struct frame *frame)
{
    for (int column = 0; column < MAP_COLUMNS; column++)
        frame->glyphs[0][column] = BLANK_GLYPH;
    for (int row = 1; row < MAP_ROWS; row++)
        memcpy(frame->glyphs[row], frame->glyphs[0], sizeof frame->glyphs[0]);
    if (wanted(WANT_CELLS)) {
        memset(frame->chars, ' ', sizeof frame->chars);
        memset(frame->colors, 0, sizeof frame->colors);
        memset(frame->specials, 0, sizeof frame->specials);
    }
}

void clear_map(void)
{
    struct frame *frame = game_frame();
    size_t shown = level_index(u.uz.dnum, u.uz.dlevel); /* each arrival clears the map */
    frame->levels_shown[shown / 8] |= 1 << shown % 8;
    clear_squares(frame);
    frame->changed_rows[MAP] = (1u << MAP_ROWS) - 1;
    clear_descriptions();
    forget_terrain_names();
    if (wanted(WANT_VIEWS))
        clear_view();
}

__attribute__((always_inline)) void draw_square(struct frame *frame, int x, int y, int glyph)
{
    frame->glyphs[y][x - 1] = appearance_glyph(glyph);
    game_frame()->changed_rows[MAP] |= 1u << y;
    if (wanted(WANT_CELLS)) {
        int symbol, color;
        unsigned special;
        mapglyph(glyph, &symbol, &color, &special, x, y, 0);
        if (color == CLR_BLACK && glyph != BLANK_GLYPH) /* as the terminal shows it */
            color = iflags.wc2_darkgray ? CLR_BLACK | BRIGHT : CLR_BLUE;
        frame->chars[y][x - 1] = symbol;
        frame->colors[y][x - 1] = color;
        frame->specials[y][x - 1] = special;
    }
}

void show_on_map(int x, int y, int glyph)
{
    if (!isok(x, y))
        return;
    draw_square(game_frame(), x, y, glyph);
    if (wanted(WANT_VIEWS)) {
        if (wanted(WANT_REVEALED)) /* reveal.c draws the view, and has its squares described */
            return;
        show_in_view(x, y, glyph);
    }
    describe_square(x, y);
}

/* The text last put in the message window; NULL when the window is cleared. */
void note_message(const char *text)
{
    has_last_message = text != NULL;
    game_frame()->message_count += has_last_message;
    if (text)
        strncpy(last_message, text, sizeof last_message);
}

/* Before the game begins, no name is kept while the new hero gets the next item. */
static bool may_skip_names(void)
{
    const struct sinfo *now = &program_state;
    bool has_begun = now->something_worth_saving || now->in_moveloop;
    return TAKES_SHORTCUTS && !wanted(WANT(NLECTL_INV_STRS)) && !now->gameover
           && !(has_begun && names_are_held);
}

/* Naming an item marks it as seen and may draw random numbers, so this runs even if unobserved. */
void note_inventory(void)
{
    struct frame *frame = game_frame();
    bool may_skip = may_skip_names(), were_held = names_are_held;
    int slot = 0;
    for (struct obj *item = invent; item; item = item->nobj) {
        int glyph = obj_to_glyph(item, rn2_on_display_rng);
        const char *name =
            TAKES_SHORTCUTS && may_skip && is_named_in_vain(item) ? "" : doname(item);
        if (slot == INVENTORY_SLOTS)
            continue;
        frame->inv_glyphs[slot] = appearance_glyph(glyph);
        if (wanted(WANT_VIEWS))
            show_in_inventory(slot, glyph);
        frame->inv_letters[slot] = item->invlet;
        frame->inv_oclasses[slot] = item->oclass;
        if (wanted(WANT(NLECTL_INV_STRS)))
            strncpy((char *) frame->inv_strs[slot], name, TEXT_WIDTH);
        frame->changed_rows[INVENTORY] |= 1ull << slot++;
    }
    clear_inventory_from(slot);
    names_are_held = were_held;
}

void note_position_and_time(void)
{
    int64_t *stats = game_frame()->blstats;
    stats[NLE_BL_X] = u.ux - 1;
    stats[NLE_BL_Y] = u.uy;
    stats[NLE_BL_TIME] = moves;
}

/* Every blstats entry except the position, the time and the conditions. */
void read_status(int64_t *stats)
{
    int health = Upolyd ? u.mh : u.uhp, max_health = Upolyd ? u.mhmax : u.uhpmax;
    stats[NLE_BL_STR25] = acurrstr();
    stats[NLE_BL_STR125] = acurr(A_STR);
    stats[NLE_BL_DEX] = acurr(A_DEX);
    stats[NLE_BL_CON] = acurr(A_CON);
    stats[NLE_BL_INT] = acurr(A_INT);
    stats[NLE_BL_WIS] = acurr(A_WIS);
    stats[NLE_BL_CHA] = acurr(A_CHA);
    stats[NLE_BL_SCORE] = botl_score();
    stats[NLE_BL_HP] = health < 0 ? 0 : min(health, LARGEST_SHOWN);
    stats[NLE_BL_HPMAX] = min(max_health, LARGEST_SHOWN);
    stats[NLE_BL_DEPTH] = depth(&u.uz);
    stats[NLE_BL_GOLD] = money_cnt(invent);
    stats[NLE_BL_ENE] = min(u.uen, LARGEST_SHOWN);
    stats[NLE_BL_ENEMAX] = min(u.uenmax, LARGEST_SHOWN);
    stats[NLE_BL_AC] = u.uac;
    stats[NLE_BL_HD] = Upolyd ? mons[u.umonnum].mlevel : 0;
    stats[NLE_BL_XP] = u.ulevel;
    stats[NLE_BL_EXP] = u.uexp;
    stats[NLE_BL_HUNGER] = u.uhs;
    stats[NLE_BL_CAP] = near_capacity();
    stats[NLE_BL_DNUM] = u.uz.dnum;
    stats[NLE_BL_DLEVEL] = u.uz.dlevel;
    stats[NLE_BL_ALIGN] = u.ualign.type;
}

/* near_capacity sets a global that the game reads later, so this also runs even if unobserved. */
void note_status(void)
{
    note_position_and_time();
    read_status(game_frame()->blstats);
}

static bool on_stairs_down(void)
{
    bool on_branch_stairs = u.ux == sstairs.sx && u.uy == sstairs.sy;
    return (u.ux == xdnstair && u.uy == ydnstair) || (on_branch_stairs && !sstairs.up);
}

static const char *current_message(void)
{
    /* A question reaches toplines only once it is answered. */
    if (question.wants_key && has_last_message)
        return last_message;
    return ttyDisplay->toplin ? toplines : "";
}

#define FILL(array, ...) memcpy(array, (int32_t[SIZE(array)]) {__VA_ARGS__}, sizeof array)

/* Completes the frame just before the game waits for a key. */
void finish_frame(void)
{
    struct frame *frame = game_frame();
    const struct sinfo *now = &program_state;
    FILL(frame->program_state, now->gameover, now->panicking, now->exiting, now->in_moveloop,
         now->in_impossible, now->something_worth_saving);
    FILL(frame->misc, question.wants_key, question.wants_line, xwaitingforspace);
    int deepest = wanted(WANT(NLECTL_INTERNAL)) ? deepest_lev_reached(FALSE) : 0;
    FILL(frame->internal, deepest, question.wants_key, question.wants_line, xwaitingforspace,
         on_stairs_down(), 0, 0, u.uhunger, u.urexp);
    frame->rng_digest = rng_digest();
    frame->is_mortal = !wizard && !discover;

    frame->in_play = iflags.window_inited && (now->something_worth_saving || now->in_moveloop);
    if (wanted(WANT_VIEWS))
        finish_view();
    note_prompt(); /* which may name a square of the view */
    if (!frame->in_play)
        return;
    strncpy((char *) frame->message, current_message(), MESSAGE_SIZE);
    if (question.wants_key && xwaitingforspace)
        strncpy((char *) frame->page_before_question, ttyDisplay->toplin ? toplines : "",
                MESSAGE_SIZE);
    if (!u.dz) /* while taking stairs, the hero's position is already on the next level */
        note_position_and_time();
    note_place();
}

/* nle's hook at the end of a game. The score is not final until the game exits. */
void nle_done(int how)
{
    nlectl_ending *ending = &game_frame()->ending;
    ending->how = how;
    ending->ascended = how == ASCENDED;
    formatkiller(ending->cause, sizeof ending->cause, how, TRUE);
    report_fatal_meal();
}
