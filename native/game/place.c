/* The hero's position, and what is on that square. On the map, the hero's glyph hides it. */
#include "game.h"
#include "hack.h"

void stock_get_location(schar *x, schar *y, int humidity, struct mkroom *room);
int stock_pickup(int what);

static bool knows_origin;
static schar origin_x, origin_y; /* of the first level's map */

/* This wrapper exists only so that note_place can call NetHack's get_location, which is static. */
void get_location(schar *x, schar *y, int humidity, struct mkroom *room)
{
    stock_get_location(x, y, humidity, room);
}

static void add_object(nlectl_place *place, int glyph)
{
    for (int i = 0; i < place->object_count; i++)
        if (place->objects[i] == glyph)
            return;
    if (place->object_count < NLECTL_MAX_OBJECTS_NOTED)
        place->objects[place->object_count++] = glyph;
}

static void note_fountains(void)
{
    struct frame *frame = game_frame();
    for (int x = 1; x < COLNO; x++)
        for (int y = 0; y < ROWNO; y++)
            if (IS_FOUNTAIN(levl[x][y].typ) && frame->fountain_count < LISTED_FOUNTAINS) {
                frame->fountains[frame->fountain_count].row = y;
                frame->fountains[frame->fountain_count++].column = x - 1;
            }
}

/* It only reads the game, and draws no random number. */
void note_place(void)
{
    if (!wanted(WANT_PLACE) || !isok(u.ux, u.uy))
        return;
    if (!knows_origin) {
        stock_get_location(&origin_x, &origin_y, 0, NULL);
        note_fountains();
    }
    knows_origin = true;

    nlectl_place *place = &game_frame()->place;
    int x = u.ux - origin_x, y = u.uy - origin_y;
    bool is_first_level = ledger_no(&u.uz) == 1;
    if (x != place->x || y != place->y || is_first_level != place->is_first_level)
        place->object_count = 0;
    place->x = x;
    place->y = y;
    place->is_first_level = is_first_level;
    place->on_stairs_down = game_frame()->internal[ON_STAIRS_DOWN];

    const struct rm *square = &levl[u.ux][u.uy];
    const struct trap *trap = t_at(u.ux, u.uy);
    place->terrain = back_to_glyph(u.ux, u.uy);
    place->alignment = IS_ALTAR(square->typ) ? Amask2align(square->altarmask & AM_MASK) : 0;
    place->trap = trap ? cmap_to_glyph(trap_to_defsym(trap->ttyp)) : NO_GLYPH;
    for (const struct obj *item = level.objects[u.ux][u.uy]; item; item = item->nexthere)
        add_object(place, item->otyp == CORPSE   ? GLYPH_BODY_OFF + item->corpsenm
                          : item->otyp == STATUE ? GLYPH_STATUE_OFF + item->corpsenm
                                                 : GLYPH_OBJ_OFF + item->otyp);
}

/* Records the square's objects before autopickup removes them. */
int pickup(int what)
{
    note_place();
    return stock_pickup(what);
}
