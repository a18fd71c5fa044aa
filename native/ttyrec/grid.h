/* What the readers of ttyrec records share. */
#ifndef GRID_H
#define GRID_H

#include <string.h>

#include "nlectl.h"

enum { GRAY = 7, BRIGHT = 8, REVERSED = 16, BLANK = ' ' };
enum { ESCAPE = '\033', SHIFT_OUT = '\016', SHIFT_IN = '\017', TAB_STOP = 8 };

static inline size_t least(size_t one, size_t other) { return one < other ? one : other; }
static inline size_t most(size_t one, size_t other) { return one > other ? one : other; }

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
