/* Reads a terminal's output: text in UTF-8 or code page 437, controls and escape sequences. */
#include "emulator.h"

enum { LARGEST_PARAMETER = 9999, REPLACEMENT = 0xfffd, DELETE = 0x7f };
enum { CANCEL = 0x18, SUBSTITUTE = 0x1a };

static void give_up_on_utf8(nlectl_emulator *self)
{
    if (self->encoding == UTF8 && self->partial_size)
        draw_symbol(self, REPLACEMENT);
    for (size_t i = 0; self->encoding != UTF8 && i < self->partial_size; i++)
        draw_symbol(self, NLECTL_CODE_PAGE + self->partial[i]);
    self->partial_size = 0;
}

/*
 * Two of IBMgraphics' walls can spell a letter in UTF-8. So bytes count as code page 437
 * until they spell something that walls cannot.
 */
static void take_high_byte(nlectl_emulator *self, uint8_t byte)
{
    bool continues = byte < 0xc0 && self->partial_size;
    if (!continues)
        give_up_on_utf8(self);
    self->partial[self->partial_size++] = byte;
    uint8_t lead = self->partial[0];
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    bool is_wall = byte >= 0xb0 && byte != 0xb7;
    bool is_doubtful = self->encoding == UNKNOWN && continues && is_wall && size != 3;
    if (lead < 0xc2 || lead > 0xf4 || self->encoding == CODE_PAGE || is_doubtful) {
        give_up_on_utf8(self);
    } else if (self->partial_size == size) {
        uint32_t symbol = lead & 0x7f >> size;
        for (size_t i = 1; i < size; i++)
            symbol = symbol << 6 | (self->partial[i] & 0x3f);
        draw_symbol(self, symbol < NLECTL_CODE_PAGE ? symbol : REPLACEMENT);
        self->encoding = UTF8;
        self->partial_size = 0;
    }
}

static int nearest_color(unsigned red, unsigned green, unsigned blue)
{
    unsigned peak = most(red, most(green, blue)), half = peak / 2 + peak / 8;
    int hue = (red > half) | (green > half) << 1 | (blue > half) << 2;
    return peak < 48 ? 0 : hue == GRAY && peak < 144 ? BRIGHT : hue + BRIGHT * (peak > 220);
}

/* Reads the rest of "38;5;N" or "38;2;R;G;B", and leaves `place` at its end. */
static int extended_color(const nlectl_emulator *self, unsigned *place)
{
    const unsigned *rest = self->parameters + *place + 1;
    *place += *place < self->last_parameter && rest[0] == 2 ? 4 : 2;
    if (*place > self->last_parameter)
        return NO_COLOR;
    if (rest[0] == 2)
        return nearest_color(rest[1], rest[2], rest[3]);
    unsigned index = rest[1], cube = index - 16, gray = 8 + 10 * (index - 232);
    return index < 16    ? (int) index
           : index < 232 ? nearest_color(cube / 36 * 51, cube / 6 % 6 * 51, cube % 6 * 51)
                         : nearest_color(gray, gray, gray);
}

static void set_styles(nlectl_emulator *self)
{
    struct pen *pen = &self->pen;
    for (unsigned i = 0; i <= self->last_parameter; i++) {
        unsigned code = self->parameters[i];
        int *layer = code / 10 % 2 ? &pen->color : &pen->background;
        switch (code) {
        case 0: pen->color = pen->background = NO_COLOR, pen->bold = pen->reversed = false; break;
        case 1:
        case 22: pen->bold = code == 1; break;
        case 7:
        case 27: pen->reversed = code == 7; break;
        case NLECTL_PLAIN_FONT:
        case NLECTL_DEC_FONT:
        case NLECTL_IBM_FONT: self->font = code; break;
        case 30 ... 37:
        case 40 ... 47: *layer = code % 10; break;
        case 90 ... 97:
        case 100 ... 107: *layer = code % 10 + BRIGHT; break;
        case 38:
        case 48: *layer = extended_color(self, &i); break;
        case 39:
        case 49: *layer = NO_COLOR; break;
        }
    }
}

static void save_cursor(nlectl_emulator *self)
{
    self->saved.pen = self->pen;
    self->saved.row = self->view.row, self->saved.column = self->view.column;
}

