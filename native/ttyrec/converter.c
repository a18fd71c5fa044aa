/*
 * Turns records into the arrays of nle's data sets. Its terminal differs from a real one
 * in many corners, and this one follows it in each. emulator.c is the one for people.
 */
#include <stdlib.h>

#include "grid.h"

enum { MOST_PARAMETERS = 8, NO_COLOR = -1 };

/* Each has a byte for each cell. A source is the byte that drew the cell. */
enum plane { SYMBOLS, COLORS, SOURCES, PLANE_COUNT };

struct pen {
    size_t row, column;
    int color;
    bool bold, reversed, graphics;
};

struct nlectl_converter {
    size_t rows, columns, shown_columns;
    bool has_keys, graphics_by_default, ignoring;
    int32_t score;
    struct pen pen, saved;
    enum { TEXT, AFTER_ESCAPE, IN_SEQUENCE, CHOOSING_SYMBOLS } mode;
    size_t parameters[MOST_PARAMETERS], parameter_count, number;
    bool tab_stops[NLECTL_MAX_COLUMNS + 2];
    uint8_t planes[];
};

/* NetHack's DECgraphics and IBMgraphics become its plain symbols. */
static const char plain_of_dec[256] = {
    ['j' ... 'o'] = '-', ['q'] = '-', ['s'] = '-', ['v'] = '-', ['w'] = '-',
    ['a'] = '|',         ['t'] = '|', ['u'] = '|', ['x'] = '|', ['g'] = '#',
    ['{'] = '#',         ['~'] = '.', ['y'] = '<', ['z'] = '>', ['`'] = '}',
};
static const char plain_of_ibm[256] = {
    [0xbf ... 0xc2] = '-', [0xc4] = '-', [0xc5] = '-', [0xd9] = '-', [0xda] = '-', [0xb3] = '|',
    [0xb4] = '|',          [0xc3] = '|', [0xfe] = '|', [0xb0] = '#', [0xb1] = '#', [0xf0] = '#',
    [0xf1] = '#',          [0xf4] = '{', [0xf7] = '}', [0xfa] = '.',
};

static uint8_t *plane_of(nlectl_converter *self, enum plane plane)
{
    return self->planes + plane * self->rows * self->columns;
}

/* A cell goes by its number, row after row. */
static void erase(nlectl_converter *self, size_t cell, size_t count)
{
    memset(plane_of(self, SYMBOLS) + cell, BLANK, count);
    memset(plane_of(self, COLORS) + cell, 0, count);
    memset(plane_of(self, SOURCES) + cell, 0, count);
}

static void move(nlectl_converter *self, size_t to, size_t from, size_t count)
{
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++)
        memmove(plane_of(self, plane) + to, plane_of(self, plane) + from, count);
}

/* Moves a span of cells by `count`, and erases the cells that come in. */
static void shift(nlectl_converter *self, size_t cell, size_t size, size_t count, bool is_back)
{
    count = least(count, size);
    move(self, is_back ? cell : cell + count, is_back ? cell + count : cell, size - count);
    erase(self, is_back ? cell + size - count : cell, count);
}

static void plain_pen(nlectl_converter *self)
{
    self->pen = (struct pen) {.row = self->pen.row,
                              .column = self->pen.column,
                              .color = NO_COLOR,
                              .graphics = self->graphics_by_default};
}

static void reset(nlectl_converter *self)
{
    self->pen.row = self->pen.column = 0;
    plain_pen(self);
    self->saved = self->pen;
    erase(self, 0, self->rows * self->columns);
}

nlectl_converter *nlectl_create_converter(size_t rows, size_t columns, bool has_keys)
{
    if (rows < 2 || rows > NLECTL_MAX_ROWS || columns < 2 || columns > NLECTL_MAX_COLUMNS)
        return NULL;
    /* Without keys, lines do not wrap: what is too long piles up in a hidden column. */
    size_t width = columns + !has_keys;
    nlectl_converter *self = calloc(1, sizeof *self + rows * width * PLANE_COUNT);
    if (!self)
        return NULL;
    self->rows = rows, self->columns = width, self->shown_columns = columns;
    self->has_keys = has_keys;
    for (size_t column = 0; column < width; column++)
        self->tab_stops[column] = column % TAB_STOP == 0 || column == width - 1;
    reset(self);
    return self;
}

void nlectl_destroy_converter(nlectl_converter *self) { free(self); }

/* One row always survives a scroll. */
static void scroll(nlectl_converter *self, size_t top, size_t count, bool is_up)
{
    size_t rows = self->rows - top, width = self->columns;
    shift(self, top * width, rows * width, least(count, rows - 1) * width, is_up);
}

static void line_feed(nlectl_converter *self)
{
    if (self->pen.row < self->rows - 1)
        self->pen.row++;
    else
        scroll(self, 0, 1, true);
}

