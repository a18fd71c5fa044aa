/* Starts NetHack, and implements the functions that it expects from its Unix port. */
#include "game.h"
#include "hack.h"

_Noreturn void game_setup(void)
{
    start_views();
    start_frame();
    start_terminal();
    start_descriptions();
    start_prompt();
    start_scene();
    start_menus();
    mark_heap_start();
    draw_date();

    /* NetHack expects these files to exist, and a new installation has them empty. */
    static const char *const logs[] = {HLOCK, RECORD, LOGFILE, XLOGFILE};
    for (int i = 0; i < SIZE(logs); i++)
        close(creat(logs[i], FCMASK));

    sys_early_init();
    hname = "nethack";
    hackpid = 1;
    choose_windows(DEFAULT_WINDOW_SYS);
    apply_settings();
    u.uhp = 1; /* so that the hero counts as alive if the game ends during setup */

    int argc = 0;
    init_nhwindows(&argc, NULL);
    vision_init();
    display_gamewindows();
    control()->may_copy_setup = TAKES_SHORTCUTS && !has_drawn() && !game_state()->pointer_free;
    switch_stack(&game_state()->game_sp, control()->host_sp);
    __builtin_trap();
}

_Noreturn void game_main(void)
{
    start_rng();
    player_selection();
    finish_setup();
    newgame();
    if (game_settings()->start)
        apply_start(game_settings()->start);
    if (discover)
        You("are in non-scoring explore/discovery mode.");
    moveloop(FALSE);
    abort();
}

boolean authorize_wizard_mode(void) { return TRUE; }
boolean check_user_string(char *users) { return users != NULL; }
char *get_login_name(void) { return "player"; }
void sethanguphandler(void (*handler)(int)) { (void) handler; }
void getlock(void) {}

int dosuspend(void)
{
    pline("Sorry, it seems we have no SIGTSTP here.  Try ! or S.");
    return 0;
}

void regularize(char *file_name)
{
    for (; *file_name; file_name++)
        if (strchr("./ ", *file_name))
            *file_name = '_';
}

void append_slash(char *folder)
{
    if (*folder && eos(folder)[-1] != '/')
        strcat(folder, "/");
}

char *stock_fmt_ptr(const void *pointer);

/* Wizard mode prints pointers. Print heap offsets, which are the same in every game and run. */
char *fmt_ptr(const void *pointer)
{
    if (EDITED_fmt_ptr)
        return stock_fmt_ptr(pointer);
    static char texts[4][16];
    static unsigned next;
    char *text = texts[next++ % SIZE(texts)];
    sprintf(text, "0x%06zx", heap_offset(pointer));
    return text;
}

/* nle's hooks in the game's code. */
int nle_spawn_monsters(void) { return game_settings()->spawn_monsters; }
char *nle_getenv(const char *name) { return getenv(name); }
char *nle_ttyrecname(void) { return ""; }
FILE *nle_fopen_wizkit_file(void) { return fopen("wizkit", "r"); }
