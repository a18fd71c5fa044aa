/* Applies the settings. A setting that NetHack would only warn about is an error that names it. */
#include "game.h"
#include "hack.h"

_Static_assert(NLECTL_UNNAMED == ROLE_NONE && NLECTL_RANDOM == ROLE_RANDOM, "character parts");

boolean stock_read_config_file(const char *name, int source);
boolean stock_config_error_nextline(const char *line);
void stock_config_erradd(const char *message);
void stock_choose_windows(const char *name);

static bool setup_finished;
static int line_number;
static char being_read[128];

/* NetHack calls this once, between setting its defaults and acting on its options. */
boolean read_config_file(const char *name, int source)
{
    if (access("rc", 0) == 0)
        stock_read_config_file("rc", source);
    else if (EDITED_read_config_file)
        stock_read_config_file(name, source);

    /* Last to first, as NetHack reads a list. */
    size_t count = 0;
    while (game_settings()->options[count])
        count++;
    line_number = 0;
    while (count--) {
        const char *option = game_settings()->options[count];
        snprintf(being_read, sizeof being_read, "option \"%.100s\"", option);
        char *copy = dupstr(option);
        if (!parseoptions(copy, TRUE, FALSE))
            config_erradd("NetHack does not accept it");
        free(copy);
    }
    return TRUE;
}

boolean config_error_nextline(const char *line)
{
    line_number++;
    if (program_state.wizkit_wishing)
        snprintf(being_read, sizeof being_read, "wizkit");
    else
        snprintf(being_read, sizeof being_read, "line %d of the rc file, \"%.80s\"", line_number,
                 line);
    return stock_config_error_nextline(line);
}

void config_erradd(const char *message)
{
    if (EDITED_config_erradd)
        stock_config_erradd(message);
    refuse_settings("%s: %s", being_read, message);
}

void choose_windows(const char *name)
{
    if (strcmpi(name, DEFAULT_WINDOW_SYS))
        config_erradd("the window type cannot be changed");
    stock_choose_windows(name);
}

static void choose(int *part, int setting)
{
    if (setting != NLECTL_UNNAMED)
        *part = setting;
    else if (*part == ROLE_NONE)
        *part = ROLE_RANDOM;
}

void apply_settings(void)
{
    initoptions();
    const nlectl_settings *settings = game_settings();
    choose(&flags.initrole, settings->role);
    choose(&flags.initrace, settings->race);
    choose(&flags.initgend, settings->gender);
    choose(&flags.initalign, settings->alignment);

    if (settings->wizard_mode)
        wizard = TRUE;
    set_playmode();
    if (!*plname || *plname == '-')
        strcpy(plname, "Agent");
    plnamesuffix(); /* a name from the options may end in a character, as in "Ada-val-dwa" */
    if (settings->player_name)
        snprintf(plname, sizeof plname, "%s", settings->player_name);
}

void finish_setup(void) { setup_finished = true; }

/* NetHack asks about the character only if the parts that it was given are incompatible. */
void check_question_allowed(void)
{
    if (!setup_finished)
        refuse_settings(
            "the options do not fit the character: check their role, race, gender and align");
}
