/* Plays stored keys again. */
#include <string.h>

#include "host.h"

void nlectl_copy_frame(nlectl_frame_copies *frames)
{
    nlectl_update_views(frames->slot);
    for (const nlectl_span *each = frames->copies; each->size; each++)
        memcpy(each->target + frames->row * each->size, each->source, each->size);
    frames->row++;
}

nlectl_status nlectl_replay_keys(nlectl_game *game, const uint16_t *keys, size_t count,
                                 nlectl_frame_copies *frames)
{
    if (!prepare_for_faults())
        return NLECTL_NO_MEMORY;
    if (!claim(game))
        return NLECTL_BUSY;
    nlectl_status status = count && game->control.status ? NLECTL_NOT_RUNNING : NLECTL_OK;
    for (size_t i = 0; i < count && status == NLECTL_OK; i++) {
        if (keys[i] & NLECTL_SHOWN)
            nlectl_copy_frame(frames);
        if (keys[i] & NLECTL_ACTION)
            state_of(game)->frame.place.object_count = 0; /* as a slot does before each step */
        /* Without a slot, each key is a step, but for those before the game has begun. */
        const struct state *state = state_of(game);
        game->control.begins_step =
            keys[i] & NLECTL_ACTION
            || (!state->has_actions && state->frame.program_state[IN_MOVE_LOOP]);
        status = step_claimed(game, keys[i] & UINT8_MAX, keys[i] & NLECTL_ACTION);
    }
    return release(game, status);
}
