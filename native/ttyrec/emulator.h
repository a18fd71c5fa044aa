/* What the emulator's two halves share: sequences.c reads bytes, and emulator.c draws. */
#ifndef EMULATOR_H
#define EMULATOR_H

#include "grid.h"

enum { MOST_PARAMETERS = 16, NO_COLOR = -1 };
enum { COLOR_SHIFT = 24 }; /* a cell holds its colour in its top byte */

struct pen {
    int color, background;
    bool bold, reversed, shifted, graphics;
};

struct nlectl_emulator {
    nlectl_view view;
    bool widens; /* text that passes the right edge shows that the terminal was wider */
    bool is_direct, wraps, wrap_is_due;
    size_t top, bottom; /* the rows that scroll; `bottom` may be past the last */
    struct pen pen;
    struct {
        struct pen pen;
        size_t row, column;
    } saved;
    nlectl_font font;
    uint32_t last_symbol;
    int pressed;

    enum { TEXT, AFTER_ESCAPE, AFTER_INTRODUCER, IN_SEQUENCE, IN_STRING } mode;
    uint8_t marker;
    unsigned parameters[MOST_PARAMETERS], last_parameter;
    enum { UNKNOWN, UTF8, CODE_PAGE } encoding;
    uint8_t partial[4], partial_size;
};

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

void reset_emulator(nlectl_emulator *self);
void grow_to(nlectl_emulator *self, size_t rows, size_t columns);
void place_cursor(nlectl_emulator *self, size_t row, size_t column);
void scroll_rows(nlectl_emulator *self, size_t top, size_t count, bool upwards);
void line_feed(nlectl_emulator *self);
void erase_screen(nlectl_emulator *self);
void draw_symbol(nlectl_emulator *self, uint32_t symbol);

void take_output(nlectl_emulator *self, const uint8_t *bytes, size_t size);

#endif
