/* In wizard mode, keeps the last menu's text. The teleport menu lists the dungeon's levels. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

enum { MENU_SIZE = 4096 };

static char *menu;

void start_menus(void)
{
    if (!game_settings()->wizard_mode)
        return;
    menu = reserve(MENU_SIZE);
    game_frame()->menu_start = menu - block();
}

void begin_menu(winid window)
{
    if (menu)
        *menu = '\0';
    tty_start_menu(window);
}

void add_to_menu(winid window, int glyph, const anything *item, int key, int group_key,
                 int attributes, const char *text, int selected)
{
    if (menu && text) {
        size_t used = strlen(menu);
        if (item->a_void && key)
            snprintf(menu + used, MENU_SIZE - used, "%c - %s\n", key, text);
        else
            snprintf(menu + used, MENU_SIZE - used, "%s\n", text);
    }
    tty_add_menu(window, glyph, item, key, group_key, attributes, text, selected);
}
