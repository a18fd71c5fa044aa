/* What a recording needs of an episode's steps, and the game's keys do not tell. */
#include <stdlib.h>

#include "host.h"

/* The room doubles at each power of two, so it need not be stored. */
static bool make_room(void *list, size_t count, size_t item_size)
{
    enum { LEAST = 64 };
    void **items = list;
    if (*items && (count < LEAST || count & (count - 1)))
        return true;
    void *grown = realloc(*items, (count < LEAST ? LEAST : 2 * count) * item_size);
    if (grown)
        *items = grown;
    return grown;
}

/* A hook may change a step's reward after the library's call, so it is read as late as can be. */
void nlectl_note_reward(nlectl_slot *slot)
{
    if (slot->steps->count)
        slot->steps->rewards[slot->steps->count - 1] = slot->outcome->reward;
}

static void add_note(nlectl_steps *steps, nlectl_step_note note)
{
    if (make_room(&steps->notes, steps->note_count, sizeof *steps->notes))
        steps->notes[steps->note_count++] = note;
    else
        steps->is_incomplete = true;
}

void log_step(nlectl_slot *slot, int index)
{
    nlectl_steps *steps = slot->steps;
    nlectl_note_reward(slot);
    steps->is_incomplete |= slot->outcome->status != NLECTL_OK; /* the action will have no key */
    uint64_t early_keys = state_of(slot->game)->key_count - slot->progress.key_count;
    if (early_keys || index >= 0)
        add_note(steps, (nlectl_step_note) {steps->count, early_keys, index});
    if (make_room(&steps->rewards, steps->count, sizeof *steps->rewards))
        steps->count++;
    else
        steps->is_incomplete = true;
}

void nlectl_drop_index(nlectl_slot *slot)
{
    nlectl_steps *steps = slot->steps;
    if (!steps || !steps->count)
        return;
    if (steps->note_count && steps->notes[steps->note_count - 1].step == steps->count - 1)
        steps->notes[steps->note_count - 1].index = NLECTL_NO_INDEX;
    else
        add_note(steps, (nlectl_step_note) {steps->count - 1, 0, NLECTL_NO_INDEX});
}

bool nlectl_is_truncated(const nlectl_slot *slot)
{
    int64_t limit = slot->wrapper_step_limit;
    return slot->outcome->truncated || (limit && slot->progress.steps >= limit);
}

void nlectl_clear_steps(nlectl_steps *steps)
{
    steps->count = steps->note_count = steps->is_incomplete = 0;
}

void nlectl_free_steps(nlectl_steps *steps)
{
    free(steps->rewards);
    free(steps->notes);
    *steps = (nlectl_steps) {0};
}
