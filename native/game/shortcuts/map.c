/* Fast paths for the passes over the whole map. */
#include "shortcuts.h"

void stock_row_refresh(int first, int last, int y);

/* If so, all that the window port does with a glyph is what put_in_frame does. */
static bool draws_only_glyphs(void)
{
    return !wanted(WANT_TERMINAL | WANT_CELLS | WANT_VIEWS | WANT(NLECTL_SCREEN_DESCRIPTIONS));
}

static inline void put_in_frame(int x, int y)
{
    int glyph = gbuf[y][x].glyph;
    game_frame()->glyphs[y][x - 1] =
        glyph_is_normal_object(glyph) ? appearance_glyph(glyph) : glyph;
}

/* A row that ends at column 0 has nothing to draw. */
static inline int next_changed_row(int row)
{
    for (; row < ROWNO; row += 8) {
        int start = min(row, ROWNO - 8);
        uint64_t eight;
        __builtin_memcpy(&eight, gbuf_stop + start, sizeof eight);
        if ((eight >>= 8 * (row - start)))
            return row + __builtin_ctzll(eight) / 8;
    }
    return ROWNO;
}

/* The next row for flush_screen, or ROWNO. Safe because those before it need no more drawing. */
int next_row_to_draw(int y)
{
    while ((y = next_changed_row(y)) < ROWNO && draws_only_glyphs()) {
        for (int x = gbuf_start[y], last = gbuf_stop[y]; x <= last; x++)
            if (gbuf[y][x].is_new) {
                gbuf[y][x].is_new = false;
                put_in_frame(x, y);
            }
        game_frame()->changed_rows[MAP] |= 1u << y++;
    }
    return y;
}

/* Safe because it draws the same squares. */
void row_refresh(int first, int last, int y)
{
    if (!draws_only_glyphs() || !isok(first, y) || !isok(last, y)) {
        stock_row_refresh(first, last, y);
        return;
    }
    for (int x = first; x <= last; x++)
        if (gbuf[y][x].glyph != cmap_to_glyph(S_stone))
            put_in_frame(x, y);
    game_frame()->changed_rows[MAP] |= 1u << y;
}

/* Safe because the same squares are shown, in the same order. */
void show_remembered_map(void)
{
    for (int x = 1; x < COLNO; x++) {
        unsigned rows = 0;
#pragma unroll
        for (int y = 0; y < ROWNO; y++)
            rows |= (unsigned) (levl[x][y].glyph != cmap_to_glyph(S_stone)) << y;
        for (; rows; rows &= rows - 1) {
            int y = __builtin_ctz(rows), glyph = levl[x][y].glyph;
            if (glyph >= MAX_GLYPH || glyph == gbuf[y][x].glyph) {
                show_glyph(x, y, glyph);
                continue;
            }
            gbuf[y][x].glyph = glyph, gbuf[y][x].is_new = true;
            gbuf_start[y] = min(gbuf_start[y], x), gbuf_stop[y] = max(gbuf_stop[y], x);
        }
    }
}

/* Safe because the lists of monsters and objects on the map pass over terrain. */
int next_column_to_list(int x, int y)
{
    while (x < COLNO && glyph_is_cmap(gbuf[y][x].glyph))
        x++;
    return x;
}

/* Safe because #terrain shows known terrain as it is, except for traps and dark floor. */
int next_row_to_reveal(int x, int y)
{
    for (; y < ROWNO; y++) {
        unsigned symbol = gbuf[y][x].glyph - GLYPH_CMAP_OFF;
        if (symbol >= S_arrow_trap || symbol == S_darkroom)
            break;
    }
    return y;
}