static void restore_cursor(nlectl_emulator *self)
{
    self->pen = self->saved.pen;
    place_cursor(self, self->saved.row, self->saved.column);
}

static void set_modes(nlectl_emulator *self, bool on)
{
    for (unsigned i = 0; i <= self->last_parameter; i++) {
        switch (self->parameters[i]) {
        case 7: self->wraps = on; break;
        case 25: self->view.shows_cursor = on; break;
        case 1049: (on ? save_cursor : restore_cursor)(self); __attribute__((fallthrough));
        case 47:
        case 1047: erase_screen(self); break;
        }
    }
}

/* After a full row, the cursor of a terminal that was wider is one further on. */
static size_t true_column(const nlectl_emulator *self)
{
    return self->view.column + (self->wrap_is_due && self->widens);
}

static void jump_to(nlectl_emulator *self, size_t row, size_t column)
{
    grow_to(self, row + 1, column + 1);
    place_cursor(self, row, column);
}

static void edit(nlectl_emulator *self, uint8_t command, size_t kind, size_t count)
{
    nlectl_view *view = &self->view;
    size_t before = view->row * view->columns + view->column, rest = view->columns - view->column;
    uint32_t *here = view->cells + before;
    switch (command) {
    case 'J':
        if (kind == 2 || (kind == 0 && !before))
            erase_screen(self);
        else if (kind == 1)
            blank(view->cells, before + 1);
        else if (kind == 0)
            blank(here, view->rows * view->columns - before);
        break;
    case 'K':
        if (kind != 0)
            blank(here - view->column, view->column + 1);
        if (kind != 1 && !(self->wrap_is_due && kind == 0)) /* a wider screen keeps that cell */
            blank(here, rest);
        break;
    case 'X': blank(here, least(count, rest)); break;
    case '@': shift_on(here, rest, count); break;
    case 'P': shift_back(here, rest, count); break;
    case 'L':
    case 'M': scroll_rows(self, view->row, count, command == 'M'); break;
    case 'S':
    case 'T': scroll_rows(self, self->top, count, command == 'S'); break;
    case 'b':
        for (count = least(count, NLECTL_MAX_COLUMNS); count && self->last_symbol; count--)
            draw_symbol(self, self->last_symbol);
        break;
    }
}

static void run_sequence(nlectl_emulator *self, uint8_t command)
{
    const unsigned *parameters = self->parameters;
    size_t row = self->view.row, column = self->view.column, count = most(parameters[0], 1);
    size_t past_text = true_column(self);
    void (*advance)(nlectl_emulator *, size_t, size_t) = self->widens ? jump_to : place_cursor;
    switch (command) {
    case 'A': place_cursor(self, row - least(count, row), column); break;
    case 'F': place_cursor(self, row - least(count, row), 0); break;
    case 'B': advance(self, row + count, column); break;
    case 'E': advance(self, row + count, 0); break;
    case 'C': advance(self, row, past_text + count); break;
    case 'D': place_cursor(self, row, past_text - least(count, past_text)); break;
    case 'G':
    case '`': jump_to(self, row, count - 1); break;
    case 'd': jump_to(self, count - 1, column); break;
    case 'H':
    case 'f': jump_to(self, count - 1, most(parameters[1], 1) - 1); break;
    case 'm': set_styles(self); break;
    case 's': save_cursor(self); break;
    case 'u': restore_cursor(self); break;
    case 'r':
        grow_to(self, parameters[1], 0);
        self->top = count - 1;
        self->bottom = parameters[1] > count ? parameters[1] - 1 : NLECTL_MAX_ROWS;
        place_cursor(self, 0, 0);
        break;
    case 't':
        if (parameters[0] == 8)
            grow_to(self, parameters[1], parameters[2]);
        break;
    default: edit(self, command, parameters[0], count);
    }
}

static void take_in_sequence(nlectl_emulator *self, uint8_t byte)
{
    unsigned *parameter = &self->parameters[self->last_parameter];
    if (byte >= '0' && byte <= '9')
        *parameter = least(*parameter * 10 + byte - '0', LARGEST_PARAMETER);
    else if (byte == ';')
        self->last_parameter += self->last_parameter < MOST_PARAMETERS - 1;
    else if (byte < '@')
        self->marker = byte;
    else if (!self->marker)
        run_sequence(self, byte);
    else if (self->marker == '?' && (byte == 'h' || byte == 'l'))
        set_modes(self, byte == 'h');
    if (byte >= '@')
        self->mode = TEXT;
}

