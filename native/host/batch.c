/* Runs many slots in one call, on one thread or several. */
#include <stdlib.h>

#include "host.h"

/* From so many slots on, their copies and their games no longer stay in the nearer caches. */
enum { COLD_COPIES = 16, COLD_GAMES = 128 };
#define FROM_BACK ((uint64_t) 1 << 32)

struct turn {
    uint32_t slot;
    int32_t command;
};

/*
 * A thread has the same games in every call, as its caches may still hold some. It takes their
 * turns from the front, and threads that have run out of their own take them from the back.
 */
struct share {
    _Atomic uint64_t taken; /* from the front, plus FROM_BACK for each from the back */
    const struct turn *turns;
    size_t count;
    char apart[2 * LINE];
};

struct nlectl_batch {
    nlectl_slot *slots;
    struct turn *turns;
    struct workers *workers;
    const nlectl_span *copies;
    size_t count, share_count, turn_count;
    bool settles, is_backwards;
    atomic_int result;
    struct share shares[];
};

static int result_of(const nlectl_outcome *outcome)
{
    return (has_ended(outcome) ? NLECTL_SOME_ENDED : 0)
           | (outcome->status > NLECTL_DONE ? NLECTL_SOME_FAILED : 0);
}

static size_t count_left(const struct share *share, uint64_t taken)
{
    size_t gone = taken % FROM_BACK + taken / FROM_BACK;
    return gone < share->count ? share->count - gone : 0;
}

static int play_share(const nlectl_batch *batch, struct share *share, bool is_own, bool is_prepared)
{
    nlectl_slot *slots = batch->slots;
    ptrdiff_t way = is_own ? 1 : -1;
    int result = 0;
    while (count_left(share, atomic_load_explicit(&share->taken, memory_order_relaxed))) {
        uint64_t taken =
            atomic_fetch_add_explicit(&share->taken, is_own ? 1 : FROM_BACK, memory_order_relaxed);
        size_t left = count_left(share, taken);
        if (!left)
            break;
        const struct turn *turn = share->turns + taken % FROM_BACK + (is_own ? 0 : left - 1);
        nlectl_slot *slot = &slots[turn->slot];
        if (batch->count >= COLD_GAMES) {
            if (left > 2)
                prefetch_pointers(&slots[turn[2 * way].slot]);
            if (left > 1)
                prefetch_game(&slots[turn[way].slot]);
            slot->game->control.wants_prefetch_list = true;
        }
        if (is_prepared)
            run_command(slot, turn->command, batch->settles);
        else
            slot->outcome->status = NLECTL_NO_MEMORY;
        result |= result_of(slot->outcome);
        copy_row(batch->copies, turn->slot, slot->game, batch->count >= COLD_COPIES);
    }
    return result;
}

static void work(void *job, size_t own)
{
    nlectl_batch *batch = job;
    bool is_prepared = prepare_for_faults();
    int result = 0;
    for (size_t i = 0; i < batch->share_count; i++)
        result |=
            play_share(batch, &batch->shares[(own + i) % batch->share_count], !i, is_prepared);
    if (result)
        batch->result |= result;
}

nlectl_batch *nlectl_create_batch(nlectl_slot *slots, size_t count, size_t threads)
{
    threads = threads < count ? threads : count;
    nlectl_batch *batch =
        calloc(1, sizeof *batch + threads * sizeof(struct share) + count * sizeof(struct turn));
    if (!batch || !(batch->workers = create_workers(threads, work, batch))) {
        free(batch);
        return NULL;
    }
    batch->slots = slots, batch->count = count, batch->share_count = threads;
    batch->turns = (struct turn *) (batch->shares + threads);
    return batch;
}

void nlectl_destroy_batch(nlectl_batch *batch)
{
    destroy_workers(batch->workers);
    free(batch);
}

/* A reset takes as long as twenty steps. It comes first, so that others can take over the rest. */
static struct turn *list_turns(nlectl_batch *batch, const int32_t *commands, size_t first,
                               size_t end, struct turn *turns)
{
    struct turn *next = turns, *after_resets = turns;
    for (size_t i = first; i < end; i++) {
        size_t slot = batch->is_backwards ? end - 1 - (i - first) : i;
        struct turn turn = {slot, commands[slot]};
        if (turn.command == NLECTL_SKIP && !batch->copies) {
            int result = result_of(batch->slots[slot].outcome);
            if (result)
                batch->result |= result;
        } else if (turn.command == NLECTL_RESET) {
            *next++ = *after_resets;
            *after_resets++ = turn;
        } else {
            *next++ = turn;
        }
    }
    return next;
}

void nlectl_load_batch(nlectl_batch *batch, const int32_t *commands, bool settles,
                       nlectl_outputs *outputs)
{
    batch->copies = copies_to_make(outputs);
    batch->settles = settles;
    batch->result = 0;
    /* Every other call goes backwards, and so begins with the games that ran last. */
    batch->is_backwards ^= true;
    struct turn *next = batch->turns;
    for (size_t i = 0; i < batch->share_count; i++) {
        struct share *share = &batch->shares[i];
        share->turns = next;
        next = list_turns(batch, commands, batch->count * i / batch->share_count,
                          batch->count * (i + 1) / batch->share_count, next);
        share->count = next - share->turns;
        atomic_store_explicit(&share->taken, 0, memory_order_relaxed);
    }
    batch->turn_count = next - batch->turns;
}

void nlectl_start_batch(nlectl_batch *batch) { start_work(batch->workers); }

int nlectl_finish_batch(nlectl_batch *batch)
{
    finish_work(batch->workers, batch->turn_count > 1);
    batch->turn_count = 0;
    return batch->result;
}

void nlectl_settle_batch(nlectl_slot *slots, size_t count)
{
    for (nlectl_slot *slot = slots; slot < slots + count; slot++)
        if (slot->is_unsettled)
            settle_step(slot);
}
