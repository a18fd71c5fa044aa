/* Copies a game's frame into the caller's buffers. */
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "host.h"

enum { SQUARES = MAP_ROWS * MAP_COLUMNS };

/* What an observation shows while the game is not in play. These are nle's choices. */
enum out_of_play {
    BLANK,
    FROZEN,  /* its last value */
    CURRENT, /* up to the last key that the game asks for */
    FINAL,   /* even after that key */
};

#define FIELD_IN(holder, field, dtype, out_of_play, part, ...) \
    {{#field, dtype, {__VA_ARGS__}}, \
     offsetof(holder, field), \
     sizeof(((holder *) 0)->field), \
     sizeof(((holder *) 0)->field[0]), \
     out_of_play, \
     part}
#define FIELD(...) FIELD_IN(struct frame, __VA_ARGS__)
#define MAP_FIELD(field, dtype) FIELD(field, dtype, BLANK, MAP, MAP_ROWS, MAP_COLUMNS)
#define INVENTORY_FIELD(field, dtype, ...) \
    FIELD(field, dtype, FROZEN, INVENTORY, INVENTORY_SLOTS, ##__VA_ARGS__)
#define TTY(field, dtype) FIELD(field, dtype, FINAL, TERMINAL, TERMINAL_ROWS, TERMINAL_COLUMNS)
#define PROMPT(field, dtype, ...) FIELD_IN(nlectl_prompt, field, dtype, CURRENT, WHOLE, __VA_ARGS__)

static const struct field {
    nlectl_layout layout;
    size_t offset, size, row_size;
    enum out_of_play out_of_play;
    enum frame_part part;
} fields[NLECTL_OBSERVATION_COUNT] = {
    [NLECTL_GLYPHS] = MAP_FIELD(glyphs, "int16"),
    [NLECTL_CHARS] = MAP_FIELD(chars, "uint8"),
    [NLECTL_COLORS] = MAP_FIELD(colors, "uint8"),
    [NLECTL_SPECIALS] = MAP_FIELD(specials, "uint8"),
    [NLECTL_BLSTATS] = FIELD(blstats, "int64", BLANK, WHOLE, BLSTATS_SIZE),
    [NLECTL_MESSAGE] = FIELD(message, "uint8", BLANK, WHOLE, MESSAGE_SIZE),
    [NLECTL_PROGRAM_STATE] = FIELD(program_state, "int32", CURRENT, WHOLE, PROGRAM_STATE_SIZE),
    [NLECTL_INTERNAL] = FIELD(internal, "int32", CURRENT, WHOLE, INTERNAL_SIZE),
    [NLECTL_INV_GLYPHS] = INVENTORY_FIELD(inv_glyphs, "int16"),
    [NLECTL_INV_LETTERS] = INVENTORY_FIELD(inv_letters, "uint8"),
    [NLECTL_INV_OCLASSES] = INVENTORY_FIELD(inv_oclasses, "uint8"),
    [NLECTL_INV_STRS] = INVENTORY_FIELD(inv_strs, "uint8", TEXT_WIDTH),
    [NLECTL_SCREEN_DESCRIPTIONS] = FIELD_IN(struct descriptions, screen_descriptions, "uint8",
                                            BLANK, WHOLE, MAP_ROWS, MAP_COLUMNS, TEXT_WIDTH),
    [NLECTL_TTY_CHARS] = TTY(tty_chars, "uint8"),
    [NLECTL_TTY_COLORS] = TTY(tty_colors, "int8"),
    [NLECTL_TTY_CURSOR] = FIELD(tty_cursor, "uint8", FINAL, WHOLE, 2),
    [NLECTL_MISC] = FIELD(misc, "int32", CURRENT, WHOLE, MISC_SIZE),
    [NLECTL_PROMPT_STATE] = PROMPT(prompt, "int32", NLECTL_COUNT + 1),
    [NLECTL_PROMPT_QUESTION] = PROMPT(prompt_text, "uint8", MESSAGE_SIZE),
    [NLECTL_PROMPT_LETTERS] = PROMPT(prompt_letters, "uint8", NLECTL_PROMPT_ROWS),
    [NLECTL_PROMPT_STRS] = PROMPT(prompt_strs, "uint8", NLECTL_PROMPT_ROWS, TEXT_WIDTH),
    [NLECTL_PROMPT_SELECTED] = PROMPT(prompt_selected, "int32", NLECTL_PROMPT_ROWS),
    [NLECTL_SCENE] =
        {{"scene", "uint8", {sizeof(nlectl_scene)}}, 0, sizeof(nlectl_scene), 1, CURRENT, WHOLE},
};

const nlectl_layout *nlectl_observation_layout(nlectl_observation observation)
{
    return &fields[observation].layout;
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

/* Each run of set bits is one copy. */
static void copy_rows(char *to, const char *from, size_t row_size, uint64_t rows)
{
    while (rows) {
        uint64_t carried = rows + (rows & -rows);
        size_t first = __builtin_ctzll(rows), end = __builtin_ctzll(carried);
        memcpy(to + first * row_size, from + first * row_size, (end - first) * row_size);
        rows &= carried;
    }
}

/* Most squares have no description, and zeros are written twice as fast as they are copied. */
static void rewrite_descriptions(const nlectl_game *game, char *to, const char *from)
{
    memset(to, 0, SQUARES * TEXT_WIDTH);
    for (size_t group = 0; group < SQUARE_GROUPS; group++) {
        size_t start = group * SQUARES_IN_GROUP * TEXT_WIDTH;
        copy_rows(to + start, from + start, TEXT_WIDTH, game->described[group]);
    }
}

/* The same for memory that is in no cache. On x86-64, a plain store would first read its line. */
static void stream_descriptions(const nlectl_game *game, char *to, const char *from)
{
#ifdef __SSE2__
    static const __m128i zeros[TEXT_WIDTH / sizeof(__m128i)];
    if ((uintptr_t) to % sizeof(__m128i) == 0) {
        for (size_t group = 0; group < SQUARE_GROUPS; group++)
            for (uint32_t left = game->described[group]; left; left &= left - 1)
                __builtin_prefetch(from
                                   + (group * SQUARES_IN_GROUP + __builtin_ctz(left)) * TEXT_WIDTH);
        __m128i *next = (__m128i *) to;
        for (size_t square = 0; square < SQUARES; square++, from += TEXT_WIDTH) {
            bool has_text =
                game->described[square / SQUARES_IN_GROUP] >> square % SQUARES_IN_GROUP & 1;
            const __m128i *text = has_text ? (const __m128i *) from : zeros;
            for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++)
                _mm_stream_si128(next++, _mm_loadu_si128(text + i));
        }
        _mm_sfence();
        return;
    }
#endif
    rewrite_descriptions(game, to, from);
}

static void note_text(nlectl_game *game, const struct descriptions *shown, size_t square)
{
    uint32_t *group = &game->described[square / SQUARES_IN_GROUP];
    uint32_t bit = 1u << square % SQUARES_IN_GROUP;
    *group = *shown->screen_descriptions[square] ? *group | bit : *group & ~bit;
}

static void copy_descriptions(nlectl_game *game, char (*buffer)[TEXT_WIDTH])
{
    struct descriptions *shown = (void *) block_at(game, state_of(game)->frame.descriptions_start);
    bool are_listed = shown->change_count <= LISTED_CHANGES
                      && (game->buffers_are_current || game->serves_stand_in);
    for (size_t i = 0; i < (are_listed ? shown->change_count : SQUARES); i++)
        note_text(game, shown, are_listed ? shown->changes[i] : i);
    if (are_listed && game->buffers_are_current)
        for (uint16_t *at = shown->changes; at < shown->changes + shown->change_count; at++)
            memcpy(buffer[*at], shown->screen_descriptions[*at], TEXT_WIDTH);
    else
        rewrite_descriptions(game, *buffer, *shown->screen_descriptions);
    shown->change_count = 0;
}

void copy_observations(nlectl_game *game)
{
    struct frame *frame = &state_of(game)->frame;
    enum out_of_play copied_from = game->control.status != NLECTL_OK ? FINAL
                                   : frame->in_play                  ? BLANK
                                                                     : CURRENT;
    if (game->control.status == NLECTL_DONE && game->buffers[NLECTL_SCENE])
        end_scene(game, game->buffers[NLECTL_SCENE]);
    /* A hero's last live frame is the first of the ending, the one that says "You die...". */
    if (game->belongs_to_slot && (copied_from != BLANK || game->shows_ending))
        return;
    if (game->serves_stand_in)
        review_texts(game);
    bool changes_suffice = game->belongs_to_slot && game->buffers_are_current;
    /* A view is drawn when the game waits, so the screen that a game leaves behind is its own. */
    uint32_t viewed = game->wanted & WANT_VIEWS && copied_from != FINAL ? VIEWED : 0;
    for (uint32_t left = game->observed; left; left &= left - 1) {
        nlectl_observation observation = __builtin_ctz(left);
        const struct field *field = &fields[observation];
        void *buffer = game->buffers[observation];
        const char *holder = (const char *) frame;
        if (__builtin_expect(WANT(observation) & (WANT_PROMPT | viewed), 0))
            holder = WANT(observation) & viewed ? (const char *) shown_frame(state_of(game))
                                                : block_at(game, frame->prompt_start);
        if (field->out_of_play >= copied_from && observation == NLECTL_SCREEN_DESCRIPTIONS)
            copy_descriptions(game, buffer);
        else if (field->out_of_play >= copied_from && observation == NLECTL_SCENE)
            copy_scene(game, buffer);
        else if (changes_suffice && field->part != WHOLE)
            copy_rows(buffer, holder + field->offset, field->row_size,
                      frame->changed_rows[field->part]);
        else if (field->out_of_play >= copied_from)
            memcpy(buffer, holder + field->offset, field->size);
        else if (field->out_of_play == BLANK && copied_from == CURRENT)
            blank(observation, frame, buffer);
    }
    memset(frame->changed_rows, 0, sizeof frame->changed_rows);
    game->buffers_are_current = copied_from == BLANK;
    game->shows_ending = frame->program_state[GAME_OVER];
}

/* For when the game has been replaced, by a reset or a restore. */
void copy_all_observations(nlectl_game *game)
{
    bool is_live = game->control.status == NLECTL_OK && state_of(game)->frame.in_play;
    for (size_t i = 0; !is_live && i < NLECTL_OBSERVATION_COUNT; i++)
        if (game->buffers[i])
            memset(game->buffers[i], 0, fields[i].size);
    game->buffers_are_current = game->shows_ending = false;
    copy_observations(game);
}

const nlectl_span *copies_to_make(nlectl_outputs *outputs)
{
    if (!outputs)
        return NULL;
    const nlectl_span *guard = outputs->guards;
    while (guard->size && !memcmp(guard->target, guard->source, guard->size))
        guard++;
    outputs->were_filled = !guard->size;
    return outputs->were_filled ? outputs->copies : NULL;
}

void copy_row(const nlectl_span *copies, size_t row, const nlectl_game *game, bool is_cold)
{
    for (const nlectl_span *each = copies; each && each->size; each++) {
        char *to = each->target + row * each->size;
        const char *from = each->source + row * each->size;
        if (from == game->buffers[NLECTL_SCREEN_DESCRIPTIONS])
            (is_cold ? stream_descriptions : rewrite_descriptions)(game, to, from);
        else
            memcpy(to, from, each->size);
    }
}
