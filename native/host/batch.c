/*
 * Runs many slots in one call. The threads live for that call only, which costs a few steps'
 * time each and leaves nothing behind for a fork or an exit to trip over.
 */
#include <pthread.h>

#include "host.h"

enum { LEAST_SLOTS_PER_THREAD = 4, LARGE_BATCH = 16 };

struct batch {
    nlectl_slot *slots;
    const int32_t *commands;
    const nlectl_span *copies;
    size_t count, share_count;
    bool settles, is_backwards;
    struct share *shares;
};

/* A thread begins with the same games in every call, as its caches may still hold some. */
struct share {
    _Alignas(LINE) atomic_size_t taken;
    size_t first, count;
    const struct batch *batch;
    pthread_t thread;
    int result; /* of the slots that this share's thread ran */
};

/* The share that a thread takes from: its own, and then each of the others. */
struct cursor {
    const struct batch *batch;
    size_t share, shares_left;
};

/* The index of a slot that no thread has taken, or the batch's count. */
static size_t take(struct cursor *cursor)
{
    const struct batch *batch = cursor->batch;
    for (; cursor->shares_left; cursor->shares_left--) {
        struct share *share = &batch->shares[cursor->share];
        size_t taken = atomic_fetch_add_explicit(&share->taken, 1, memory_order_relaxed);
        if (taken < share->count)
            return share->first + (batch->is_backwards ? share->count - 1 - taken : taken);
        cursor->share = (cursor->share + 1) % batch->share_count;
    }
    return batch->count;
}

static void *work(void *argument)
{
    struct share *own = argument;
    const struct batch *batch = own->batch;
    struct cursor cursor = {batch, own - batch->shares, batch->share_count};
    nlectl_slot *slots = batch->slots;
    bool is_prepared = prepare_for_faults(), is_large = batch->count >= LARGE_BATCH;
    size_t current = take(&cursor), next = is_large ? take(&cursor) : 0;
    while (current < batch->count) {
        size_t later = take(&cursor);
        if (is_large && later < batch->count)
            prefetch_pointers(&slots[later]);
        if (is_large && next < batch->count)
            prefetch_game(&slots[next]);
        if (is_prepared)
            run_command(&slots[current], batch->commands[current], batch->settles);
        else
            slots[current].outcome->status = NLECTL_NO_MEMORY;
        const nlectl_outcome *outcome = slots[current].outcome;
        own->result |= (has_ended(outcome) ? NLECTL_SOME_ENDED : 0)
                       | (outcome->status > NLECTL_DONE ? NLECTL_SOME_FAILED : 0);
        copy_row(batch->copies, current);
        current = is_large ? next : later;
        next = later;
    }
    return NULL;
}

static size_t threads_worth_starting(size_t asked, size_t slots)
{
    size_t threads = 1;
    while (threads < asked && threads < NLECTL_MAX_THREADS
           && (threads + 1) * LEAST_SLOTS_PER_THREAD <= slots)
        threads++;
    return threads;
}

int nlectl_run_batch(nlectl_slot *slots, const int32_t *commands, size_t count, bool settles,
                     size_t threads, nlectl_outputs *outputs)
{
    if (!count)
        return 0;
    threads = threads_worth_starting(threads, count);
    struct share shares[threads];
    /* Every other call goes backwards, and so begins with the games that ran last. */
    bool is_backwards = slots->game->ran_backwards ^= true;
    struct batch batch = {slots,        commands, copies_to_make(outputs), count, threads, settles,
                          is_backwards, shares};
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
        shares->result |= shares[started].result;
    }
    return shares->result;
}

void nlectl_settle_batch(nlectl_slot *slots, size_t count)
{
    for (nlectl_slot *slot = slots; slot < slots + count; slot++)
        if (slot->is_unsettled)
            settle_step(slot);
}
