/* The stages of a bzip2 block: runs, rotations, move-to-front, and one Huffman code. */
#include <stdlib.h>
#include <string.h>

#include "bzip2.h"

enum { LONGEST_RUN = 255 };

struct block {
    size_t size, origin, symbol_count, alphabet;
    bool used[256];
    uint32_t frequencies[BZIP2_MOST_SYMBOLS], codes[BZIP2_MOST_SYMBOLS];
    uint8_t lengths[BZIP2_MOST_SYMBOLS];
    uint8_t bytes[2 * BZIP2_MOST_SORTED];
    uint16_t symbols[BZIP2_MOST_SORTED + 4];
    struct sort_space sorted;
};

static void count_runs(struct block *block, const uint8_t *input, size_t size)
{
    uint8_t *output = block->bytes;
    for (size_t i = 0; i < size;) {
        size_t plain = bzip2_find_run(input + i, size - i);
        memcpy(output, input + i, plain);
        output += plain, i += plain;
        if (i == size)
            break;
        uint8_t byte = input[i];
        size_t run = BZIP2_SHORTEST_RUN;
        while (i + run < size && run < LONGEST_RUN && input[i + run] == byte)
            run++;
        memset(output, byte, BZIP2_SHORTEST_RUN);
        output += BZIP2_SHORTEST_RUN;
        *output++ = run - BZIP2_SHORTEST_RUN;
        i += run;
    }
    block->size = output - block->bytes;
}

/* `bytes` holds the text twice over. */
static size_t least_rotation(const uint8_t *bytes, size_t size)
{
    size_t best = 0, rival = 1, matched = 0;
    while (rival < size && matched < size) {
        int difference = bytes[best + matched] - bytes[rival + matched];
        if (!difference) {
            matched++;
            continue;
        }
        size_t past_best = best + matched + 1;
        if (difference > 0)
            best = past_best > rival ? past_best : rival;
        rival = difference > 0 ? best + 1 : rival + matched + 1;
        matched = 0;
        if (size >= sizeof(uint64_t))
            for (uint64_t least = __builtin_bswap64(eight_at(bytes + best));
                 rival < size && __builtin_bswap64(eight_at(bytes + rival)) > least;)
                rival++;
    }
    return best;
}

static size_t row_of(const struct block *block, uint16_t suffix)
{
    uint16_t row = 0; /* with no early exit, the loop is vectorised */
    for (uint16_t i = 0; i < (uint16_t) block->size; i++)
        row |= block->sorted.order[i] == suffix ? i : 0;
    return row;
}

/* Once a text starts at its least rotation, its rotations sort as its suffixes do. */
static void sort_rotations(struct block *block)
{
    size_t size = block->size;
    memcpy(block->bytes + size, block->bytes, size);
    size_t start = least_rotation(block->bytes, size), first = (size - start) % size;
    const uint8_t *text = block->bytes + start;
    sort_suffixes(text, size, &block->sorted);
    block->sorted.last_column[row_of(block, 0)] = text[size - 1];
    block->origin = row_of(block, first);
}

/* In base 2, with the digits 1 and 2. It may write more than it counts. */
static inline size_t put_repeats(uint16_t *symbols, size_t repeats)
{
    size_t count = 63 - __builtin_clzll(++repeats), done = 0;
    do {
        uint64_t four = (repeats >> done & 15) * 0x200040008001 & 0x1000100010001;
        memcpy(symbols + done, &four, sizeof four);
    } while ((done += 4) < count);
    return count;
}

static void move_to_front(struct block *block)
{
    const uint8_t *column = block->sorted.last_column;
    uint16_t *starts = block->sorted.order; /* of the runs of one byte */
    size_t runs = 1, size = block->size;
    starts[0] = 0;
    for (size_t i = 1; i < size; i++) {
        starts[runs] = i;
        runs += column[i] != column[i - 1];
    }
    starts[runs] = size;

    memset(block->used, 0, sizeof block->used);
    for (size_t run = 0; run < runs; run++)
        block->used[column[starts[run]]] = true;
    uint8_t recent[256] = {0};
    size_t used = 0, count = 0;
    for (size_t byte = 0; byte < 256; byte++)
        if (block->used[byte])
            recent[used++] = byte;

    for (size_t run = 0; run < runs; run++) {
        uint8_t byte = column[starts[run]];
        uint64_t front = eight_at(recent);
        size_t place = first_zero(front ^ byte * ONES);
        if (place < 8) {
            uint64_t moved = UINT64_MAX >> (56 - 8 * place);
            front = (front & ~moved) | (front << 8 & moved) | byte;
        } else {
            place = (uint8_t *) memchr(recent, byte, used) - recent;
            memmove(recent + 8, recent + 7, place - 7);
            front = front << 8 | byte;
        }
        memcpy(recent, &front, sizeof front);
        bool is_move = place; /* as all but the first are */
        block->symbols[count] = place + 1;
        count += is_move;
        count += put_repeats(block->symbols + count, starts[run + 1] - starts[run] - is_move);
    }
    block->symbols[count++] = used + 1;
    block->symbol_count = count;
    block->alphabet = used + 2;
}

static int by_value(const void *one, const void *other)
{
    return (int) *(const uint32_t *) one - (int) *(const uint32_t *) other;
}

