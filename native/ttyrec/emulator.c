/* A terminal like xterm. A ttyrec does not say how large its screen was, so this one grows. */
#include "emulator.h"

#include <stdlib.h>

void reset_emulator(nlectl_emulator *self)
{
    self->pen = self->saved.pen = (struct pen) {.color = NO_COLOR, .background = NO_COLOR};
    self->top = 0, self->bottom = NLECTL_MAX_ROWS;
    self->wraps = self->view.shows_cursor = true;
    place_cursor(self, 0, 0);
    erase_screen(self);
}

nlectl_emulator *nlectl_create_emulator(size_t rows, size_t columns, bool widens, bool is_direct)
{
    nlectl_emulator *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    grow_to(self, rows, columns);
    if (!self->view.cells)
        return free(self), NULL;
    self->widens = widens;
    self->is_direct = is_direct;
    self->encoding = is_direct ? CODE_PAGE : UNKNOWN;
    self->view.frame = self->view.key = self->pressed = -1;
    reset_emulator(self);
    self->view.cleared_frame = 0;
    return self;
}

nlectl_emulator *nlectl_copy_emulator(const nlectl_emulator *self)
{
    size_t size = self->view.rows * self->view.columns * sizeof *self->view.cells;
    nlectl_emulator *copy = malloc(sizeof *copy);
    uint32_t *cells = malloc(size);
    if (!copy || !cells)
        return free(copy), free(cells), NULL;
    *copy = *self;
    copy->view.cells = memcpy(cells, self->view.cells, size);
    return copy;
}

void nlectl_destroy_emulator(nlectl_emulator *self)
{
    free(self->view.cells);
    free(self);
}

const nlectl_view *nlectl_emulator_view(const nlectl_emulator *self) { return &self->view; }

/* A place past the limits asks for the edge, as 999;999 does, rather than for more room. */
void grow_to(nlectl_emulator *self, size_t rows, size_t columns)
{
    nlectl_view *view = &self->view;
    rows = rows <= NLECTL_MAX_ROWS ? most(rows, view->rows) : view->rows;
    columns = columns <= NLECTL_MAX_COLUMNS ? most(columns, view->columns) : view->columns;
    if (!rows || !columns || (rows == view->rows && columns == view->columns))
        return;
    uint32_t *cells = malloc(rows * columns * sizeof *cells);
    if (!cells)
        return;
    blank(cells, rows * columns);
    for (size_t row = 0; row < view->rows; row++)
        memcpy(cells + row * columns, view->cells + row * view->columns,
               view->columns * sizeof *cells);
    free(view->cells);
    view->cells = cells, view->rows = rows, view->columns = columns;
}

void place_cursor(nlectl_emulator *self, size_t row, size_t column)
{
    self->view.row = least(row, self->view.rows - 1);
    self->view.column = least(column, self->view.columns - 1);
    self->wrap_is_due = false;
}

void scroll_rows(nlectl_emulator *self, size_t top, size_t count, bool upwards)
{
    nlectl_view *view = &self->view;
    size_t end = least(self->bottom + 1, view->rows);
    if (top >= self->top && top < end)
        (upwards ? shift_back : shift_on)(view->cells + top * view->columns,
                                          (end - top) * view->columns, count * view->columns);
}

void line_feed(nlectl_emulator *self)
{
    nlectl_view *view = &self->view;
    bool scrolls = view->row == least(self->bottom, view->rows - 1);
    if (scrolls)
        scroll_rows(self, self->top, 1, true);
    place_cursor(self, view->row + !scrolls, view->column);
}

void erase_screen(nlectl_emulator *self)
{
    blank(self->view.cells, self->view.rows * self->view.columns);
    self->view.cleared_frame = self->view.frame;
}

/* A cell has one colour, so a background is shown as reverse video in that colour. */
static uint32_t color_of(const struct pen *pen, uint32_t symbol)
{
    if (pen->background > 0 && !pen->reversed)
        return pen->background + REVERSED;
    if (symbol == ' ' && !pen->reversed)
        return 0;
    return ((pen->color == NO_COLOR ? GRAY : pen->color) | BRIGHT * pen->bold)
           + REVERSED * pen->reversed;
}

void draw_symbol(nlectl_emulator *self, uint32_t symbol)
{
    nlectl_view *view = &self->view;
    if (self->wrap_is_due) {
        size_t next = view->column + 1;
        if (self->widens)
            grow_to(self, 0, next + 1);
        if (next == view->columns && self->wraps) {
            line_feed(self);
            next = 0;
        }
        place_cursor(self, view->row, next);
    }
    view->cells[view->row * view->columns + view->column] =
        color_of(&self->pen, symbol) << COLOR_SHIFT | symbol;
    self->last_symbol = symbol;
    self->wrap_is_due = view->column == view->columns - 1;
    view->column += !self->wrap_is_due;
}

size_t nlectl_emulate(nlectl_emulator *self, const uint8_t *bytes, const nlectl_record *records,
                      size_t count, int64_t last_frame, bool stop_at_clear)
{
    nlectl_view *view = &self->view;
    for (size_t i = 0; i < count; i++) {
        const nlectl_record *record = &records[i];
        if (is_key(record))
            self->pressed = bytes[record->start];
        if (is_score(record))
            view->score = read_int32(bytes + record->start), view->has_score = true;
        if (record->channel != NLECTL_OUTPUT)
            continue;
        view->next_follows_key = self->pressed >= 0;
        if (view->frame >= last_frame || (stop_at_clear && view->cleared_frame == view->frame))
            return i;
        view->frame++;
        view->time = record->time;
        view->key = self->pressed >= 0 ? self->pressed : view->key;
        self->pressed = -1;
        take_output(self, bytes + record->start, record->size);
    }
    return count;
}
