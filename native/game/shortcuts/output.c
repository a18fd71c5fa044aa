/* The tty port's cursor moves and messages, which it formats and sends a byte at a time. */
#include "game.h"
#include "hack.h"
#include "wintty.h"

void stock_cmov(int x, int y);
void stock_putsyms(const char *text);

/* Safe because only a recording keeps the sequence itself: the terminal just moves its cursor. */
void cmov(int x, int y)
{
    if (wanted(WANT_RECORDING) || x < 0 || y < 0) {
        stock_cmov(x, y);
        return;
    }
    if (wanted(WANT_TTY))
        move_cursor(y, x);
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
