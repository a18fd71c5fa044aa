/* Copies a game's frame into the caller's buffers. */
#include <string.h>

#include "host.h"

/* What an observation shows while the game is not in play. These are nle's choices. */
enum out_of_play {
    BLANK,
    FROZEN,  /* its last value */
    CURRENT, /* up to the last key that the game asks for */
    FINAL,   /* even after that key */
};

#define FIELD(field, dtype, out_of_play, ...) \
    {{#field, dtype, {__VA_ARGS__}}, offsetof(struct frame, field), \
     sizeof(((struct frame *) 0)->field), out_of_play}

static const struct field {
    nlectl_layout layout;
    size_t offset, size;
    enum out_of_play out_of_play;
} fields[NLECTL_OBSERVATION_COUNT] = {
    [NLECTL_GLYPHS] = FIELD(glyphs, "int16", BLANK, MAP_ROWS, MAP_COLUMNS),
    [NLECTL_CHARS] = FIELD(chars, "uint8", BLANK, MAP_ROWS, MAP_COLUMNS),
    [NLECTL_COLORS] = FIELD(colors, "uint8", BLANK, MAP_ROWS, MAP_COLUMNS),
    [NLECTL_SPECIALS] = FIELD(specials, "uint8", BLANK, MAP_ROWS, MAP_COLUMNS),
    [NLECTL_BLSTATS] = FIELD(blstats, "int64", BLANK, BLSTATS_SIZE),
    [NLECTL_MESSAGE] = FIELD(message, "uint8", BLANK, MESSAGE_SIZE),
    [NLECTL_PROGRAM_STATE] = FIELD(program_state, "int32", CURRENT, PROGRAM_STATE_SIZE),
    [NLECTL_INTERNAL] = FIELD(internal, "int32", CURRENT, INTERNAL_SIZE),
    [NLECTL_INV_GLYPHS] = FIELD(inv_glyphs, "int16", FROZEN, INVENTORY_SLOTS),
    [NLECTL_INV_LETTERS] = FIELD(inv_letters, "uint8", FROZEN, INVENTORY_SLOTS),
    [NLECTL_INV_OCLASSES] = FIELD(inv_oclasses, "uint8", FROZEN, INVENTORY_SLOTS),
    [NLECTL_INV_STRS] = FIELD(inv_strs, "uint8", FROZEN, INVENTORY_SLOTS, TEXT_WIDTH),
    [NLECTL_SCREEN_DESCRIPTIONS] = {{"screen_descriptions", "uint8", {MAP_ROWS, MAP_COLUMNS, TEXT_WIDTH}},
                                    0, sizeof(description_grid), BLANK},
    [NLECTL_TTY_CHARS] = FIELD(tty_chars, "uint8", FINAL, TERMINAL_ROWS, TERMINAL_COLUMNS),
    [NLECTL_TTY_COLORS] = FIELD(tty_colors, "int8", FINAL, TERMINAL_ROWS, TERMINAL_COLUMNS),
    [NLECTL_TTY_CURSOR] = FIELD(tty_cursor, "uint8", FINAL, 2),
    [NLECTL_MISC] = FIELD(misc, "int32", CURRENT, MISC_SIZE),
};

const nlectl_layout *nlectl_observation_layout(nlectl_observation observation)
{
    return &fields[observation].layout;
}

void clear_observations(nlectl_game *game)
{
    for (size_t i = 0; i < NLECTL_OBSERVATION_COUNT; i++)
        if (game->buffers[i] && (fields[i].out_of_play == FROZEN || game->control.status != NLECTL_OK))
            memset(game->buffers[i], 0, fields[i].size);
}

static void blank(nlectl_observation observation, const struct frame *frame, void *buffer)
{
    if (observation != NLECTL_GLYPHS) {
        memset(buffer, 0, fields[observation].size);
        return;
    }
    for (size_t i = 0; i < MAP_ROWS * MAP_COLUMNS; i++)
        ((int16_t *) buffer)[i] = frame->blank_glyph;
}

void copy_observations(nlectl_game *game)
{
    const struct frame *frame = &state_of(game)->frame;
    enum out_of_play copied_from = game->control.status != NLECTL_OK ? FINAL
                                   : frame->in_play                  ? BLANK
                                                                     : CURRENT;
    for (uint32_t left = game->wanted; left; left &= left - 1) {
        nlectl_observation observation = __builtin_ctz(left);
        const struct field *field = &fields[observation];
        const char *source = observation == NLECTL_SCREEN_DESCRIPTIONS
                                 ? block_at(game, frame->descriptions_start)
                                 : (const char *) frame + field->offset;
        if (field->out_of_play >= copied_from)
            memcpy(game->buffers[observation], source, field->size);
        else if (field->out_of_play == BLANK && copied_from == CURRENT)
            blank(observation, frame, game->buffers[observation]);
    }
}
