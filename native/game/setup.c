/*
 * Applies the settings. What NetHack would warn about is an error in the list of options and in the
 * wizkit. In an rc file it is passed over, and noted for a caller who asks.
 */
#include "game.h"
#include "hack.h"

_Static_assert(NLECTL_UNNAMED == ROLE_NONE && NLECTL_RANDOM == ROLE_RANDOM, "character parts");

extern char *hilites[CLR_MAX];
boolean stock_read_config_file(const char *name, int source);
boolean stock_config_error_nextline(const char *line);
void stock_config_erradd(const char *message);
void stock_choose_windows(const char *name);
boolean stock_parseoptions(char *list, BOOLEAN_P is_initial, BOOLEAN_P is_from_file);
boolean stock_parsebindings(char *list);
void stock_parseautocomplete(char *list, BOOLEAN_P completes);
boolean stock_parsesymbols(char *list, int set);

enum { ROLE, RACE, GENDER, ALIGNMENT, PARTS };

static bool setup_finished;
static char being_read[128];
static int rc_number, rc_descriptor; /* the number is 0 unless an rc file is being read */
static int item;                     /* NetHack recurses once for each item of a list */
static struct {
    int item;
    const char *name;
} bad_symbol;
static int parts_seen[PARTS];
static nlectl_rc_place part_places[PARTS]; /* where each part of the character was last named */
static char name_seen[PL_NSIZ];
static nlectl_rc_place name_place;

static int *part_of_character(int part)
{
    return (int *[]) {&flags.initrole, &flags.initrace, &flags.initgend, &flags.initalign}[part];
}

static nlectl_rc_place current_place(void)
{
    return (nlectl_rc_place) {rc_number, rc_number ? lseek(rc_descriptor, 0, SEEK_CUR) : 0, item};
}

static void complain_at(nlectl_rc_place place, const char *message)
{
    nlectl_options_report *report = game_settings()->report;
    if (!report || report->complaint_count++ >= NLECTL_MAX_COMPLAINTS)
        return;
    nlectl_complaint *complaint = &report->complaints[report->complaint_count - 1];
    complaint->place = place;
    snprintf(complaint->text, sizeof complaint->text, "%s", message);
}

static void complain(const char *message) { complain_at(current_place(), message); }
static void go_on(void) {}

static void note_parts_named(nlectl_rc_place place)
{
    for (int part = 0; part < PARTS; part++) {
        if (parts_seen[part] != *part_of_character(part))
            part_places[part] = place;
        parts_seen[part] = *part_of_character(part);
    }
    if (strcmp(name_seen, plname))
        name_place = place;
    strcpy(name_seen, plname);
}

/* A file may name the folders of another installation, which a game does not have. */
static void forget_folders(void) { memset(fqn_prefix, 0, sizeof fqn_prefix); }

static bool read_rc_file(int number, int source)
{
    char name[16];
    snprintf(name, sizeof name, "rc %d", number);
    if ((rc_descriptor = open(name, O_RDONLY)) < 0)
        return false;
    close(rc_descriptor); /* so NetHack is given this descriptor next */

    /* A few of NetHack's complaints are printed directly, and wait for a key. */
    struct window_procs usual = windowprocs;
    windowprocs.win_raw_print = complain;
    windowprocs.win_wait_synch = go_on;
    rc_number = number;
    stock_read_config_file(name, source);
    rc_number = 0;
    windowprocs = usual;
    forget_folders();
    return true;
}

