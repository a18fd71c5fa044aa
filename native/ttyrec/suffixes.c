/*
 * Sorts a text's suffixes by Nong, Zhang and Chan's induced sorting.
 *
 * A suffix is "small" if it sorts before the next one, and a "valley" if it is small and
 * the one before it is not. The valleys' order gives the order of all the rest. It comes from a
 * shorter text, of the ranks of the "stretches" that reach from each valley to the next.
 */
#include <stdlib.h>
#include <string.h>

#include "bzip2.h"

enum { WORD_SYMBOLS = 4, NUMBER_BITS = 16, WORD_BITS = 64, DIGITS = 5, DIGIT_BITS = 9 };

struct sorting {
    uint16_t *text; /* twice each symbol, plus one where the suffix is small */
    size_t size, buckets;
    uint16_t *order, *ends;
    struct sort_space *space;
};

/* Takes valleys, last first, and fills in the order. Suffix 0 doubles as an empty place. */
static void induce(const struct sorting *sorting, const uint16_t *valleys, size_t count)
{
    const uint16_t *restrict before = sorting->text - 1, *ends = sorting->ends;
    uint16_t *restrict order = sorting->order;
    uint32_t *restrict next = sorting->space->next;
    size_t size = sorting->size, buckets = sorting->buckets;

    memset(order, 0, size * sizeof *order);
    for (size_t i = 0; i < buckets; i++)
        next[i] = ends[i];
    for (size_t i = 0; i < count; i++)
        order[--next[before[valleys[i] + 1]]] = valleys[i];

    for (size_t i = 0; i < buckets; i++)
        next[i] = i ? ends[i - 1] : 0;
    order[next[before[size]]++] = size - 1;
    sorting->text[-1] = 1;
    for (size_t i = 0; i < size; i++) {
        size_t suffix = order[i], symbol = before[suffix];
        if (!(symbol & 1))
            order[next[symbol]++] = suffix - 1;
    }
    for (size_t i = 0; i < buckets; i++)
        next[i] = ends[i];
    sorting->text[-1] = 0;
    for (size_t i = size; i--;) {
        size_t suffix = order[i], symbol = before[suffix];
        if (symbol & 1)
            order[--next[symbol]] = suffix - 1;
        sorting->space->last_column[i] = symbol / 2;
    }
}

/* Up to four symbols, the first one lowest. */
static inline uint64_t word_at(const uint16_t *symbols, size_t count)
{
    static const uint64_t masks[] = {0, 0xffff, 0xffffffff, 0xffffffffffff, UINT64_MAX};
    return eight_at((const uint8_t *) symbols) & masks[count < WORD_SYMBOLS ? count : WORD_SYMBOLS];
}

/* Gives equal stretches one number, in the text's order. Returns how many different ones there are. */
static size_t number_stretches(const struct sorting *sorting, const uint16_t *valleys, size_t count,
                               uint16_t *numbers)
{
    struct stretch *stretches = sorting->space->stretches;
    uint16_t *table = sorting->space->table;
    unsigned bits = WORD_BITS + 1 - __builtin_clzll(count);
    memset(table, 0, sizeof *table << bits);

    /* The last one ends the text, so it is like no other, and 0 can mark an empty place. */
    stretches[0] = (struct stretch) {.symbols = sorting->text + valleys[0],
                                     .size = sorting->size - valleys[0]};
    numbers[count - 1] = 0;
    size_t different = 1;
    for (size_t i = 1; i < count; i++) {
        size_t start = valleys[i], size = valleys[i - 1] - start + 1;
        const uint16_t *symbols = sorting->text + start;
        uint64_t head = word_at(symbols, size);
        uint64_t tail = word_at(symbols + (size > WORD_SYMBOLS ? size - WORD_SYMBOLS : 0), size);
        size_t place = (head + tail * 31 + size) * 0x9e3779b97f4a7c15 >> (WORD_BITS - bits);
        for (; table[place]; place = (place + 1) & ((1u << bits) - 1)) {
            const struct stretch *known = &stretches[table[place]];
            if (!((known->head ^ head) | (known->tail ^ tail) | (known->size ^ size))
                && (size <= 2 * WORD_SYMBOLS
                    || !memcmp(known->symbols, symbols, size * sizeof *symbols)))
                break;
        }
        if (!table[place])
            stretches[table[place] = different++] = (struct stretch) {head, tail, symbols, size};
        numbers[count - 1 - i] = table[place];
    }
    return different;
}

