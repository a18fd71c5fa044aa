/* Fast paths for cursor moves, messages and menus, which the tty port sends a byte at a time. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

void stock_cmov(int x, int y);
void stock_putsyms(const char *text);

static void record_number(int number)
{
    if (number >= 10)
        record_byte('0' + number / 10);
    record_byte('0' + number % 10);
}

/* Safe because a recording gets the same escape sequence, whose only effect is the cursor move. */
void cmov(int x, int y)
{
    if (x < 0 || x >= TERMINAL_COLUMNS || y < 0 || y >= TERMINAL_ROWS) {
        stock_cmov(x, y);
        return;
    }
    if (wanted(WANT_TTY))
        move_cursor(y, x);
    if (wanted(WANT_RECORDING)) {
        record_byte('\033'), record_byte('[');
        record_number(y + 1), record_byte(';');
        record_number(x + 1), record_byte('H');
    }
    ttyDisplay->curx = x;
    ttyDisplay->cury = y;
}

/* Safe because text that fits its line, with no backspace or line feed, only moves the column. */
void putsyms(const char *text)
{
    size_t length = strlen(text);
    if (!length || ttyDisplay->curx < 0 || ttyDisplay->curx + length >= (size_t) CO
        || !wins[WIN_MESSAGE] || memchr(text, '\b', length) || memchr(text, '\n', length)) {
        stock_putsyms(text);
        return;
    }
    nle_xputs(text);
    wins[WIN_MESSAGE]->curx = ttyDisplay->curx += length;
}

/* The part of a window's line to draw. Safe because an unobserved line only moves the column. */
char *text_to_draw(char *text)
{
    if (wanted(WANT_TERMINAL) || !*text)
        return text;
    int length = strlen(text), column = ttyDisplay->curx;
    ttyDisplay->curx = max(column + 1, min(column + length, ttyDisplay->cols));
    return text + length;
}
