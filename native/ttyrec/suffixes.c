/*
 * Sorts a text's suffixes in linear time, by Nong, Zhang and Chan's induced sorting.
 *
 * A suffix is "small" if it sorts before the next one, and a "valley" if it is small and
 * the one before it is not. The valleys' order gives the order of all the rest.
 */
#include <string.h>

#include "bzip2.h"

struct sorting {
    const uint16_t *text; /* twice each symbol, plus one where the suffix is small */
    size_t size, buckets;
    uint16_t *order, *ends, *next;
};

/* Takes valleys, last first, and fills in the order. Suffix 0 doubles as an empty place. */
static void induce(const struct sorting *sorting, const uint16_t *valleys, size_t count)
{
    const uint16_t *restrict text = sorting->text;
    uint16_t *restrict order = sorting->order, *restrict next = sorting->next;
    size_t size = sorting->size, table_size = sorting->buckets * sizeof *next;

    memset(order, 0, size * sizeof *order);
    memcpy(next, sorting->ends, table_size);
    for (size_t i = 0; i < count; i++)
        order[--next[text[valleys[i]]]] = valleys[i];

    next[0] = 0;
    memcpy(next + 1, sorting->ends, table_size - sizeof *next);
    order[next[text[size - 1]]++] = size - 1;
    for (size_t i = 0; i < size; i++) {
        size_t suffix = order[i];
        if (suffix && !(text[suffix - 1] & 1))
            order[next[text[suffix - 1]]++] = suffix - 1;
    }

    memcpy(next, sorting->ends, table_size);
    for (size_t i = size; i--;) {
        size_t suffix = order[i];
        if (suffix && text[suffix - 1] & 1)
            order[--next[text[suffix - 1]]] = suffix - 1;
    }
}

static size_t is_valley(const uint16_t *text, size_t place)
{
    return text[place] & ~text[place - 1] & 1;
}

static bool same(const uint16_t *one, const uint16_t *other, size_t size)
{
    while (size && *one++ == *other++)
        size--;
    return !size;
}

/* Ranks each stretch from one valley to the next. Returns how many different ones there are. */
static size_t rank_stretches(const struct sorting *sorting, const uint16_t *valleys, size_t count,
                             uint16_t *ranks)
{
    const uint16_t *text = sorting->text;
    uint16_t *order = sorting->order;
    induce(sorting, valleys, count);
    for (size_t i = 0, found = 0; found < count; i++) {
        size_t suffix = order[found] = order[i];
        found += suffix ? is_valley(text, suffix) : 0;
    }

    /* Valleys are never neighbours. Each one's note holds its stretch's size, then its rank. */
    uint16_t *notes = order + count;
    notes[valleys[0] / 2] = 0; /* the last stretch ends the text, so it is like no other */
    for (size_t i = 1; i < count; i++)
        notes[valleys[i] / 2] = valleys[i - 1] - valleys[i] + 1;
    size_t different = 0, last = 0, last_size = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t valley = order[i], size = notes[valley / 2];
        different += size != last_size || !same(text + valley, text + last, size);
        notes[valley / 2] = different - 1;
        last = valley, last_size = size;
    }
    for (size_t i = 0; i < count; i++)
        ranks[count - 1 - i] = notes[valleys[i] / 2];
    return different;
}

void sort_suffixes(uint16_t *text, size_t size, size_t alphabet, uint16_t *order, uint16_t *work)
{
    if (alphabet == size && size > 256) { /* ranks, with no two alike */
        for (size_t i = 0; i < size; i++)
            order[text[i]] = i;
        return;
    }
    struct sorting sorting = {text, size, 2 * alphabet, order, work, work + 2 * alphabet};
    uint16_t *valleys = work + 4 * alphabet;
    memset(sorting.ends, 0, sorting.buckets * sizeof *work);
    size_t count = 0;
    for (size_t i = size, after = 0; i--;) {
        size_t marked = 2 * text[i] + (2u * text[i] < after);
        valleys[count] = i + 1;
        count += after & ~marked & 1;
        sorting.ends[text[i] = after = marked]++;
    }
    for (size_t i = 1; i < sorting.buckets; i++)
        sorting.ends[i] += sorting.ends[i - 1];

    uint16_t *sorted = valleys + count;
    if (count) {
        size_t different = rank_stretches(&sorting, valleys, count, sorted);
        sort_suffixes(sorted, count, different, order, sorted + count);
        for (size_t i = 0; i < count; i++)
            sorted[count - 1 - i] = valleys[count - 1 - order[i]];
    }
    induce(&sorting, sorted, count);
}
