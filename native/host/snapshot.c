/* Snapshots: a copy of the used part of a block, and how its pointers move to another block. */
#include <stdlib.h>
#include <string.h>

#include "host.h"

nlectl_status nlectl_take_snapshot(nlectl_game *game, nlectl_snapshot **result)
{
    if (!claim(game))
        return NLECTL_BUSY;
    if (!game->history)
        return release(game, NLECTL_NOT_RUNNING);

    /* Out of play, some observations keep older values, which only a replay brings back. */
    const struct state *state = state_of(game);
    bool has_image = game->control.status == NLECTL_OK && state->frame.in_play;
    size_t stack_size = has_image ? (size_t) (stack_top(game) - (char *) state->game_sp) : 0;
    size_t state_size = has_image ? state->used - STATE_START : 0;

    nlectl_snapshot *snapshot = malloc(sizeof *snapshot + stack_size + state_size);
    if (!snapshot)
        return release(game, NLECTL_NO_MEMORY);
    snapshot->history = retain_history(game->history);
    snapshot->checksum = nlectl_checksum(game);
    snapshot->layout = (struct image_layout) {
        .base = (uintptr_t) game,
        .wanted = state->wanted,
        .stack_start = (size_t) (stack_top(game) - (char *) game) - stack_size,
        .stack_size = stack_size,
        .state_size = state_size,
    };
    memcpy(snapshot->image, block_at(game, snapshot->layout.stack_start), stack_size);
    memcpy(snapshot->image + stack_size, state, state_size);
    *result = snapshot;
    return release(game, NLECTL_OK);
}

void nlectl_free_snapshot(nlectl_snapshot *snapshot)
{
    nlectl_release_history(snapshot->history);
    free(snapshot);
}

const nlectl_history *nlectl_snapshot_history(const nlectl_snapshot *snapshot)
{
    return snapshot->history;
}

uint64_t nlectl_snapshot_checksum(const nlectl_snapshot *snapshot) { return snapshot->checksum; }

/* Moves a word that points into the block at `old_base`. Any other stays as it is. */
static inline void relocate(nlectl_game *game, size_t offset, uintptr_t old_base)
{
    uintptr_t *word = (uintptr_t *) block_at(game, offset);
    if (*word - old_base < BLOCK_SIZE)
        *word += (uintptr_t) game - old_base;
}

static void relocate_range(nlectl_game *game, size_t start, size_t end, uintptr_t old_base)
{
    for (size_t offset = start; offset + sizeof(uintptr_t) <= end; offset += sizeof(uintptr_t))
        relocate(game, offset, old_base);
}

/* The game could have overwritten its list, so the walk only goes forwards, within the heap. */
static void relocate_heap(nlectl_game *game, uintptr_t old_base)
{
    const struct state *state = state_of(game);
    size_t start = state->heap_start, next = state->pointer_free;
    while (next >= start && next + sizeof(struct chunk) <= state->used) {
        const struct chunk *chunk = (const struct chunk *) block_at(game, next);
        relocate_range(game, start, next, old_base);
        start = next + (chunk->size > sizeof *chunk ? chunk->size : sizeof *chunk);
        next = chunk->next;
    }
    relocate_range(game, start, state->used, old_base);
}

static void relocate_stack(nlectl_game *game, const nlectl_snapshot *snapshot)
{
    uintptr_t *word = (uintptr_t *) block_at(game, snapshot->layout.stack_start);
    uintptr_t shift = (uintptr_t) game - snapshot->layout.base;
    for (uintptr_t *end = word + snapshot->layout.stack_size / sizeof *word; word < end; word++) {
        if (*word - snapshot->layout.base < BLOCK_SIZE)
            *word += shift;
        /* The optimiser may compute `p - array` as `p + -array`, and keep -array in a register. */
        else if (-*word - snapshot->layout.base < BLOCK_SIZE)
            *word -= shift;
    }
}

/* docs/architecture.md says which words this looks at, and why it mistakes none. */
static void relocate_image(nlectl_game *game, const nlectl_snapshot *snapshot)
{
    uintptr_t old_base = snapshot->layout.base;
    relocate(game, STATE_START + offsetof(struct state, game_sp), old_base);
    for (size_t i = 0; i < globals_layout.pointer_count; i++)
        relocate(game, globals_layout.pointers[i], old_base);
    relocate_heap(game, old_base);
    relocate_stack(game, snapshot);
}

/* A game can stop keeping an observation at any step, but can only start at a reset. */
uint64_t features_of(uint32_t wanted)
{
    uint32_t must_be_equal = WANT_LINE_STARTS | WANT_VIEWS;
    return wanted | (uint64_t) (~wanted & must_be_equal) << 32;
}

uint64_t nlectl_needed_features(const nlectl_game *game) { return features_of(game->wanted); }

nlectl_status nlectl_restore(nlectl_game *game, const nlectl_snapshot *snapshot)
{
    if (!snapshot->layout.state_size
        || nlectl_needed_features(game) & ~features_of(snapshot->layout.wanted))
        return NLECTL_NO_IMAGE;
    if (!claim(game))
        return NLECTL_BUSY;
    shrink_heap(game, STATE_START + snapshot->layout.state_size);
    memcpy(block_at(game, snapshot->layout.stack_start), snapshot->image,
           snapshot->layout.stack_size);
    memcpy(state_of(game), snapshot->image + snapshot->layout.stack_size,
           snapshot->layout.state_size);
    if (snapshot->layout.base != (uintptr_t) game)
        relocate_image(game, snapshot);
    state_of(game)->wanted = game->wanted;
    nlectl_release_history(game->history);
    game->history = retain_history(snapshot->history);
    game->control.status = NLECTL_OK;
    copy_all_observations(game);
    return release(game, NLECTL_OK);
}
