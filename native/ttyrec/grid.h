/* A rectangle of cells. Each holds its colour in the top byte. */
#ifndef GRID_H
#define GRID_H

#include <string.h>

#include "nlectl.h"

enum { COLOR_SHIFT = 24, GRAY = 7, BRIGHT = 8, REVERSED = 16, BLANK = ' ' };
enum { ESCAPE = '\033', SHIFT_OUT = '\016', SHIFT_IN = '\017', TAB_STOP = 8 };

static inline size_t least(size_t one, size_t other) { return one < other ? one : other; }
static inline size_t most(size_t one, size_t other) { return one > other ? one : other; }

static inline void blank(uint32_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = BLANK;
}

/* These two move a span of cells by `count`, and blank the cells that come in. */
static inline void shift_back(uint32_t *cells, size_t size, size_t count)
{
    count = least(count, size);
    memmove(cells, cells + count, (size - count) * sizeof *cells);
    blank(cells + size - count, count);
}

static inline void shift_on(uint32_t *cells, size_t size, size_t count)
{
    count = least(count, size);
    memmove(cells + count, cells, (size - count) * sizeof *cells);
    blank(cells, count);
}

static inline int32_t read_int32(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* A key or a score of the wrong size is skipped, as an unknown channel is. */
static inline bool is_key(const nlectl_record *record)
{
    return record->channel == NLECTL_KEY && record->size >= 1;
}

static inline bool is_score(const nlectl_record *record)
{
    return record->channel == NLECTL_SCORE && record->size >= sizeof(int32_t);
}

#endif
