/*
 * Emulates the 80x24 terminal that the tty port draws on. It handles the sequences that the port
 * sends, and treats the screen's edges as nle's terminal does.
 */
#include "game.h"
#include "hack.h"
#include "wintty.h"

enum { LAST_ROW = TERMINAL_ROWS - 1, LAST_COLUMN = TERMINAL_COLUMNS - 1 };
enum { MAX_PARAMETERS = 8, DEFAULT_COLOR = -1, REVERSED = 16, ESCAPE = '\033', TAB_STOP = 8 };

static struct {
    unsigned row, column;
    int color;
    bool bold, reversed, underlined;
    enum { TEXT, AFTER_ESCAPE, IN_SEQUENCE } mode;
    unsigned parameters[MAX_PARAMETERS], last_parameter;
} terminal;

static bool is_for_people(void) { return wanted(WANT_LINE_STARTS); }

static void erase(unsigned row, unsigned column, unsigned count)
{
    unsigned first = row * TERMINAL_COLUMNS + column;
    memset((uint8_t *) game_frame()->tty_chars + first, ' ', count);
    memset((int8_t *) game_frame()->tty_colors + first, CLR_BLACK, count);
    unsigned end_row = (first + count + LAST_COLUMN) / TERMINAL_COLUMNS;
    game_frame()->changed_rows[TERMINAL] |= (1u << end_row) - (1u << row);
}

void start_terminal(void)
{
    CO = TERMINAL_COLUMNS;
    LI = TERMINAL_ROWS;
    terminal.color = DEFAULT_COLOR;
    if (wanted(WANT_TTY))
        erase(0, 0, TERMINAL_ROWS * TERMINAL_COLUMNS);
}

static void line_feed(void)
{
    struct frame *frame = game_frame();
    if (terminal.row < LAST_ROW) {
        terminal.row++;
        return;
    }
    memmove(frame->tty_chars, frame->tty_chars + 1, LAST_ROW * TERMINAL_COLUMNS);
    memmove(frame->tty_colors, frame->tty_colors + 1, LAST_ROW * TERMINAL_COLUMNS);
    erase(LAST_ROW, 0, TERMINAL_COLUMNS);
    frame->changed_rows[TERMINAL] = (1u << TERMINAL_ROWS) - 1;
}

static void draw(uint8_t c)
{
    int color = terminal.color != DEFAULT_COLOR ? terminal.color | (terminal.bold ? BRIGHT : 0)
                : c == ' '                      ? CLR_BLACK
                                                : CLR_GRAY;
    color += NLECTL_UNDERLINED * terminal.underlined;
    game_frame()->tty_chars[terminal.row][terminal.column] = c;
    game_frame()->tty_colors[terminal.row][terminal.column] = color + REVERSED * terminal.reversed;
    game_frame()->changed_rows[TERMINAL] |= 1u << terminal.row;
    if (terminal.column++ == LAST_COLUMN) {
        terminal.column = 0;
        line_feed();
    }
}

static void set_style(unsigned code)
{
    if (code == 0) {
        terminal.color = DEFAULT_COLOR;
        terminal.bold = terminal.reversed = terminal.underlined = false;
    } else if (code == 1) {
        terminal.bold = true;
        if (terminal.color == DEFAULT_COLOR && is_for_people())
            terminal.color = CLR_GRAY;
    } else if (code == 4) {
        terminal.underlined = is_for_people();
    } else if (code == 7) {
        terminal.reversed = true;
    } else if (code >= 30 && code <= 37) {
        terminal.color = code - 30;
    }
}

static void run_sequence(uint8_t command)
{
    unsigned *parameters = terminal.parameters, count = parameters[0] ? parameters[0] : 1;
    unsigned row = terminal.row, column = terminal.column;
    switch (command) {
    case 'A': row -= count; break; /* from the top row this wraps, and lands on the last */
    case 'B': row += count; break;
    case 'C': column += count; break;
    case 'D': column -= count <= column ? count : 0; break;
    case 'H': row = count - 1, column = parameters[1] ? parameters[1] - 1 : 0; break;
    case 'J':
        if (parameters[0] == 2)
            erase(0, 0, TERMINAL_ROWS * TERMINAL_COLUMNS);
        else
            erase(row, column, (TERMINAL_ROWS - row) * TERMINAL_COLUMNS - column);
        break;
    case 'K': erase(row, column, TERMINAL_COLUMNS - column); break;
    case 'm':
        /* A dark colour begins with a reset, which would undo the rest of a highlight. */
        for (unsigned i = is_for_people() && terminal.last_parameter && !parameters[0];
             i <= terminal.last_parameter; i++)
            set_style(parameters[i]);
        break;
    }
    terminal.row = min(row, LAST_ROW);
    terminal.column = min(column, LAST_COLUMN);
}

static void process_text_byte(uint8_t c)
{
    switch (c) {
    case '\0':
    case '\a': break;
    case '\016':
    case '\017': /* a scroll and gold, in the symbol set RogueEpyx */
        if (is_for_people())
            draw(c);
        break;
    case '\b': terminal.column -= terminal.column > 0; break;
    case '\t':
        terminal.column = min((terminal.column / TAB_STOP + 1) * TAB_STOP, LAST_COLUMN);
        break;
    case '\n':
        line_feed();
        terminal.column = is_for_people() ? 0 : terminal.column;
        break;
    case '\r': terminal.column = 0; break;
    default: draw(c);
    }
}

static void process_byte(uint8_t c)
{
    if (c == ESCAPE) {
        terminal.mode = AFTER_ESCAPE;
    } else if (terminal.mode == TEXT) {
        process_text_byte(c);
    } else if (terminal.mode == AFTER_ESCAPE) {
        terminal.mode = c == '[' ? IN_SEQUENCE : TEXT;
        memset(terminal.parameters, 0, sizeof terminal.parameters);
        terminal.last_parameter = 0;
    } else if (isdigit(c)) {
        unsigned *parameter = &terminal.parameters[terminal.last_parameter];
        *parameter = *parameter * 10 + c - '0';
    } else if (c == ';') {
        terminal.last_parameter += terminal.last_parameter < MAX_PARAMETERS - 1;
    } else if (c != '?') {
        run_sequence(c);
        terminal.mode = TEXT;
    }
    game_frame()->tty_cursor[0] = terminal.row;
    game_frame()->tty_cursor[1] = terminal.column;
}

void move_cursor(unsigned row, unsigned column)
{
    terminal.mode = TEXT;
    game_frame()->tty_cursor[0] = terminal.row = row;
    game_frame()->tty_cursor[1] = terminal.column = column;
}

/* The tty port's output, under the names that nle's copy of it uses. */

int nle_putchar(int c)
{
    if (wanted(WANT_TTY))
        process_byte(c);
    if (wanted(WANT_RECORDING))
        record_byte(c);
    return c;
}

int nle_xputs(const char *text)
{
    if (text && wanted(WANT_TTY))
        for (const char *next = text; *next; next++)
            process_byte(*next);
    if (text && wanted(WANT_RECORDING))
        record_text(text, strlen(text));
    return 0;
}

int nle_puts(const char *text) { return (void) text, 0; }
int nle_fflush(FILE *stream) { return (void) stream, 0; }