/* NetHack calls this once, between setting its defaults and acting on its options. */
boolean read_config_file(const char *name, int source)
{
    if (game_settings()->report)
        note_usual_keys();
    note_parts_named(current_place());
    int files = 0;
    while (read_rc_file(files + 1, source))
        files++;
    if (!files && EDITED_read_config_file)
        stock_read_config_file(name, source);

    /* Last to first, as NetHack reads a list. */
    size_t count = 0;
    while (game_settings()->options[count])
        count++;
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

boolean parseoptions(char *list, BOOLEAN_P is_initial, BOOLEAN_P is_from_file)
{
    item++;
    boolean is_accepted = stock_parseoptions(list, is_initial, is_from_file);
    if (setup_finished)
        note_interface();
    else
        note_parts_named(current_place());
    item--;
    return is_accepted;
}

boolean parsebindings(char *list)
{
    item++;
    boolean is_accepted = stock_parsebindings(list);
    item--;
    return is_accepted;
}

void parseautocomplete(char *list, BOOLEAN_P completes)
{
    item++;
    stock_parseautocomplete(list, completes);
    item--;
}

/* NetHack complains only once the whole list has failed, and then names its first symbol. */
boolean parsesymbols(char *list, int set)
{
    item++;
    boolean is_accepted = stock_parsesymbols(list, set);
    if (!is_accepted && !bad_symbol.item)
        bad_symbol.item = item, bad_symbol.name = list;
    item--;
    return is_accepted;
}

boolean config_error_nextline(const char *line)
{
    bad_symbol.item = 0;
    if (rc_number)
        forget_folders();
    if (program_state.wizkit_wishing)
        snprintf(being_read, sizeof being_read, "wizkit");
    return stock_config_error_nextline(line);
}

void config_erradd(const char *message)
{
    if (rc_number && !item && bad_symbol.item) {
        char text[BUFSZ];
        snprintf(text, sizeof text, "Error in the definition of the symbol '%s'", bad_symbol.name);
        complain_at((nlectl_rc_place) {rc_number, current_place().offset, bad_symbol.item}, text);
        bad_symbol.item = 0;
    } else if (rc_number) {
        complain(message);
    } else if (setup_finished && !program_state.wizkit_wishing) { /* only an own source has O */
        stock_config_erradd(message);
    } else {
        if (EDITED_config_erradd)
            stock_config_erradd(message);
        refuse_settings("%s: %s", being_read, message);
    }
}

void choose_windows(const char *name)
{
    bool is_ours = !strcmpi(name, DEFAULT_WINDOW_SYS);
    bool is_usable = is_ours || !strcmpi(name, "tty"); /* which ours draws with */
    if (!rc_number && is_ours)
        stock_choose_windows(name);
    else if (!rc_number && !is_usable)
        config_erradd("the window type cannot be changed");
    else if (!is_usable)
        config_error_add("Window type '%s' is not available, so tty is used", name);
}

static void report_options(nlectl_options_report *report)
{
    for (int part = 0; part < PARTS; part++) {
        report->character[part] = *part_of_character(part);
        report->character_places[part] = part_places[part];
    }
    if (flags.initrole == ROLE_NONE && !ok_role(str2role("Monk"), ROLE_NONE, ROLE_NONE, ROLE_NONE))
        report->character[ROLE] = ROLE_RANDOM; /* as after role:!monk */
    report->has_color = iflags.use_color;
    report->refuses_pet = preferred_pet == 'n';
    report_changed_keys(report);
}

static void refuse_character(void)
{
    refuse_settings(
        "the options do not fit the character: check their role, race, gender and align");
}

/* NetHack asks about the character only if the parts that it was given are incompatible. */
static int leave_to_chance(winid window UNUSED, int how UNUSED, menu_item **selected)
{
    int role = flags.initrole, race = flags.initrace;
    int part = !validrace(role, race)                   ? RACE
               : !validgend(role, race, flags.initgend) ? GENDER
                                                        : ALIGNMENT;
    if (!part_places[part].file)
        refuse_character();
    complain_at(part_places[part], part == RACE     ? "The race does not fit the character"
                                   : part == GENDER ? "The gender does not fit the character"
                                                    : "The alignment does not fit the character");
    *selected = NULL;
    return 0;
}

static int (*usual_select_menu)(winid, int, menu_item **);

void apply_settings(void)
{
    initoptions();
    const nlectl_settings *settings = game_settings();
    const int given[PARTS] = {settings->role, settings->race, settings->gender,
                              settings->alignment};
    for (int part = 0; part < PARTS; part++)
        if (given[part] != NLECTL_UNNAMED) {
            parts_seen[part] = *part_of_character(part) = given[part];
            part_places[part].file = 0;
        }

    if (settings->wizard_mode)
        wizard = TRUE;
    set_playmode();
    if (!*plname || *plname == '-')
        strcpy(plname, "Agent");
    plnamesuffix(); /* a name from the options may end in a character, as in "Ada-val-dwa" */
    note_parts_named(name_place);
    if (settings->player_name)
        snprintf(plname, sizeof plname, "%s", settings->player_name);

    if (settings->report)
        report_options(settings->report);
    for (int part = 0; part < PARTS; part++)
        if (*part_of_character(part) == ROLE_NONE)
            *part_of_character(part) = ROLE_RANDOM;
    usual_select_menu = windowprocs.win_select_menu;
    windowprocs.win_select_menu = leave_to_chance;
}

void finish_setup(void)
{
    if (game_settings()->report)
        refuse_level();
    windowprocs.win_select_menu = usual_select_menu;
    /* With !use_darkgray the two share a string, which nle frees twice as the game ends. */
    if (hilites[CLR_BLACK] == hilites[CLR_BLUE])
        hilites[CLR_BLACK] = dupstr(hilites[CLR_BLUE]);
    setup_finished = true;
    start_interface();
}

void check_question_allowed(void)
{
    if (!setup_finished)
        refuse_character();
}
