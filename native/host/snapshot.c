/* Snapshots: a copy of the used part of a block. */
#include <stdlib.h>
#include <string.h>

#include "host.h"

struct nlectl_snapshot {
    nlectl_history *history;
    uintptr_t base;
    uint32_t wanted;
    size_t stack_start, stack_size; /* the live part of the stack */
    size_t state_size;              /* from STATE_START to the heap's end; 0 if there is no image */
    char image[];
};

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
    *snapshot = (nlectl_snapshot) {
        .history = retain_history(game->history),
        .base = (uintptr_t) game,
        .wanted = state->wanted,
        .stack_start = (size_t) (stack_top(game) - (char *) game) - stack_size,
        .stack_size = stack_size,
        .state_size = state_size,
    };
    memcpy(snapshot->image, block_at(game, snapshot->stack_start), stack_size);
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

nlectl_status nlectl_restore(nlectl_game *game, const nlectl_snapshot *snapshot)
{
    /* A game can stop keeping an observation at any step, but can only start at a reset. */
    if (!snapshot->state_size || game->wanted & ~snapshot->wanted
        || (game->wanted ^ snapshot->wanted) & WANT_LINE_STARTS)
        return NLECTL_NO_IMAGE;
    if (!claim(game))
        return NLECTL_BUSY;
    shrink_heap(game, STATE_START + snapshot->state_size);
    copy_relocated(block_at(game, snapshot->stack_start), snapshot->image, snapshot->stack_size,
                   snapshot->base, (uintptr_t) game);
    copy_relocated(state_of(game), snapshot->image + snapshot->stack_size, snapshot->state_size,
                   snapshot->base, (uintptr_t) game);
    state_of(game)->wanted = game->wanted;
    nlectl_release_history(game->history);
    game->history = retain_history(snapshot->history);
    game->control.status = NLECTL_OK;
    copy_all_observations(game);
    return release(game, NLECTL_OK);
}
