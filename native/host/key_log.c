/* Packs an episode for a key log. docs/formats.md has the layout, which is little-endian as every target is. */
#include <string.h>

#include "host.h"

enum { NOT_AN_ACTION, ACTION, FIRST_VALUE, NEW_VALUE = 255, NUMBERED_VALUES = 32 };

struct header {
    uint64_t checksum;
    uint32_t key_count, seeding_count, note_count, value_count, steps;
    int8_t end_status;
    uint8_t truncated;
    uint16_t death_size;
};

struct seeding {
    uint64_t core, disp, lgen;
    uint32_t at, has_lgen;
};

struct note {
    uint32_t step, early_keys;
    int32_t index;
};

static uint8_t *put(uint8_t *to, const void *bytes, size_t size)
{
    return (uint8_t *) memcpy(to, bytes, size) + size;
}

/* Returns how many keys were actions. The history begins with its newest part. */
static size_t put_history(const nlectl_history *part, const struct header *header,
                          uint8_t *seedings, uint8_t *keys, uint8_t *codes)
{
    size_t actions = 0, at = header->key_count, seeding = header->seeding_count;
    for (; part; part = part->earlier) {
        at -= part->key_count;
        for (size_t i = 0; i < part->key_count; i++) {
            keys[at + i] = part->keys[i];
            actions += codes[at + i] = part->keys[i] & NLECTL_ACTION ? ACTION : NOT_AN_ACTION;
        }
        if (!part->has_seeds)
            continue;
        const nlectl_seeds *seeds = &part->seeds;
        struct seeding packed = {seeds->core, seeds->disp, seeds->lgen, at, seeds->use_lgen};
        put(seedings + --seeding * sizeof packed, &packed, sizeof packed);
    }
    return actions;
}

/* Gives the actions after the first `earlier` the codes of their rewards. Returns the values' count. */
static size_t put_rewards(const nlectl_steps *steps, size_t earlier, uint8_t *codes,
                          uint8_t *values)
{
    double numbered[NUMBERED_VALUES];
    size_t count = 0;
    for (size_t step = 0; step < steps->count; codes++) {
        if (*codes == NOT_AN_ACTION)
            continue;
        if (earlier) {
            earlier--;
            continue;
        }
        double reward = steps->rewards[step++];
        size_t number = 0, known = count < NUMBERED_VALUES ? count : NUMBERED_VALUES;
        while (number < known && numbered[number] != reward)
            number++;
        *codes = number < known ? FIRST_VALUE + number : NEW_VALUE;
        if (number < known)
            continue;
        if (count < NUMBERED_VALUES)
            numbered[count] = reward;
        put(values + count++ * sizeof reward, &reward, sizeof reward);
    }
    return count;
}

size_t nlectl_pack_episode(nlectl_slot *slot, uint8_t *packed, size_t capacity)
{
    const nlectl_steps *steps = slot->steps;
    const nlectl_game *game = slot->game;
    if (!steps->count || !game->history)
        return 0;
    const char *death = nlectl_state(game) == NLECTL_DONE ? nlectl_game_ending(game)->cause : "";
    struct header header = {.checksum = nlectl_checksum(game),
                            .note_count = steps->note_count,
                            .steps = slot->progress.steps,
                            .end_status = slot->outcome->end_status,
                            .truncated = nlectl_is_truncated(slot),
                            .death_size = strlen(death)};
    for (const nlectl_history *part = game->history; part; part = part->earlier)
        header.key_count += part->key_count, header.seeding_count += part->has_seeds;
    size_t seedings_size = header.seeding_count * sizeof(struct seeding);
    size_t size = sizeof header + seedings_size + header.death_size
                  + header.note_count * sizeof(struct note) + 2 * (size_t) header.key_count;
    if (size + steps->count * sizeof *steps->rewards > capacity)
        return size + steps->count * sizeof *steps->rewards;

    uint8_t *seedings = packed + sizeof header;
    uint8_t *keys = put(seedings + seedings_size, death, header.death_size);
    for (size_t i = 0; i < steps->note_count; i++) {
        const nlectl_step_note *note = &steps->notes[i];
        keys = put(keys, &(struct note) {note->step, note->early_keys, note->index},
                   sizeof(struct note));
    }
    uint8_t *codes = keys + header.key_count;
    size_t actions = put_history(game->history, &header, seedings, keys, codes);
    nlectl_note_reward(slot);
    if (!steps->is_incomplete && actions >= steps->count)
        header.value_count = put_rewards(steps, actions - steps->count, codes, packed + size);
    put(packed, &header, sizeof header);
    nlectl_clear_steps(slot->steps);
    return size + header.value_count * sizeof *steps->rewards;
}
