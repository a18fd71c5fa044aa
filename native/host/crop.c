/* Windows on a slot's observations, centred on the hero or on the cursor. */
#include <string.h>

#include "host.h"

static void pad(const nlectl_crop *crop, char *to, size_t size)
{
    if (crop->observation != NLECTL_GLYPHS) {
        memset(to, crop->pad, size);
        return;
    }
    for (size_t i = 0; i < size / sizeof(int16_t); i++)
        ((int16_t *) to)[i] = crop->pad;
}

static void cut(const nlectl_crop *crop, void *const *buffers)
{
    const size_t *shape = nlectl_observation_layout(crop->observation)->shape;
    int rows = shape[0], columns = shape[1];
    size_t cell = crop->observation == NLECTL_GLYPHS ? sizeof(int16_t) : shape[2] ? shape[2] : 1;

    bool is_terminal = WANT(crop->observation) & WANT_TTY;
    const uint8_t *cursor = buffers[NLECTL_TTY_CURSOR];
    const int64_t *stats = buffers[NLECTL_BLSTATS];
    int top = (is_terminal ? cursor[0] : stats[NLE_BL_Y]) - crop->rows / 2;
    int left = (is_terminal ? cursor[1] : stats[NLE_BL_X]) - crop->columns / 2;
    int bottom = top + crop->rows, right = left + crop->columns;
    if (top < 0 || left < 0 || bottom > rows || right > columns)
        pad(crop, crop->buffer, crop->rows * crop->columns * cell);

    const char *whole = buffers[crop->observation];
    int first = left < 0 ? 0 : left, end = right > columns ? columns : right;
    for (int row = top < 0 ? 0 : top; row < bottom && row < rows && first < end; row++)
        memcpy((char *) crop->buffer + ((row - top) * crop->columns + first - left) * cell,
               whole + (row * columns + first) * cell, (end - first) * cell);
}

void nlectl_update_views(nlectl_slot *slot)
{
    for (size_t i = 0; i < slot->crop_count; i++)
        cut(&slot->crops[i], slot->game->buffers);
    if (slot->place)
        *slot->place = state_of(slot->game)->frame.place;
}
