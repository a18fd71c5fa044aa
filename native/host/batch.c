/*
 * Runs many tasks in one call. The threads live for that call only, which costs a few steps'
 * time each and leaves nothing behind for a fork or an exit to trip over.
 */
#include <pthread.h>

#include "host.h"

enum { LEAST_TASKS_PER_THREAD = 4, LARGE_BATCH = 16 };

struct batch {
    nlectl_task *tasks;
    const int32_t *orders;
    const nlectl_handout *handouts;
    size_t count, share_count;
    bool autoreset, is_backwards;
    struct share *shares;
};

/* A thread begins with the same games in every call, as its caches may still hold some. */
struct share {
    _Alignas(LINE) atomic_size_t taken;
    size_t first, count;
    const struct batch *batch;
    pthread_t thread;
    bool has_failed; /* a task that this share's thread ran */
};

/* The share that a thread takes from: its own, and then each of the others. */
struct place {
    const struct batch *batch;
    size_t share, shares_left;
};

/* The index of a task that no thread has taken, or the batch's count. */
static size_t take(struct place *place)
{
    const struct batch *batch = place->batch;
    for (; place->shares_left; place->shares_left--) {
        struct share *share = &batch->shares[place->share];
        size_t taken = atomic_fetch_add_explicit(&share->taken, 1, memory_order_relaxed);
        if (taken < share->count)
            return share->first + (batch->is_backwards ? share->count - 1 - taken : taken);
        place->share = (place->share + 1) % batch->share_count;
    }
    return batch->count;
}

static void *work(void *argument)
{
    struct share *own = argument;
    const struct batch *batch = own->batch;
    struct place place = {batch, own - batch->shares, batch->share_count};
    nlectl_task *tasks = batch->tasks;
    bool is_prepared = prepare_for_faults(), is_large = batch->count >= LARGE_BATCH;
    size_t current = take(&place), next = is_large ? take(&place) : 0;
    while (current < batch->count) {
        size_t later = take(&place);
        if (is_large && later < batch->count)
            prefetch_pointers(&tasks[later]);
        if (is_large && next < batch->count)
            prefetch_game(&tasks[next]);
        if (is_prepared)
            run_order(&tasks[current], batch->orders[current], batch->autoreset);
        else
            tasks[current].outcome->status = NLECTL_NO_MEMORY;
        if (tasks[current].outcome->status > NLECTL_DONE)
            own->has_failed = true;
        hand_out(batch->handouts, current);
        current = is_large ? next : later;
        next = later;
    }
    return NULL;
}

static size_t threads_worth_starting(size_t asked, size_t tasks)
{
    size_t threads = 1;
    while (threads < asked && threads < NLECTL_MAX_THREADS
           && (threads + 1) * LEAST_TASKS_PER_THREAD <= tasks)
        threads++;
    return threads;
}

bool nlectl_run_tasks(nlectl_task *tasks, const int32_t *orders, size_t count, bool autoreset,
                      size_t threads, const nlectl_handout *handouts)
{
    if (!count)
        return true;
    threads = threads_worth_starting(threads, count);
    struct share shares[threads];
    /* Every other call goes backwards, and so begins with the games that ran last. */
    bool is_backwards = tasks->game->led_backwards ^= true;
    struct batch batch = {tasks, orders, handouts, count, threads, autoreset, is_backwards, shares};
    for (size_t i = 0; i < threads; i++) {
        size_t first = count * i / threads, end = count * (i + 1) / threads;
        shares[i] = (struct share) {.first = first, .count = end - first, .batch = &batch};
    }
    /* If a thread cannot be started, the others do its share. */
    size_t started = 1;
    while (started < threads
           && !pthread_create(&shares[started].thread, NULL, work, &shares[started]))
        started++;
    work(shares);
    while (--started) {
        pthread_join(shares[started].thread, NULL);
        shares->has_failed |= shares[started].has_failed;
    }
    return !shares->has_failed;
}
