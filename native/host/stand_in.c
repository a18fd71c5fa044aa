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

int nlectl_step_stand_in(nlectl_game *game, int key, nlectl_answers answers)
{
    if (!prepare_for_faults())
        return NLECTL_NO_MEMORY;
    if (!claim(game))
        return NLECTL_BUSY;
    game->buffers_are_current = false; /* the caller may have written to them */
    nlectl_status status = step_claimed(game, key, false);
    if (answers && status == NLECTL_OK)
        status = answer_as_nle(game, answers == NLECTL_LEAVE_QUESTIONS);
    int summary = summarise(game, status);
    release(game, status);
    return summary;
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
void review_texts(nlectl_game *game)
{
    struct frame *frame = &state_of(game)->frame;
    make_ascii(frame->message, sizeof frame->message);
    for (uint64_t rows = frame->changed_rows[INVENTORY]; rows; rows &= rows - 1)
        make_ascii(frame->inv_strs[__builtin_ctzll(rows)], TEXT_WIDTH);
    if (!frame->descriptions_start)
        return;
    struct descriptions *shown = (void *) block_at(game, frame->descriptions_start);
    bool are_listed = shown->change_count <= LISTED_CHANGES;
    for (size_t i = 0; i < (are_listed ? shown->change_count : MAP_ROWS * MAP_COLUMNS); i++) {
        char *text = shown->screen_descriptions[are_listed ? shown->changes[i] : i];
        if (*text)
            make_ascii(text, TEXT_WIDTH);
    }
}
