/* A large batch outgrows the caches, so each game's memory is asked for ahead of its turn. */
#include "host.h"

static void fetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const char *) start + at, 1, 2);
}

/* Two turns ahead: what says where to look. */
void fetch_pointers(const nlectl_task *task)
{
    const nlectl_game *game = task->game;
    fetch(game, offsetof(struct control, crash));
    fetch(&game->busy, sizeof *game - offsetof(nlectl_game, busy));
    fetch(state_of(game), offsetof(struct state, frame.glyphs));
    fetch(&task->progress.steps, 1);
}

/* One turn ahead: what the game's step is likely to touch. */
void fetch_the_rest(const nlectl_task *task)
{
    enum { LIVE_STACK = 2560 };
    nlectl_game *game = task->game;
    const struct state *state = state_of(game);
    game->control.wants_soon = true;
    fetch(game->history, 2 * LINE);
    fetch(stack_top(game) - LIVE_STACK, LIVE_STACK);
    fetch(block_at(game, globals_layout.hot_start),
          globals_layout.hot_end - globals_layout.hot_start);
    if (game->control.tape) {
        fetch(game->control.tape, 4 * LINE);
        fetch(game->next_record, 3 * LINE);
        fetch(game->next_digits, LINE);
        fetch(block_at(game, FEED_START), 2 * LINE);
    }
    for (size_t i = 0; i < state->soon_count && i < SOON_LINES; i++)
        fetch((const char *) state + state->soon[i] * LINE, LINE);
}
