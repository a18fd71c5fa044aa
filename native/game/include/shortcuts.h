/* What several shortcuts use. The variables match NetHack's in display.c and vision.c. */
#ifndef SHORTCUTS_H
#define SHORTCUTS_H

#include "game.h"
#include "hack.h"

extern struct {
    short is_new : 2, glyph : 14; /* as the build packs them */
} gbuf[ROWNO][COLNO];
extern char gbuf_start[ROWNO], gbuf_stop[ROWNO]; /* in each row, the columns that have changed */
extern char viz_clear[ROWNO][COLNO], *viz_rmin, *viz_rmax;

void show_remembered_map(void); /* map.c */

#endif
