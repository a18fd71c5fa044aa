/*
 * A view's terminal: the hero's, with the view's squares laid over it wherever it shows the map.
 *
 * Before the tty port writes a menu or a long message over the map, it erases the screen, or the
 * rest of the line. So the part of each row that still shows the map is its left end. On nle's
 * terminal a wrapped --More-- lands elsewhere, and is known by differing from the hero's map.
 */
#include "game.h"
#include "hack.h"
#include "wintty.h"

enum { FIRST_MAP_ROW = 1, REVERSED = 16 };

extern char *hilites[CLR_MAX];

static struct {
    uint8_t chars[MAP_ROWS][MAP_COLUMNS]; /* 0 lets the hero's terminal show through */
    int8_t colors[MAP_ROWS][MAP_COLUMNS];
    uint8_t map_widths[TERMINAL_ROWS];
    bool is_clearing_map, is_all_covered;
} *overlay;

static bool has_overlay(void) { return wanted(WANT_VIEWS) && wanted(WANT_TTY); }

void start_overlay(void)
{
    if (has_overlay())
        overlay = reserve(sizeof *overlay);
}

/* The port clears the screen next. */
void clear_overlay(void)
{
    if (!has_overlay())
        return;
    memset(overlay->chars, wanted(WANT_REVEALED) ? ' ' : 0, sizeof overlay->chars);
    memset(overlay->colors, CLR_BLACK, sizeof overlay->colors);
    overlay->is_clearing_map = true;
}

void stock_clear_screen(void);
void stock_cl_end(void);
void stock_docorner(int first_column, int end_row);

void clear_screen(void)
{
    if (has_overlay()) {
        overlay->is_all_covered = !overlay->is_clearing_map;
        memset(overlay->map_widths, overlay->is_all_covered ? 0 : MAP_COLUMNS, TERMINAL_ROWS);
        overlay->is_clearing_map = false;
    }
    stock_clear_screen();
}

void cl_end(void)
{
    if (has_overlay()) {
        uint8_t *width = &overlay->map_widths[game_frame()->tty_cursor[0]];
        *width = min(*width, game_frame()->tty_cursor[1]);
    }
    stock_cl_end();
}

/* It draws the map again where a menu or a message was. It may miss a row that a message erased. */
void docorner(int first_column, int end_row)
{
    stock_docorner(first_column, end_row);
    if (has_overlay() && !overlay->is_all_covered) {
        memset(overlay->map_widths, MAP_COLUMNS, TERMINAL_ROWS);
        game_frame()->changed_rows[TERMINAL] = (1u << TERMINAL_ROWS) - 1;
    }
}

static bool is_reversed(unsigned special)
{
    return (special & MG_PET && iflags.hilite_pet) || (special & MG_OBJPILE && iflags.hilite_pile)
           || (special & MG_BW_LAVA && iflags.use_inverse);
}

/* The eighth bit stands for a switch to the terminal's other character set, where it has one. */
static bool keeps_eighth_bit(int symbol)
{
    return SYMHANDLING(H_IBM)
           || (iflags.eight_bit_tty && (!SYMHANDLING(H_DEC) || (symbol & 0x7f) < 0x60));
}

/* As the port would draw this glyph. NO_GLYPH lays nothing over the square. */
void set_overlay(int x, int y, int glyph)
{
    int symbol = 0, color = NO_COLOR;
    unsigned special = 0;
    if (glyph != NO_GLYPH)
        mapglyph(glyph, &symbol, &color, &special, x, y, 0);
    if (color == CLR_BLACK)
        color = hilites[CLR_BLACK] == hilites[CLR_BLUE] ? CLR_BLUE : CLR_BLACK | BRIGHT;
    else if (color == NO_COLOR || color == CLR_GRAY)
        color = symbol == ' ' ? CLR_BLACK : CLR_GRAY;
    overlay->chars[y][x - 1] = keeps_eighth_bit(symbol) ? symbol : symbol & 0x7f;
    overlay->colors[y][x - 1] = color + REVERSED * is_reversed(special);
    game_frame()->changed_rows[TERMINAL] |= 1u << (y + FIRST_MAP_ROW);
}

/* It has no branch, so that the compiler takes many columns at a time. */
static void lay_over(uint8_t *restrict chars, int8_t *restrict colors, int y, uint8_t width)
{
    const uint8_t *own_chars = overlay->chars[y], *heros = game_frame()->chars[y];
    const int8_t *own_colors = overlay->colors[y];
    for (int column = 0; column < MAP_COLUMNS; column++) {
        uint8_t shown = chars[column], own = own_chars[column];
        int8_t color = colors[column], own_color = own_colors[column];
        bool is_map = (shown == ' ') | !((shown ^ heros[column]) & 0x7f);
        bool is_laid_over = is_map & (own != 0) & ((uint8_t) column < width);
        chars[column] = is_laid_over ? own : shown;
        colors[column] = is_laid_over ? own_color : color;
    }
}

void draw_overlay(struct frame *view)
{
    const struct frame *frame = game_frame();
    for (uint64_t rows = frame->changed_rows[TERMINAL]; rows; rows &= rows - 1) {
        int row = __builtin_ctzll(rows), y = row - FIRST_MAP_ROW;
        memcpy(view->tty_chars[row], frame->tty_chars[row], TERMINAL_COLUMNS);
        memcpy(view->tty_colors[row], frame->tty_colors[row], TERMINAL_COLUMNS);
        if (y >= 0 && y < MAP_ROWS)
            lay_over(view->tty_chars[row], view->tty_colors[row], y, overlay->map_widths[row]);
    }
}
