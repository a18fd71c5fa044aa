/* The parts of a game's frame that are always kept, for programs that answer its prompts. */
#include "host.h"

const int32_t *nlectl_live_misc(const nlectl_game *game) { return state_of(game)->frame.misc; }

const int64_t *nlectl_live_blstats(const nlectl_game *game)
{
    return state_of(game)->frame.blstats;
}

bool nlectl_in_play(const nlectl_game *game)
{
    return game->control.status == NLECTL_OK && state_of(game)->frame.in_play;
}

const char *nlectl_last_menu(const nlectl_game *game)
{
    uint32_t start = state_of(game)->frame.menu_start;
    return start && game->control.status == NLECTL_OK ? block_at(game, start) : "";
}