static void take_after_escape(nlectl_emulator *self, uint8_t byte)
{
    self->mode = TEXT;
    switch (byte) {
    case '[':
        self->mode = IN_SEQUENCE;
        memset(self->parameters, 0, sizeof self->parameters);
        self->last_parameter = self->marker = 0;
        break;
    case ']':
    case 'P':
    case 'X':
    case '^':
    case '_': self->mode = IN_STRING; break;
    case ' ' ... '/': self->mode = AFTER_INTRODUCER, self->marker = byte; break;
    case '7': save_cursor(self); break;
    case '8': restore_cursor(self); break;
    case 'c': reset_emulator(self); break;
    case 'E': self->view.column = 0; __attribute__((fallthrough));
    case 'D': line_feed(self); break;
    case 'M':
        if (self->view.row == self->top)
            scroll_rows(self, self->top, 1, false);
        else
            place_cursor(self, most(self->view.row, 1) - 1, self->view.column);
        break;
    }
}

static void take_after_introducer(nlectl_emulator *self, uint8_t byte)
{
    self->mode = TEXT;
    if (self->marker == '(')
        self->pen.graphics = byte == '0';
    else if (self->marker == '%')
        self->encoding = byte == 'G' ? UTF8 : CODE_PAGE;
}

static void take_control(nlectl_emulator *self, uint8_t byte)
{
    size_t row = self->view.row, column = self->view.column;
    switch (byte) {
    case ESCAPE: self->mode = AFTER_ESCAPE; break;
    case CANCEL:
    case SUBSTITUTE: self->mode = TEXT; break;
    case '\b': place_cursor(self, row, most(true_column(self), 1) - 1); break;
    case '\t': place_cursor(self, row, (column / TAB_STOP + 1) * TAB_STOP); break;
    case '\n':
    case '\v':
    case '\f':
        place_cursor(self, row, self->is_direct ? 0 : column);
        line_feed(self);
        break;
    case '\r': place_cursor(self, row, 0); break;
    case SHIFT_OUT:
    case SHIFT_IN: self->pen.shifted = byte == SHIFT_OUT; break;
    }
}

static void take(nlectl_emulator *self, uint8_t byte)
{
    if (self->partial_size && byte <= DELETE)
        give_up_on_utf8(self);
    bool ends_a_string = byte == '\a' || byte == '\n'; /* or a title with no end would hide all */
    if (self->mode == IN_STRING)
        self->mode = byte == ESCAPE ? AFTER_ESCAPE : ends_a_string ? TEXT : IN_STRING;
    else if (self->font == NLECTL_IBM_FONT && byte < ' ' && !strchr("\a\b\t\n\r\033", byte))
        draw_symbol(self, NLECTL_CODE_PAGE + byte);
    else if (byte < ' ' || byte == DELETE)
        take_control(self, byte);
    else if (self->mode == AFTER_ESCAPE)
        take_after_escape(self, byte);
    else if (self->mode == AFTER_INTRODUCER)
        take_after_introducer(self, byte);
    else if (self->mode == IN_SEQUENCE)
        take_in_sequence(self, byte);
    else if (self->font == NLECTL_DEC_FONT && byte >= 0x80 + '_')
        draw_symbol(self, NLECTL_DEC_GRAPHICS + byte - 0x80);
    else if (byte > DELETE)
        take_high_byte(self, byte);
    else /* NetHack shifts out for DECgraphics without always naming that set first */
        draw_symbol(self, byte
                              + (byte >= '_' && (self->pen.shifted || self->pen.graphics)
                                     ? NLECTL_DEC_GRAPHICS
                                     : 0));
}

void take_output(nlectl_emulator *self, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        take(self, bytes[i]);
    /* Only a box or a block of UTF-8 is worth waiting for: no symbol of NetHack's starts so. */
    if (self->encoding != UTF8 && self->partial[0] != 0xe2)
        give_up_on_utf8(self);
}
