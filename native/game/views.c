/*
 * The views, reveal and hide_identities. Under either, the game keeps a second frame, from which the
 * host copies the observations in VIEWED. The first stays the hero's, so that rewards, endings and
 * the checksum, which read it, cannot depend on a view.
 */
#include "game.h"
#include "hack.h"

static struct view {
    struct frame frame;
    int16_t look_alikes[NUM_OBJECTS]; /* a cache of glyphs, by type */
} *view;

/* A view's loops have their own budget, or it could change how a game ends. Only a list that has
 * become a cycle can spend it. */
enum { VIEW_BUDGET = 10000000 };
#define UNCOUNTED(statement) \
    do { \
        int64_t budget = game_state()->budget; \
        game_state()->budget = VIEW_BUDGET; \
        statement; \
        game_state()->budget = budget; \
    } while (0)

void start_views(void)
{
    if (!wanted(WANT_VIEWS))
        return;
    view = reserve(sizeof *view);
    game_frame()->view_start = (char *) &view->frame - block();
    start_overlay();
    UNCOUNTED(start_revealing());
}

static bool look_alike(const struct objclass *one, const struct objclass *other)
{
    return one->oc_class == other->oc_class && OBJ_DESCR(*one) && OBJ_DESCR(*other)
           && !strcmp(OBJ_DESCR(*one), OBJ_DESCR(*other));
}

static int worth(int type) { return 2 * objects[type].oc_cost + objects[type].oc_magic; }

/* The cheapest, so that a program that names glyphs takes a gem for glass, and not the reverse. */
static int plainest_look_alike(int type)
{
    int plainest = type;
    for (int other = NUM_OBJECTS - 1; other > 0; other--)
        if (look_alike(&objects[type], &objects[other]) && worth(other) <= worth(plainest))
            plainest = other;
    return plainest;
}

static int disguised(int glyph)
{
    if (!wanted(WANT_HIDDEN_IDENTITIES) || !glyph_is_normal_object(glyph))
        return glyph;
    int16_t *known = &view->look_alikes[glyph_to_obj(glyph)];
    if (!*known)
        UNCOUNTED(*known = objnum_to_glyph(plainest_look_alike(glyph_to_obj(glyph))));
    return *known;
}

void clear_view(void)
{
    UNCOUNTED(clear_squares(&view->frame));
    clear_overlay();
    if (wanted(WANT_REVEALED)) {
        UNCOUNTED(clear_revealed());
        finish_view(); /* now, as the hero may have left the level when the game next waits */
    }
}

void show_in_view(int x, int y, int glyph)
{
    int shown = disguised(glyph);
    draw_square(&view->frame, x, y, shown);
    if (wanted(WANT_TTY))
        set_overlay(x, y, wanted(WANT_REVEALED) || shown != glyph ? shown : NO_GLYPH);
}

void show_in_inventory(int slot, int glyph)
{
    view->frame.inv_glyphs[slot] = appearance_glyph(disguised(glyph));
}

int shown_glyph(int x, int y)
{
    return wanted(WANT_REVEALED) ? revealed_glyph(x, y) : glyph_at(x, y);
}

void finish_view(void)
{
    if (wanted(WANT_REVEALED) && game_frame()->in_play)
        UNCOUNTED(reveal_level());
    if (wanted(WANT_TTY))
        UNCOUNTED(draw_overlay(&view->frame));
}
