/* The log of seeds and keys: a chain whose shared parts never change. */
#include <stdlib.h>
#include <string.h>

#include "host.h"

enum { SMALLEST_PART = 24, LARGEST_PART = 16384 };

struct part {
    nlectl_history history;
    atomic_size_t references;
    size_t capacity;
    uint16_t keys[];
};

static atomic_uint_fast64_t part_count;

/* The new part takes over the caller's reference to the old one. */
static bool add_part(nlectl_history **history, size_t capacity)
{
    struct part *part = malloc(sizeof *part + capacity * sizeof *part->keys);
    if (!part)
        return false;
    part->history = (nlectl_history) {.earlier = *history, .keys = part->keys};
    part->history.serial = atomic_fetch_add_explicit(&part_count, 1, memory_order_relaxed);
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
        if (!add_part(history, last->capacity < LARGEST_PART ? 2 * last->capacity : LARGEST_PART))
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

nlectl_history *nlectl_copy_part(const nlectl_history *part)
{
    nlectl_history *copy = NULL;
    if (!add_part(&copy, part->key_count + 1)) /* log_key could not double a capacity of 0 */
        return NULL;
    nlectl_history fresh = *copy;
    *copy = *part;
    copy->earlier = retain_history(part->earlier);
    copy->serial = fresh.serial;
    copy->keys = memcpy(fresh.keys, part->keys, part->key_count * sizeof *part->keys);
    return copy;
}

nlectl_status nlectl_share_history(nlectl_game *game, nlectl_history *history)
{
    if (!claim(game))
        return NLECTL_BUSY;
    retain_history(history);
    nlectl_release_history(game->history);
    game->history = history;
    if (!history)
        game->control.status = NLECTL_NOT_RUNNING;
    return release(game, NLECTL_OK);
}
