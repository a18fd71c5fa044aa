/*
 * An archive's images: each holds the words in which a snapshot differs from a reference image.
 * They are stored in groups, as the group's place, a mask of the words that differ, and those words.
 */
#include <stdlib.h>
#include <string.h>

#include "host.h"

enum { GROUP = 64, WORD = sizeof(uint64_t) };

struct nlectl_image {
    struct piece *first;
    const nlectl_image *reference;
    size_t word_count;
    struct image_layout layout;
};

/* Places count from the first word of the state, so that stacks of any size line up below it. */
struct span {
    uint64_t *origin;
    int64_t start, end;
};

struct cursor {
    struct piece *piece;
    size_t index;
};

static struct span span_of(const struct image_layout *layout, const void *words)
{
    int64_t below = layout->stack_size / WORD;
    return (struct span) {(uint64_t *) words + below, -below, layout->state_size / WORD};
}

/*
 * Exchanges the addresses of this block for the template's, and the template's for this block's. So
 * games in different blocks look alike, and a second exchange gives back every word, pointer or not.
 */
static inline uint64_t exchange_base(uint64_t word, uint64_t base)
{
    bool is_address = word - base < BLOCK_SIZE || word - TEMPLATE_BASE < BLOCK_SIZE;
    return is_address ? word ^ base ^ TEMPLATE_BASE : word;
}

static inline uint64_t read_word(struct cursor *cursor)
{
    if (cursor->index == WORDS_IN_PIECE)
        *cursor = (struct cursor) {cursor->piece->next, 0};
    return cursor->piece->words[cursor->index++];
}

static inline bool write_word(nlectl_pool *pool, struct cursor *cursor, uint64_t word)
{
    if (cursor->index == WORDS_IN_PIECE)
        *cursor = (struct cursor) {add_piece(pool, &cursor->piece->next, NULL), 0};
    if (cursor->piece)
        cursor->piece->words[cursor->index++] = word;
    return cursor->piece;
}

/* Into zeros, with the addresses of the block at `base`. Words outside the span are left out. */
static void expand(const nlectl_image *image, struct span span, uint64_t base)
{
    if (!image)
        return;
    expand(image->reference, span, base);
    struct cursor cursor = {image->first, 0};
    for (size_t left = image->word_count; left;) {
        int64_t group = read_word(&cursor);
        uint64_t mask = read_word(&cursor);
        for (left -= 2; mask; mask &= mask - 1, left--) {
            int64_t place = group + __builtin_ctzll(mask);
            uint64_t word = exchange_base(read_word(&cursor), base);
            if (place >= span.start && place < span.end)
                span.origin[place] = word;
        }
    }
}

static bool write_differences(nlectl_pool *pool, nlectl_image *image, struct span new,
                              struct span old)
{
    struct cursor cursor = {add_piece(pool, &image->first, image), 0};
    for (int64_t group = new.start; cursor.piece && group < new.end; group += GROUP) {
        const uint64_t *words = new.origin + group, *before = old.origin + group;
        size_t count = new.end - group < GROUP ? new.end - group : GROUP;
        if (!memcmp(words, before, count * WORD))
            continue;
        uint64_t mask = 0;
        for (size_t i = 0; i < count; i++)
            mask |= (uint64_t) (words[i] != before[i]) << i;
        image->word_count += 2 + __builtin_popcountll(mask);
        bool has_room = write_word(pool, &cursor, group) && write_word(pool, &cursor, mask);
        for (; has_room && mask; mask &= mask - 1)
            has_room = write_word(pool, &cursor,
                                  exchange_base(words[__builtin_ctzll(mask)], image->layout.base));
    }
    return cursor.piece;
}

nlectl_image *nlectl_pack_image(nlectl_pool *pool, const nlectl_snapshot *snapshot,
                                const nlectl_image *reference)
{
    const struct image_layout *layout = &snapshot->layout;
    nlectl_image *image = malloc(sizeof *image);
    void *before = calloc(layout->stack_size + layout->state_size, 1);
    if (image)
        *image = (nlectl_image) {.reference = reference, .layout = *layout};
    if (before)
        expand(reference, span_of(layout, before), layout->base);
    bool is_packed = image && before
                     && write_differences(pool, image, span_of(layout, snapshot->image),
                                          span_of(layout, before));
    free(before);
    if (image && !is_packed)
        nlectl_free_image(pool, image);
    return is_packed ? image : NULL;
}

void nlectl_free_image(nlectl_pool *pool, nlectl_image *image)
{
    free_pieces(pool, &image->first);
    free(image);
}

nlectl_snapshot *nlectl_unpack_image(const nlectl_image *image, nlectl_history *history)
{
    const struct image_layout *layout = &image->layout;
    nlectl_snapshot *snapshot =
        calloc(sizeof *snapshot + layout->stack_size + layout->state_size, 1);
    if (snapshot) {
        snapshot->history = retain_history(history);
        snapshot->layout = *layout;
        expand(image, span_of(layout, snapshot->image), layout->base);
    }
    return snapshot;
}

nlectl_image_facts nlectl_snapshot_facts(const nlectl_snapshot *snapshot)
{
    const struct image_layout *layout = &snapshot->layout;
    const struct state *state = (const struct state *) (snapshot->image + layout->stack_size);
    /* What a slot shows of an ending depends on the keys that led into it. */
    if (!layout->state_size || state->frame.program_state[GAME_OVER])
        return (nlectl_image_facts) {0};
    return (nlectl_image_facts) {
        .features = features_of(layout->wanted),
        .turns = state->frame.blstats[NLE_BL_TIME],
        .size = layout->stack_size + layout->state_size,
    };
}
