/* What the options have made of the keys and the symbols. */
#include "game.h"
#include "hack.h"
#include "func_tab.h"

enum { KEYS = 256, DIRECTIONS = 8, META = 0x80, CONTROL = 0x1f };

void stock_reset_commands(BOOLEAN_P is_initial);
void stock_assign_graphics(int set);

static bool has_started;
static struct cmd *usual;

static uint8_t key_of(int (*command)(void))
{
    for (int key = 0; key < KEYS; key++)
        if (Cmd.commands[key] && Cmd.commands[key]->ef_funct == command)
            return key;
    return 0;
}

static nlectl_font current_font(void)
{
    if (SYMHANDLING(H_DEC))
        return NLECTL_DEC_FONT;
    nlectl_font font = SYMHANDLING(H_IBM) ? NLECTL_IBM_FONT : NLECTL_PLAIN_FONT;
    if (SYMHANDLING(H_UNK) && !iflags.eight_bit_tty) /* other builds then shift for a high bit */
        for (int i = 0; i < SYM_MAX; i++)
            font = showsyms[i] & META ? NLECTL_DEC_FONT : font;
    return font;
}

void note_interface(void)
{
    static const char pages[] = {MENU_FIRST_PAGE, MENU_PREVIOUS_PAGE, MENU_NEXT_PAGE,
                                 MENU_LAST_PAGE};
    nlectl_interface *interface = &game_frame()->interface;
    memcpy(interface->directions, Cmd.dirchars, DIRECTIONS);
    interface->has_number_pad = Cmd.num_pad;
    interface->search = key_of(dosearch);
    interface->self = Cmd.spkeys[NHKF_GETDIR_SELF];
    interface->pick = Cmd.spkeys[NHKF_GETPOS_PICK];
    for (int i = 0; i < SIZE(pages); i++)
        interface->pages[i] =
            map_menu_cmd(pages[i]) == pages[i] ? pages[i] : get_menu_cmd_key(pages[i]);
    interface->boulder = showsyms[SYM_OFF_X + SYM_BOULDER];
    interface->pit = showsyms[SYM_OFF_P + S_pit];
    interface->hole = showsyms[SYM_OFF_P + S_hole];

    nlectl_font font = current_font();
    if (font != interface->font && wanted(WANT_RECORDING)) {
        char rendition[16];
        record_text(rendition, snprintf(rendition, sizeof rendition, "\033[%dm", font));
    }
    interface->font = font;
}

void start_interface(void)
{
    has_started = true;
    game_frame()->interface.font = NLECTL_PLAIN_FONT;
    note_interface();
}

/* nle has taken out the O command, but a user's own source can put it back. */
void reset_commands(BOOLEAN_P is_initial)
{
    stock_reset_commands(is_initial);
    if (has_started)
        note_interface();
}

void assign_graphics(int set)
{
    stock_assign_graphics(set);
    if (has_started)
        note_interface();
}

void note_usual_keys(void) { usual = memcpy(alloc(sizeof Cmd), &Cmd, sizeof Cmd); }

/* 0 unless the key walks or runs, which comes before any command that is bound to it. */
static int move_of(const struct cmd *keys, int key)
{
    for (int i = 0; i < DIRECTIONS; i++) {
        int walk = keys->dirchars[i];
        if (key == walk)
            return 1 + i;
        if (keys->num_pad ? key == (walk | META) : key == toupper(walk) || key == (walk & CONTROL))
            return 1 + DIRECTIONS + i;
    }
    return 0;
}

static const char *option_that_changes(int key)
{
    int move = move_of(&Cmd, key);
    if (move != move_of(usual, key))
        return "number_pad";
    if (map_menu_cmd(key) != (char) key)
        return "a menu key option, such as menu_next_page,";
    for (int i = 0; i < NUM_NHKF; i++) {
        uint8_t now = Cmd.spkeys[i], before = usual->spkeys[i];
        if (now != before && (key == now || key == before))
            return "BIND";
    }
    if (!move && Cmd.commands[key] != usual->commands[key])
        return Cmd.num_pad || Cmd.swap_yz ? "number_pad or BIND" : "BIND";
    if (key == '\033' && iflags.altmeta)
        return "altmeta";
    if (key == ' ' && flags.rest_on_space)
        return "rest_on_space";
    if (!flags.travelcmd && key == '_')
        return "!travel";
    return NULL;
}

void report_changed_keys(nlectl_options_report *report)
{
    for (int key = 0; key < KEYS; key++)
        report->changed_keys[key] = option_that_changes(key);
}
