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

static void *work(void *argument)
{
    struct batch *batch = argument;
    for (size_t i; (i = atomic_fetch_add(&batch->next, 1)) < batch->count;)
        run_order(&batch->tasks[i], batch->orders[i], batch->autoreset);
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
