/* What only the stand-in for nle needs. */
#include "host.h"

const char *nlectl_keep_log_line(nlectl_game *game)
{
    game->control.keeps_log_line = true;
    return ((struct record_buffer *) block_at(game, RECORD_START))->log_line;
}
