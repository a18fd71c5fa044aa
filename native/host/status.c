/* The parts of a game's frame that are always kept, for programs that answer its prompts. */
#include <string.h>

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

/* FNV-1a, a word at a time, with a shift so that high bits reach the low ones. */
static uint64_t add_words(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *) bytes + at, size - at < sizeof word ? size - at : sizeof word);
        sum = (sum ^ word) * 0x100000001b3;
        sum ^= sum >> 32;
    }
    return sum;
}

uint64_t nlectl_checksum(const nlectl_game *game)
{
    const struct frame *frame = &state_of(game)->frame;
    if (game->control.status != NLECTL_OK && game->control.status != NLECTL_DONE)
        return 0;
    uint64_t sum = add_words(frame->rng_digest, frame->blstats, sizeof frame->blstats);
    return add_words(sum, frame->glyphs, sizeof frame->glyphs) | 1;
}

const char *nlectl_last_menu(const nlectl_game *game)
{
    uint32_t start = state_of(game)->frame.menu_start;
    return start && game->control.status == NLECTL_OK ? block_at(game, start) : "";
}
