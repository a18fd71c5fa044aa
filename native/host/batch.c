/*
 * Runs many tasks in one call. The threads live for that call only, which costs about one
 * step's time each and leaves nothing behind for a fork or an exit to trip over.
 */
#include <pthread.h>

#include "host.h"

enum { LEAST_TASKS_PER_THREAD = 4 };

struct batch {
    nlectl_task *tasks;
    const int32_t *orders;
    size_t count;
    bool autoreset;
    atomic_size_t next;
};

static void fetch(const void *start, size_t size)
{
    enum { LINE = 64 };
    for (size_t at = 0; at < size; at += LINE)
        __builtin_prefetch((const char *) start + at, 1, 2);
}

/* A batch outgrows the caches, so ask early for what any step of this game will touch. */
static void prefetch(const nlectl_game *game)
{
    enum { LIVE_STACK = 2560 };
    fetch(game, offsetof(struct control, crash));
    fetch(&game->busy, sizeof *game - offsetof(nlectl_game, busy));
    fetch(block_at(game, STATE_START - LIVE_STACK),
          LIVE_STACK + offsetof(struct state, frame.glyphs));
    fetch(block_at(game, globals_layout.hot_start),
          globals_layout.hot_end - globals_layout.hot_start);
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    bool is_prepared = prepare_for_faults();
    size_t current = atomic_fetch_add(&batch->next, 1);
    while (current < batch->count) {
        size_t next = atomic_fetch_add(&batch->next, 1);
        if (next < batch->count)
            prefetch(batch->tasks[next].game);
        if (is_prepared)
            run_order(&batch->tasks[current], batch->orders[current], batch->autoreset);
        else
            batch->tasks[current].outcome->status = NLECTL_NO_MEMORY;
        current = next;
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