/* A key is as many of a stretch's first symbols as fit above its number. */
static uint64_t key_of(const struct stretch *stretch, size_t number, unsigned symbol_bits)
{
    uint64_t key = 0;
    for (size_t i = 0; (i + 1) * symbol_bits <= DIGITS * DIGIT_BITS; i++)
        key = key << symbol_bits | (stretch->symbols[i] & -(i < stretch->size));
    return key << NUMBER_BITS | number;
}

static inline size_t digit_of(uint64_t key, int digit)
{
    return key >> (NUMBER_BITS + digit * DIGIT_BITS) & ((1 << DIGIT_BITS) - 1);
}

/* Returns whichever of the two arrays ends up with the keys. */
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    uint16_t places[DIGITS][1 << DIGIT_BITS] = {0}, totals[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int digit = 0; digit < DIGITS; digit++)
            places[digit][digit_of(keys[i], digit)]++;
    for (size_t value = 0; value < 1 << DIGIT_BITS; value++)
        for (int digit = 0; digit < DIGITS; digit++)
            places[digit][value] = totals[digit] += places[digit][value];
    for (int digit = 0; digit < DIGITS; digit++) {
        uint64_t *sorted = spare;
        for (size_t i = count; i--;)
            sorted[--places[digit][digit_of(keys[i], digit)]] = keys[i];
        spare = keys, keys = sorted;
    }
    return keys;
}

/* Only the text's last stretch, which is listed first, can be the start of another. */
static int compare_stretches(const void *one, const void *other)
{
    const struct stretch *a = *(struct stretch *const *) one, *b = *(struct stretch *const *) other;
    for (size_t i = 0; i < a->size && i < b->size; i++)
        if (a->symbols[i] != b->symbols[i])
            return a->symbols[i] - b->symbols[i];
    return (a > b) - (a < b);
}

static void rank_stretches(const struct sorting *sorting, size_t count, uint16_t *ranks)
{
    struct sort_space *space = sorting->space;
    unsigned symbol_bits = WORD_BITS - __builtin_clzll(sorting->buckets - 1);
    for (size_t number = 0; number < count; number++)
        space->keys[0][number] = key_of(&space->stretches[number], number, symbol_bits);
    const uint64_t *keys = sort_keys(space->keys[0], space->keys[1], count);
    for (size_t rank = 0, tied; rank < count; rank += tied) {
        for (tied = 0; rank + tied < count && !((keys[rank + tied] ^ keys[rank]) >> NUMBER_BITS);
             tied++)
            space->tied[tied] = &space->stretches[(uint16_t) keys[rank + tied]];
        if (tied > 1)
            qsort(space->tied, tied, sizeof *space->tied, compare_stretches);
        for (size_t i = 0; i < tied; i++)
            ranks[space->tied[i] - space->stretches] = rank + i;
    }
}

/* The symbol before `text` is spare. Each level takes its bucket ends, its valleys and the next
 * level's text from `work`. */
static void sort(uint16_t *text, size_t size, size_t alphabet, struct sort_space *space,
                 uint16_t *work)
{
    struct sorting sorting = {text, size, 2 * alphabet, space->order, work, space};
    uint16_t *valleys = work + sorting.buckets;
    uint32_t *counts = memset(space->next, 0, sorting.buckets * sizeof *counts);
    size_t count = 0;
    for (size_t i = size, after = 0; i--;) {
        size_t marked = 2 * text[i] + (2u * text[i] < after);
        valleys[count] = i + 1;
        count += after & ~marked & 1;
        counts[text[i] = after = marked]++;
    }
    for (size_t i = 0, end = 0; i < sorting.buckets; i++)
        sorting.ends[i] = end += counts[i];

    uint16_t *shorter = valleys + count + 1, *order = space->order;
    if (count) {
        size_t different = number_stretches(&sorting, valleys, count, shorter);
        rank_stretches(&sorting, different, space->table);
        for (size_t i = 0; i < count; i++)
            order[shorter[i] = space->table[shorter[i]]] = i;
        if (different < count)
            sort(shorter, count, different, space, shorter + count);
        for (size_t i = 0; i < count; i++)
            shorter[count - 1 - i] = valleys[count - 1 - order[i]];
    }
    induce(&sorting, shorter, count);
}

void sort_suffixes(const uint8_t *text, size_t size, struct sort_space *space)
{
    uint16_t *symbols = space->work + 1;
    for (size_t i = 0; i < size; i++)
        symbols[i] = text[i];
    sort(symbols, size, 256, space, symbols + size);
}
