/*
 * A bzip2 encoder for recordings, whose files must be whole at every moment. Each block
 * fills a whole number of bytes, so a stream grows by writing a block and a new ending
 * over its old ending.
 */
#ifndef BZIP2_H
#define BZIP2_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BZIP2_START "BZh1"

enum {
    BZIP2_MOST_INPUT = 24576,                     /* in one block */
    BZIP2_MOST_SORTED = BZIP2_MOST_INPUT / 4 * 5, /* once runs are counted; below 2^15 */
    BZIP2_MOST_OUTPUT = 2 * BZIP2_MOST_SORTED + 2048,
    BZIP2_END_SIZE = 10,
};
enum { BZIP2_SHORTEST_RUN = 4, BZIP2_MOST_SYMBOLS = 258, BZIP2_GROUP_SIZE = 50 };

static const uint64_t ONES = UINT64_MAX / UINT8_MAX;

static inline uint64_t eight_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The place of a word's first zero byte, or 8. */
static inline size_t first_zero(uint64_t word)
{
    uint64_t marks = (word - ONES) & ~word & ONES << 7;
    return marks ? __builtin_ctzll(marks) / 8 : 8;
}

/* Returns the block's size, or 0 if memory ran out. A stream's checksum starts at 0. */
size_t bzip2_block(const uint8_t *input, size_t size, uint8_t *output, uint32_t *checksum);
void bzip2_end(uint8_t *output, uint32_t checksum);

/* bzip2_shared.c */
uint32_t bzip2_checksum(const uint8_t *bytes, size_t size);
uint32_t bzip2_add_checksum(uint32_t of_stream, uint32_t of_block);
size_t bzip2_find_run(const uint8_t *bytes, size_t size); /* where the first begins, or `size` */

/* suffixes.c. The first two fields are its results. */
enum { MOST_VALLEYS = BZIP2_MOST_SORTED / 2 };
struct sort_space {
    uint16_t order[BZIP2_MOST_SORTED + 1];
    uint8_t last_column[BZIP2_MOST_SORTED]; /* the byte before each suffix but the whole text */
    uint32_t next[2 * MOST_VALLEYS];
    uint16_t table[1 << 15], work[5 * BZIP2_MOST_SORTED + 1024];
    uint64_t keys[2][MOST_VALLEYS];
    struct stretch {
        uint64_t head, tail; /* its first and last four symbols */
        const uint16_t *symbols;
        size_t size;
    } stretches[MOST_VALLEYS], *tied[MOST_VALLEYS];
};
void sort_suffixes(const uint8_t *text, size_t size, struct sort_space *space);

#endif
