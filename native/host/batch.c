/*
 * Runs many tasks in one call. The threads live for that call only, which costs about one
 * step's time each and leaves nothing behind for a fork or an exit to trip over.
 */
#include <pthread.h>

#include "host.h"

enum { LEAST_TASKS_PER_THREAD = 4, LARGE_BATCH = 16 };

struct batch {
    nlectl_task *tasks;
    const int32_t *orders;
    size_t count;
    bool autoreset;
    atomic_size_t next;
};

static void fetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const char *) start + at, 1, 2);
}

/* A large batch outgrows the caches. So two turns ahead, ask for what says where to look... */
static void fetch_pointers(const nlectl_game *game)
{
    fetch(game, offsetof(struct control, crash));
    fetch(&game->busy, sizeof *game - offsetof(nlectl_game, busy));
    fetch(state_of(game), offsetof(struct state, frame.glyphs));
}

/* ...and one turn ahead, for what the game's step is likely to touch. */
static void fetch_the_rest(nlectl_game *game)
{
    enum { LIVE_STACK = 2560 };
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

static void *work(void *argument)
{
    struct batch *batch = argument;
    nlectl_task *tasks = batch->tasks;
    bool is_prepared = prepare_for_faults(), is_large = batch->count >= LARGE_BATCH;
    size_t current = atomic_fetch_add(&batch->next, 1);
    size_t next = is_large ? atomic_fetch_add(&batch->next, 1) : 0;
    while (current < batch->count) {
        size_t later = atomic_fetch_add(&batch->next, 1);
        if (is_large && later < batch->count)
            fetch_pointers(tasks[later].game);
        if (is_large && next < batch->count)
            fetch_the_rest(tasks[next].game);
        if (is_prepared)
            run_order(&tasks[current], batch->orders[current], batch->autoreset);
        else
            tasks[current].outcome->status = NLECTL_NO_MEMORY;
        current = is_large ? next : later;
        next = later;
    }
    return NULL;
}

void nlectl_run_tasks(nlectl_task *tasks, const int32_t *orders, size_t count, bool autoreset,
                      size_t threads)
{
    struct batch batch = {tasks, orders, count, autoreset, 0};
    pthread_t helpers[NLECTL_MAX_THREADS];
    size_t started = 0;
    /* If a thread cannot be started, the others do its share. */
    while (started + 1 < threads && started + 1 < NLECTL_MAX_THREADS
           && (started + 2) * LEAST_TASKS_PER_THREAD <= count
           && pthread_create(&helpers[started], NULL, work, &batch) == 0)
        started++;
    work(&batch);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
