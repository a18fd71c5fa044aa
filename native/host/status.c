/* The parts of a game's frame that are always kept, for programs that answer its prompts. */
#include <string.h>

#include "host.h"

const int32_t *nlectl_live_misc(const nlectl_game *game) { return state_of(game)->frame.misc; }

const int64_t *nlectl_live_blstats(const nlectl_game *game)
{
    return state_of(game)->frame.blstats;
}

nlectl_prompt_kind nlectl_awaited(const nlectl_game *game) { return state_of(game)->frame.awaited; }

bool nlectl_is_offered(const nlectl_game *game, int key)
{
    const struct frame *frame = &state_of(game)->frame;
    return frame->awaited && key >= 0 && key <= UINT8_MAX && frame->offered[key / 8] >> key % 8 & 1;
}

const nlectl_interface *nlectl_live_interface(const nlectl_game *game)
{
    return &state_of(game)->frame.interface;
}

bool nlectl_is_mortal(const nlectl_game *game) { return state_of(game)->frame.is_mortal; }

/* Each word has a factor of its own, so that no multiplication waits for another. */
static uint64_t add_words(uint64_t sum, const void *bytes, size_t size)
{
    uint64_t factor = sum * 2 + 1, word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *) bytes + at, sizeof word);
        factor += 0x3c6ef372fe94f82a;
        sum += (word ^ word >> 32) * factor;
    }
    return sum;
}

uint64_t nlectl_checksum(const nlectl_game *game)
{
    const struct frame *frame = &state_of(game)->frame;
    if (game->control.status != NLECTL_OK && game->control.status != NLECTL_DONE)
        return 0;
    uint64_t sum =
        add_words((uint64_t) frame->rng_digest << 1, frame->blstats, sizeof frame->blstats);
    return add_words(sum, frame->glyphs, sizeof frame->glyphs) << 1 | 1;
}

const char *nlectl_last_menu(const nlectl_game *game)
{
    uint32_t start = state_of(game)->frame.menu_start;
    return start && game->control.status == NLECTL_OK ? block_at(game, start) : "";
}
