/* The log of seeds and keys: a chain whose shared parts never change. */
#include <stdlib.h>

#include "host.h"

enum { SMALLEST_PART = 24, LARGEST_PART = 16384 };

struct part {
    nlectl_history history;
    atomic_size_t references;
    size_t capacity;
    uint16_t keys[];
};

/* The new part takes over the caller's reference to the old one. */
static bool add_part(nlectl_history **history, size_t capacity)
{
    struct part *part = malloc(sizeof *part + capacity * sizeof *part->keys);
    if (!part)
        return false;
    part->history = (nlectl_history) {.earlier = *history, .keys = part->keys};
    atomic_init(&part->references, 1);
    part->capacity = capacity;
    *history = &part->history;
    return true;
}

bool log_nothing(nlectl_history **history) { return add_part(history, SMALLEST_PART); }

bool log_seeds(nlectl_history **history, const nlectl_seeds *seeds)
{
    if (!add_part(history, SMALLEST_PART))
        return false;
    (*history)->has_seeds = true;
    (*history)->seeds = *seeds;
    return true;
}

bool log_key(nlectl_history **history, uint16_t marked_key)
{
    struct part *last = (struct part *) *history;
    if (atomic_load(&last->references) > 1) {
        if (!add_part(history, SMALLEST_PART))
            return false;
    } else if (last->history.key_count == last->capacity) {
        if (!add_part(history, last->capacity < LARGEST_PART ? 2 * last->capacity : last->capacity))
            return false;
    }
    (*history)->keys[(*history)->key_count++] = marked_key;
    return true;
}

nlectl_history *retain_history(nlectl_history *history)
{
    if (history)
        atomic_fetch_add(&((struct part *) history)->references, 1);
    return history;
}

void nlectl_release_history(nlectl_history *history)
{
    while (history && atomic_fetch_sub(&((struct part *) history)->references, 1) == 1) {
        nlectl_history *earlier = history->earlier;
        free(history);
        history = earlier;
    }
}

nlectl_status nlectl_take_history(nlectl_game *game, nlectl_history **history)
{
    if (!claim(game))
        return NLECTL_BUSY;
    *history = retain_history(game->history);
    return release(game, NLECTL_OK);
}
