/* A large batch outgrows the caches, so each game's memory is asked for ahead of its turn. */
#include "host.h"

static void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const char *) start + at, 1, 2);
}

/* Two turns ahead: what says where to look. */
void prefetch_pointers(const nlectl_slot *slot)
{
    const nlectl_game *game = slot->game;
    prefetch(game, offsetof(struct control, crash));
    prefetch(&game->busy, sizeof *game - offsetof(nlectl_game, busy));
    prefetch(state_of(game), offsetof(struct state, frame.glyphs));
    prefetch(&slot->progress.steps, 1);
}

/*
 * One turn ahead: what the game's step is likely to touch. Another thread may have taken that turn,
 * and be changing what this reads. At worst, the wrong lines are fetched.
 */
__attribute__((no_sanitize("thread"))) void prefetch_game(const nlectl_slot *slot)
{
    enum { LIVE_STACK = 2560 };
    const nlectl_game *game = slot->game;
    const struct state *state = state_of(game);
    prefetch(game->history, 2 * LINE);
    prefetch(stack_top(game) - LIVE_STACK, LIVE_STACK);
    prefetch(block_at(game, globals_layout.hot_start),
             globals_layout.hot_end - globals_layout.hot_start);
    if (game->control.recorder) {
        prefetch(game->control.recorder, 4 * LINE);
        prefetch(game->next_record, 3 * LINE);
        prefetch(game->recorded_keys, 2 * LINE);
        prefetch(block_at(game, RECORD_START), 2 * LINE);
    }
    for (size_t i = 0; i < state->prefetch_count && i < PREFETCH_LINES; i++)
        prefetch((const char *) state + state->prefetch[i] * LINE, LINE);
}