static void choose_codes(struct block *block)
{
    size_t alphabet = block->alphabet;
    memset(block->frequencies, 0, sizeof block->frequencies);
    for (size_t i = 0; i < block->symbol_count; i++)
        block->frequencies[block->symbols[i]]++;

    /* No symbol weighs less than a 1300th of the whole, so no code is longer than 15 bits. */
    uint32_t leaves[BZIP2_MOST_SYMBOLS], weights[2 * BZIP2_MOST_SYMBOLS];
    for (size_t i = 0; i < alphabet; i++)
        leaves[i] = (block->frequencies[i] + block->symbol_count / 1024 + 1) << 9 | i;
    qsort(leaves, alphabet, sizeof *leaves, by_value);
    for (size_t i = 0; i < alphabet; i++)
        weights[i] = leaves[i] >> 9;

    uint16_t parents[2 * BZIP2_MOST_SYMBOLS], depths[2 * BZIP2_MOST_SYMBOLS];
    size_t root = 2 * alphabet - 2;
    for (size_t node = alphabet, leaf = 0, branch = alphabet; node <= root; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool is_leaf = leaf < alphabet && (branch == node || weights[leaf] <= weights[branch]);
            size_t child = is_leaf ? leaf++ : branch++;
            weights[node] += weights[child];
            parents[child] = node;
        }
    }
    depths[root] = 0;
    for (size_t node = root; node--;)
        depths[node] = depths[parents[node]] + 1;
    for (size_t i = 0; i < alphabet; i++)
        block->lengths[leaves[i] & 511] = depths[i];

    for (uint32_t length = 1, code = 0; length <= depths[0]; length++, code *= 2)
        for (size_t i = 0; i < alphabet; i++)
            if (block->lengths[i] == length)
                block->codes[i] = code++;
}

struct bits {
    uint8_t *next;
    uint64_t waiting;
    unsigned count;
};

static inline void put(struct bits *bits, unsigned count, uint64_t value)
{
    bits->waiting = bits->waiting << count | value;
    for (bits->count += count; bits->count >= 8; bits->count -= 8)
        *bits->next++ = bits->waiting >> (bits->count - 8);
}

/* As `put` would, but with no branch. It writes up to eight bytes past those that count. */
static void put_symbols(struct bits *bits, const struct block *block)
{
    struct bits at = *bits;
    for (size_t i = 0; i < block->symbol_count; i++) {
        unsigned length = block->lengths[block->symbols[i]];
        at.waiting = at.waiting << length | block->codes[block->symbols[i]];
        at.count += length;
        uint64_t first_bit_first = __builtin_bswap64(at.waiting << (64 - at.count));
        memcpy(at.next, &first_bit_first, sizeof first_bit_first);
        at.next += at.count / 8;
        at.count %= 8;
    }
    *bits = at;
}

static void put_used_bytes(struct bits *bits, const bool *used)
{
    uint16_t rows[16] = {0};
    for (size_t byte = 0; byte < 256; byte++)
        rows[byte / 16] |= used[byte] << (15 - byte % 16);
    for (size_t row = 0; row < 16; row++)
        put(bits, 1, rows[row] != 0);
    for (size_t row = 0; row < 16; row++)
        if (rows[row])
            put(bits, 16, rows[row]);
}

static void put_lengths(struct bits *bits, const struct block *block)
{
    unsigned length = block->lengths[0];
    put(bits, 5, length);
    for (size_t i = 0; i < block->alphabet; i++) {
        for (; length < block->lengths[i]; length++)
            put(bits, 2, 2);
        for (; length > block->lengths[i]; length--)
            put(bits, 2, 3);
        put(bits, 1, 0);
    }
}

/*
 * The format wants two codes, and a selector for each group of symbols. A selector is one
 * bit and spare ones are allowed, so they pad the block to a whole number of bytes.
 */
static void put_codes(struct bits *bits, const struct block *block)
{
    uint8_t scratch[BZIP2_MOST_SYMBOLS * 4];
    struct bits trial = {.next = scratch};
    put_lengths(&trial, block);
    size_t selectors = (block->symbol_count + BZIP2_GROUP_SIZE - 1) / BZIP2_GROUP_SIZE;
    size_t total = bits->count + 3 + 15 + selectors + 2 * trial.count;
    for (size_t i = 0; i < block->alphabet; i++)
        total += block->frequencies[i] * block->lengths[i];
    selectors += -total % 8;

    put(bits, 3, 2);
    put(bits, 15, selectors);
    while (selectors--)
        put(bits, 1, 0);
    put_lengths(bits, block);
    put_lengths(bits, block);
}

size_t bzip2_block(const uint8_t *input, size_t size, uint8_t *output, uint32_t *checksum)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return 0;
    count_runs(block, input, size);
    sort_rotations(block);
    move_to_front(block);
    choose_codes(block);

    uint32_t crc = bzip2_checksum(input, size);
    *checksum = bzip2_add_checksum(*checksum, crc);
    struct bits bits = {.next = output};
    put(&bits, 48, 0x314159265359);
    put(&bits, 32, crc);
    put(&bits, 1 + 24, block->origin); /* after a zero: the block is not randomised */
    put_used_bytes(&bits, block->used);
    put_codes(&bits, block);
    put_symbols(&bits, block);
    free(block);
    return bits.next - output;
}

void bzip2_end(uint8_t *output, uint32_t checksum)
{
    struct bits bits = {.next = output};
    put(&bits, 48, 0x177245385090);
    put(&bits, 32, checksum);
}