/* Draws the first byte, and those after it up to a control or the line's end. Returns how many. */
static size_t draw_text(nlectl_converter *self, const uint8_t *text, size_t size)
{
    const struct pen pen = self->pen;
    size_t cell = pen.row * self->columns + pen.column, count = 0;
    size_t room = least(size, self->columns - pen.column);
    uint8_t *symbols = plane_of(self, SYMBOLS) + cell, *colors = plane_of(self, COLORS) + cell;
    uint8_t *sources = plane_of(self, SOURCES) + cell;
    uint8_t color = pen.color != NO_COLOR ? pen.color + BRIGHT * pen.bold : 0;
    uint8_t of_space = color + REVERSED * pen.reversed;
    uint8_t of_others = of_space + (pen.color == NO_COLOR ? GRAY : 0);
    do {
        uint8_t byte = sources[count] = text[count];
        uint8_t plain = pen.graphics && plain_of_dec[byte] ? plain_of_dec[byte]
                        : byte > 0x7f                      ? plain_of_ibm[byte]
                                                           : 0;
        symbols[count] = plain ? plain : byte;
        colors[count] = byte == ' ' ? of_space : of_others;
    } while (++count < room && text[count] >= ' ');
    self->pen.column = least(pen.column + count, self->columns - 1);
    if (pen.column + count == self->columns && self->has_keys) {
        self->pen.column = 0;
        line_feed(self);
    }
    return count;
}

static void draw(nlectl_converter *self, uint8_t byte) { draw_text(self, &byte, 1); }

static void repeat(nlectl_converter *self, size_t count)
{
    uint8_t byte = plane_of(self, SOURCES)[self->pen.row * self->columns + self->pen.column - 1];
    size_t enough = 2 * self->rows * self->columns;
    if (count > enough) /* the screen is full by then, and only the cursor's column differs */
        count = enough + count % self->columns;
    while (count--)
        draw(self, byte ? byte : ' ');
}

static void next_tab_stop(nlectl_converter *self)
{
    while (++self->pen.column < self->columns - 1 && !self->tab_stops[self->pen.column])
        continue;
}

/* The first parameter decides whether each of them turns its style on or off. */
static void set_styles(nlectl_converter *self)
{
    for (size_t i = 0; i < self->parameter_count; i++) {
        size_t code = self->parameters[i];
        if (code == 0)
            plain_pen(self);
        else if (code == 1 || code == 22)
            self->pen.bold = self->parameters[0] < 20;
        else if (code == 7 || code == 27)
            self->pen.reversed = self->parameters[0] < 20;
        else if (code >= 30 && code <= 39 && code != 38)
            self->pen.color = code == 39 ? NO_COLOR : (int) code - 30;
    }
}

static void edit(nlectl_converter *self, uint8_t command, size_t kind, size_t count)
{
    size_t row = self->pen.row, column = self->pen.column, width = self->columns;
    size_t rest = width - column;
    size_t line = row * width, here = line + column;
    switch (command) {
    case 'J':
        if (kind == 0)
            erase(self, here, (self->rows - row) * width - column);
        if (kind == 1)
            erase(self, line, column);
        if (kind == 1 || kind == 2)
            erase(self, 0, (kind == 1 && row ? row - 1 : self->rows) * width);
        break;
    case 'K':
        if (kind <= 2)
            erase(self, kind ? line : here,
                  (size_t[]) {rest, least(column + 1, width - 1), width}[kind]);
        break;
    case '@':
        count = least(count, rest - 1);
        move(self, here + count, here, rest - 1 - count);
        __attribute__((fallthrough));
    case 'X': /* the count is taken for a column */
        erase(self, here, most(least(count, width), column) - column);
        break;
    case 'P': shift(self, here, rest, count, true); break;
    case 'L': scroll(self, row, count, false); break;
    case 'M': scroll(self, row, count, true); break;
    case 'S': scroll(self, 0, count, true); break;
    case 'T': scroll(self, 0, count, false); break;
    }
}

/* Moving up past the top wraps around, and lands on the last row. */
static void run_sequence(nlectl_converter *self, uint8_t command)
{
    struct pen *pen = &self->pen;
    size_t first = self->parameters[0], count = most(first, 1);
    switch (command) {
    case 'F': pen->column = 0; __attribute__((fallthrough));
    case 'A': pen->row -= count; break;
    case 'E': pen->column = 0; __attribute__((fallthrough));
    case 'B': pen->row += count; break;
    case 'C': pen->column += count; break;
    case 'D': pen->column -= count <= pen->column ? count : 0; break;
    case 'G': pen->column = count - 1; break;
    case 'H':
    case 'f': pen->column = most(self->parameters[1], 1) - 1; __attribute__((fallthrough));
    case 'd': pen->row = count - 1; break;
    case 'I': next_tab_stop(self); break;
    case 'Z':
        while (pen->column && !self->tab_stops[--pen->column])
            continue;
        break;
    case 'b':
        if (pen->column)
            repeat(self, count);
        break;
    case 'g':
        if (first == 3)
            memset(self->tab_stops, 0, sizeof self->tab_stops);
        break;
    case 'm': set_styles(self); break;
    case 's': self->saved = *pen; break;
    case 'u': *pen = self->saved; break;
    default: edit(self, command, first, count);
    }
}

