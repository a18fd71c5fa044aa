/* The window port (NetHack's UI backend). It wraps the tty port, and also updates the frame. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

static void clear_window(winid window)
{
    if (window == WIN_MAP) {
        clear_map();
        note_level_on_map();
    } else if (window == WIN_MESSAGE) {
        note_message(NULL);
    }
    tty_clear_nhwindow(window);
}

static void put_text(winid window, int attributes, const char *text)
{
    if (window == WIN_MESSAGE)
        note_message(text);
    /* Questions and counts are kept out of the history, and the prompt has those. */
    bool is_logged = window == WIN_MESSAGE && !(attributes & ATR_NOHISTORY);
    if (is_logged && wanted(WANT(NLECTL_SCENE)))
        log_message(text);
    tty_putstr(window, attributes, text);
    if (is_logged && wanted(WANT(NLECTL_SCENE)))
        log_message(NULL);
}

/*
 * The tty port draws glyphs and status lines without changing the game's state, and moves the
 * cursor before it draws anything else. So a shortcut skips them if no terminal is observed.
 */
static bool draws_terminal(void) { return !TAKES_SHORTCUTS || wanted(WANT_TERMINAL); }

static void put_glyph(winid window, int x, int y, int glyph, int background)
{
    if (window == WIN_MAP)
        show_on_map(x, y, glyph);
    if (draws_terminal())
        tty_print_glyph(window, x, y, glyph, background);
}

static void put_cursor(winid window, int x, int y)
{
    if (window == WIN_MAP)
        reading.cursor_x = x, reading.cursor_y = y;
    tty_curs(window, x, y);
}

static void put_line(const char *text)
{
    nle_xputs(text);
    nle_putchar('\n');
}

static void update_status(int field, void *value, int change, int percent, int color,
                          unsigned long *color_masks)
{
    if (field == BL_FLUSH || field == BL_RESET)
        note_status();
    else if (field == BL_CONDITION)
        game_frame()->blstats[NLE_BL_CONDITION] = *(long *) value;
    if (draws_terminal())
        tty_status_update(field, value, change, percent, color, color_masks);
}

static int read_key(void)
{
    check_question_allowed();
    finish_frame();
    note_scene();
    int key = wait_for_key();
    key = key ? key : '\033';
    if (wanted(WANT(NLECTL_SCENE)))
        log_key_press(key, open_prompt());
    note_key(key);

    /* Any key ends the skipping of messages, and counts as having read the top line. */
    if (WIN_MESSAGE != WIN_ERR && wins[WIN_MESSAGE])
        wins[WIN_MESSAGE]->flags &= ~WIN_STOP;
    if (ttyDisplay && ttyDisplay->toplin == 1)
        ttyDisplay->toplin = 2;
    return key;
}

static int read_key_or_click(int *x UNUSED, int *y UNUSED, int *button UNUSED)
{
    if (TAKES_SHORTCUTS && iflags.in_parse) /* between commands, the level's lists are consistent */
        list_lines_to_prefetch();
    return read_key();
}

static char ask_for_key(const char *text, const char *choices, int preferred)
{
    question = (struct question) {true, question.wants_line, text, choices, preferred};
    char answer = tty_yn_function(text, choices, preferred);
    question.wants_key = false;
    return answer;
}

static void ask_for_line(const char *text, char *answer)
{
    question = (struct question) {question.wants_key, true, text, NULL, 0};
    tty_getlin(text, answer);
    question.wants_line = false;
}

static void no_delay(void) {}

/* The capabilities are those of nle's port: they decide which options and menus exist. */
struct window_procs rl_procs = {
    .name = DEFAULT_WINDOW_SYS,
    .wincap = WC_COLOR | WC_EIGHT_BIT_IN | WC_HILITE_PET | WC_INVERSE | WC_PERM_INVENT,
    .wincap2 = WC2_DARKGRAY | WC2_FLUSH_STATUS | WC2_HILITE_STATUS | WC2_HITPOINTBAR
               | WC2_RESET_STATUS | WC2_STATUSLINES | WC2_SUPPRESS_HIST,
    .has_color = {[0 ... CLR_MAX - 1] = TRUE},

    .win_add_menu = add_to_menu,
    .win_clear_nhwindow = clear_window,
    .win_curs = put_cursor,
    .win_delay_output = no_delay,
    .win_getlin = ask_for_line,
    .win_nh_poskey = read_key_or_click,
    .win_nhgetch = read_key,
    .win_print_glyph = put_glyph,
    .win_putstr = put_text,
    .win_raw_print = put_line,
    .win_raw_print_bold = put_line,
    .win_start_menu = begin_menu,
    .win_status_update = update_status,
    .win_update_inventory = note_inventory,
    .win_yn_function = ask_for_key,

    .win_can_suspend = genl_can_suspend_yes,
    .win_message_menu = genl_message_menu,
    .win_outrip = genl_outrip,
    .win_putmixed = genl_putmixed,
    .win_status_finish = genl_status_finish,

#define TTY(name) .win_##name = tty_##name
    TTY(askname),
    TTY(create_nhwindow),
    TTY(destroy_nhwindow),
    TTY(display_file),
    TTY(display_nhwindow),
    TTY(doprev_message),
    TTY(end_menu),
    TTY(end_screen),
    TTY(exit_nhwindows),
    TTY(get_ext_cmd),
    TTY(get_nh_event),
    TTY(getmsghistory),
    TTY(init_nhwindows),
    TTY(mark_synch),
    TTY(nhbell),
    TTY(number_pad),
    TTY(player_selection),
    TTY(preference_update),
    TTY(putmsghistory),
    TTY(resume_nhwindows),
    TTY(select_menu),
    TTY(start_screen),
    TTY(status_enablefield),
    TTY(status_init),
    TTY(suspend_nhwindows),
    TTY(wait_synch),
};

/* The tty port's terminal modes. There is no line discipline to set. */
char erase_char, kill_char;

void gettty(void) {}
void intron(void) {}
void introff(void) {}

void setftty(void)
{
    iflags.echo = false, iflags.cbreak = true; /* unbuffered input, without echo */
    start_screen();
}

void settty(const char *exit_message)
{
    end_screen();
    if (exit_message)
        raw_print(exit_message);
}
