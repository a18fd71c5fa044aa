/* screen_descriptions: what the far-look command says of each square as it is drawn. */
#include "game.h"
#include "hack.h"

static struct descriptions *shown;
static struct look_memory *memory;

void start_descriptions(void)
{
    if (!wanted(WANT(NLECTL_SCREEN_DESCRIPTIONS)))
        return;
    shown = reserve(sizeof *shown);
    memory = start_looking();
    game_frame()->descriptions_start = (char *) shown - block();
}

void clear_descriptions(void)
{
    if (!wanted(WANT(NLECTL_SCREEN_DESCRIPTIONS)) || !shown)
        return;
    memset(shown, 0, sizeof *shown);
    shown->change_count = LISTED_CHANGES + 1;
}

void describe_square(int x, int y)
{
    if (!wanted(WANT(NLECTL_SCREEN_DESCRIPTIONS)) || !shown || describing)
        return;
    int square = y * MAP_COLUMNS + x - 1;
    look_at(x, y, shown_glyph(x, y), memory, shown->screen_descriptions[square]);
    if (shown->change_count < LISTED_CHANGES)
        shown->changes[shown->change_count] = square;
    shown->change_count++;
}
