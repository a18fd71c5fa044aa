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

/* suffixes.c. `text` is overwritten, and `work` holds 8 * (size + 256) numbers. */
void sort_suffixes(uint16_t *text, size_t size, size_t alphabet, uint16_t *order, uint16_t *work);

#endif
