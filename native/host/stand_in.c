/* What only the stand-in for nle needs. */
#include "host.h"

const char *nlectl_serve_stand_in(nlectl_game *game)
{
    game->serves_stand_in = game->control.keeps_log_line = true;
    return ((struct record_buffer *) block_at(game, RECORD_START))->log_line;
}

static int summarise(const nlectl_game *game, nlectl_status status)
{
    const struct frame *frame = &state_of(game)->frame;
    bool in_play = game->control.status == NLECTL_OK && frame->in_play;
    return status | (in_play ? 0 : NLECTL_OUT_OF_PLAY) | frame->ending.how << NLECTL_ENDING_SHIFT;
}

int nlectl_summary(const nlectl_game *game) { return summarise(game, game->control.status); }

int nlectl_step_and_summarise(nlectl_game *game, int key)
{
    nlectl_status status = nlectl_step(game, key);
    return status == NLECTL_BUSY ? NLECTL_BUSY : summarise(game, status);
}

static void make_ascii(void *text, size_t size)
{
    uint8_t *bytes = text, all = 0;
    for (size_t i = 0; i < size; i++)
        all |= bytes[i];
    for (size_t i = 0; all > 0x7F && i < size; i++)
        bytes[i] = bytes[i] > 0x7F ? '?' : bytes[i];
}

/*
 * minihack decodes these strictly, and a Meta key that is typed at a prompt is echoed raw. The game
 * never reads them back, so they are mended in its frame, and only where they have changed.
 */
void make_texts_ascii(nlectl_game *game)
{
    struct frame *frame = &state_of(game)->frame;
    make_ascii(frame->message, sizeof frame->message);
    for (uint64_t rows = frame->changed_rows[INVENTORY]; rows; rows &= rows - 1)
        make_ascii(frame->inv_strs[__builtin_ctzll(rows)], TEXT_WIDTH);
    if (!frame->descriptions_start)
        return;
    struct descriptions *shown = (void *) block_at(game, frame->descriptions_start);
    if (shown->change_count > LISTED_CHANGES)
        make_ascii(shown->screen_descriptions, sizeof shown->screen_descriptions);
    else
        for (size_t i = 0; i < shown->change_count; i++)
            make_ascii(shown->screen_descriptions[shown->changes[i]], TEXT_WIDTH);
}
