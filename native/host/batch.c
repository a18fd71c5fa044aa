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

/* A batch outgrows the caches, so ask early for what any step of this game will touch first. */
static void prefetch(const nlectl_game *game)
{
    enum { LINE = 64, LIVE_STACK = 1024, FRAME_HEAD = 640, SMALL_GLOBALS = 6144 };
    const char *state = block_at(game, STATE_START);
    const char *small = block_at(game, GLOBALS_START + globals_layout.undo_size);
    for (size_t at = 0; at < sizeof *game; at += LINE)
        __builtin_prefetch(block_at(game, at), 1, 2);
    for (const char *at = state - LIVE_STACK; at < state + FRAME_HEAD; at += LINE)
        __builtin_prefetch(at, 1, 2);
    for (const char *at = small - 1024; at < small + SMALL_GLOBALS; at += LINE)
        __builtin_prefetch(at, 1, 2);
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    size_t current = atomic_fetch_add(&batch->next, 1);
    while (current < batch->count) {
        size_t next = atomic_fetch_add(&batch->next, 1);
        if (next < batch->count)
            prefetch(batch->tasks[next].game);
        run_order(&batch->tasks[current], batch->orders[current], batch->autoreset);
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