static void end_parameter(nlectl_converter *self)
{
    if (self->parameter_count < MOST_PARAMETERS)
        self->parameters[self->parameter_count++] = self->number;
    self->number = 0;
}

/* These three return whether the sequence goes on. */
static bool take_control(nlectl_converter *self, uint8_t byte)
{
    switch (byte) {
    case '\0':
    case '\a': break;
    case '\b': self->pen.column -= self->pen.column > 0; break;
    case '\t': next_tab_stop(self); break;
    case '\n': line_feed(self); break;
    case '\r': self->pen.column = 0; break;
    case SHIFT_OUT:
    case SHIFT_IN: self->pen.graphics = byte == SHIFT_OUT; break;
    case ESCAPE: self->mode = AFTER_ESCAPE; return true;
    default: draw(self, byte);
    }
    return false;
}

static bool take_after_escape(nlectl_converter *self, uint8_t byte)
{
    switch (byte) {
    case '(': self->mode = CHOOSING_SYMBOLS; return true;
    case ')':
    case '*':
    case '+': self->ignoring = true; __attribute__((fallthrough));
    case '[': self->mode = IN_SEQUENCE; return true;
    }
    switch (self->ignoring ? 0 : byte) {
    case 'H': self->tab_stops[self->pen.column] = true; break;
    case '7': self->saved = self->pen; break;
    case '8': self->pen = self->saved; break;
    case 'c': reset(self); break;
    }
    return false;
}

static bool take_in_sequence(nlectl_converter *self, uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        self->number = self->number * 10 + byte - '0';
    else if (byte != '?')
        end_parameter(self);
    if ((byte >= '0' && byte <= '9') || byte == '?' || byte == ';')
        return true;
    if (!self->ignoring)
        run_sequence(self, byte);
    return false;
}

static void take(nlectl_converter *self, uint8_t byte)
{
    bool goes_on = false;
    if (self->mode == TEXT) {
        goes_on = take_control(self, byte);
    } else if (byte == ESCAPE || byte == '\0') { /* a new sequence keeps the old parameters */
        self->mode = AFTER_ESCAPE;
        goes_on = true;
    } else if (self->mode == AFTER_ESCAPE) {
        goes_on = take_after_escape(self, byte);
    } else if (self->mode == IN_SEQUENCE) {
        goes_on = take_in_sequence(self, byte);
    } else if (byte != '0' && byte != 'B') {
        draw(self, byte);
    } else if (!self->ignoring) {
        self->pen.graphics = self->graphics_by_default = byte == '0';
    }
    if (goes_on)
        return;
    if (self->pen.row >= self->rows)
        self->pen.row = self->rows - 1;
    if (self->pen.column >= self->columns)
        self->pen.column = self->columns - 1;
    memset(self->parameters, 0, sizeof self->parameters);
    self->parameter_count = self->number = self->ignoring = 0;
    self->mode = TEXT;
}

static void take_output(nlectl_converter *self, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size;) {
        if (self->mode == TEXT && bytes[i] >= ' ')
            i += draw_text(self, bytes + i, size - i);
        else
            take(self, bytes[i++]);
    }
}

static void copy_plane(nlectl_converter *self, void *frames, size_t frame, enum plane plane)
{
    if (!frames)
        return;
    size_t rows = self->rows, width = self->shown_columns;
    uint8_t *to = (uint8_t *) frames + frame * rows * width, *from = plane_of(self, plane);
    if (width == self->columns)
        memcpy(to, from, rows * width);
    else
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * width, from + row * self->columns, width);
}

static void write_frame(nlectl_converter *self, nlectl_frames *frames, int64_t time, uint8_t key)
{
    size_t frame = frames->count++;
    copy_plane(self, frames->tty_chars, frame, SYMBOLS);
    copy_plane(self, frames->tty_colors, frame, COLORS);
    if (frames->tty_cursor) {
        frames->tty_cursor[2 * frame] = self->pen.row;
        frames->tty_cursor[2 * frame + 1] = self->pen.column;
    }
    if (frames->timestamps)
        frames->timestamps[frame] = time;
    if (frames->keypresses)
        frames->keypresses[frame] = key;
    if (frames->scores)
        frames->scores[frame] = self->score;
}

size_t nlectl_convert(nlectl_converter *self, const uint8_t *bytes, const nlectl_record *records,
                      size_t count, nlectl_frames *frames)
{
    size_t taken = 0;
    for (; taken < count && frames->count < frames->capacity; taken++) {
        const nlectl_record *record = &records[taken];
        const uint8_t *data = bytes + record->start;
        if (record->channel == NLECTL_OUTPUT)
            take_output(self, data, record->size);
        if (is_score(record))
            self->score = read_int32(data);
        if (is_key(record) || !self->has_keys)
            write_frame(self, frames, record->time, self->has_keys ? data[0] : 0);
    }
    return taken;
}
