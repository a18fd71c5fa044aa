/*
 * The layout of a game's block, and all else that the two sides agree on. Code in host/
 * runs on the caller's stack. Code in game/ runs on the block's own stack, and finds the
 * block by masking its frame address.
 *
 *     0              struct control   the host's; never part of a snapshot
 *     RECORD_START     struct record_buffer      the host's too; untouched unless it records or logs
 *     GUARD_START    no access        catches stack overflows
 *     STACK_START    the stack        grows down from STACK_START + stack_size
 *     STATE_START    struct state
 *     GLOBALS_START  every mutable global of game/ and NetHack, placed by the build
 *                    buffers for observations, then the heap from state.heap_start to state.used
 *     HEAP_END       the stack on which squares are described; empty whenever the game waits
 *
 * The build reads the plain numbers below.
 */
#ifndef BLOCK_H
#define BLOCK_H

#include <stdarg.h>

#include "nlectl.h"

#define BLOCK_SIZE 0x1000000
#define RECORD_START 0x8000
#define GUARD_START 0x10000 /* a multiple of every page size */
#define STACK_START 0x40000
#define STATE_START 0x140000
#define GLOBALS_START 0x145000
#define HEAP_END 0xff0000

/* Where the pointers in the globals' initial values suppose the block to be. */
#define TEMPLATE_BASE 0x1dfefd000000

enum {
    MAP_ROWS = 21,
    MAP_COLUMNS = 79,
    TERMINAL_ROWS = 24,
    TERMINAL_COLUMNS = 80,
    INVENTORY_SLOTS = 55,
    TEXT_WIDTH = 80,
    MESSAGE_SIZE = 256,
    PROGRAM_STATE_SIZE = 6,
    INTERNAL_SIZE = 9,
    MISC_SIZE = 3,
    OFFERED_SIZE = 256 / 8,
    LISTED_CHANGES = 128,
    LISTED_FOUNTAINS = 32,
    LINE = 64, /* of the cache */
    PREFETCH_LINES = 446,
};

/* Places in program_state, internal and misc. */
enum { GAME_OVER = 0, IN_MOVE_LOOP = 3 };
enum { ON_STAIRS_DOWN = 4, NUTRITION = 7 };
enum { WAITS_FOR_KEY, WAITS_FOR_LINE, WAITS_FOR_SPACE };

enum blstat {
    NLE_BL_X,
    NLE_BL_Y,
    NLE_BL_STR25,
    NLE_BL_STR125,
    NLE_BL_DEX,
    NLE_BL_CON,
    NLE_BL_INT,
    NLE_BL_WIS,
    NLE_BL_CHA,
    NLE_BL_SCORE,
    NLE_BL_HP,
    NLE_BL_HPMAX,
    NLE_BL_DEPTH,
    NLE_BL_GOLD,
    NLE_BL_ENE,
    NLE_BL_ENEMAX,
    NLE_BL_AC,
    NLE_BL_HD,
    NLE_BL_XP,
    NLE_BL_EXP,
    NLE_BL_TIME,
    NLE_BL_HUNGER,
    NLE_BL_CAP,
    NLE_BL_DNUM,
    NLE_BL_DLEVEL,
    NLE_BL_CONDITION,
    NLE_BL_ALIGN,
    BLSTATS_SIZE
};

#define WANT(observation) (1u << (observation))
#define WANT_PROMPT (WANT(NLECTL_SCENE) - WANT(NLECTL_PROMPT_STATE))
#define WANT_TTY (WANT(NLECTL_TTY_CHARS) | WANT(NLECTL_TTY_COLORS) | WANT(NLECTL_TTY_CURSOR))
#define WANT_PLACE WANT(30)
#define WANT_CELLS (WANT(NLECTL_CHARS) | WANT(NLECTL_COLORS) | WANT(NLECTL_SPECIALS))
#define WANT_LINE_STARTS WANT(29)
#define WANT_RECORDING WANT(31)
#define WANT_REVEALED WANT(28)
#define WANT_HIDDEN_IDENTITIES WANT(27)
#define WANT_VIEWS (WANT_REVEALED | WANT_HIDDEN_IDENTITIES)
/* The observations that a view has copies of. */
#define VIEWED \
    (WANT(NLECTL_GLYPHS) | WANT_CELLS | WANT(NLECTL_INV_GLYPHS) | WANT(NLECTL_TTY_CHARS) \
     | WANT(NLECTL_TTY_COLORS))
#define WANT_TERMINAL (WANT_TTY | WANT_RECORDING)

/* The parts of a frame in which the game notes what it changes. */
enum frame_part { WHOLE, MAP, TERMINAL, INVENTORY, PART_COUNT };

/* What the player can see. The game keeps it current, and the host copies it out. */
struct frame {
    bool is_mortal;
    bool in_play;    /* false before the dungeon exists and after its windows have closed */
    uint8_t awaited; /* an nlectl_prompt_kind */
    int16_t blank_glyph;
    uint32_t descriptions_start, prompt_start,
        scene_start; /* offsets into the block, in games that ask */
    uint32_t message_count;
    uint32_t menu_start;               /* an offset too, in wizard mode */
    uint32_t view_start;               /* the offset of a view's frame, or 0 */
    uint32_t rng_digest;               /* of the core generator's state, for nlectl_checksum */
    uint64_t changed_rows[PART_COUNT]; /* one bit for each, since the host last copied */
    int32_t program_state[PROGRAM_STATE_SIZE];
    int32_t internal[INTERNAL_SIZE];
    int32_t misc[MISC_SIZE];
    uint8_t tty_cursor[2];
    int64_t blstats[BLSTATS_SIZE];
    uint8_t message[MESSAGE_SIZE];
    int16_t glyphs[MAP_ROWS][MAP_COLUMNS];
    int16_t inv_glyphs[INVENTORY_SLOTS];
    uint8_t inv_letters[INVENTORY_SLOTS];
    uint8_t inv_oclasses[INVENTORY_SLOTS];
    uint8_t offered[OFFERED_SIZE]; /* one bit for each key, while a prompt is open */
    nlectl_interface interface;
    nlectl_ending ending;
    nlectl_place place;
    uint8_t levels_shown[NLECTL_LEVEL_COUNT / 8]; /* one bit for each, by level_index */
    uint8_t fountain_count;                       /* of the first level, as it began */
    struct {
        uint8_t row, column;
    } fountains[LISTED_FOUNTAINS];
    /* A game that wants none of the rest never touches it, so it takes up no memory. */
    uint8_t chars[MAP_ROWS][MAP_COLUMNS];
    uint8_t colors[MAP_ROWS][MAP_COLUMNS];
    uint8_t specials[MAP_ROWS][MAP_COLUMNS];
    uint8_t inv_strs[INVENTORY_SLOTS][TEXT_WIDTH];
    uint8_t tty_chars[TERMINAL_ROWS][TERMINAL_COLUMNS];
    int8_t tty_colors[TERMINAL_ROWS][TERMINAL_COLUMNS];
    union {
        uint8_t page_before_question[MESSAGE_SIZE]; /* there, `message` holds only the page's end */
        char menu_summary[MESSAGE_SIZE];            /* while a menu waits for a choice */
    };
};

/* How a message begins that is ours rather than the game's. */
#define CLOSED_MENU "A menu was closed: "

static inline size_t level_index(size_t branch, size_t number)
{
    return (branch * NLECTL_LEVELS_IN_BRANCH + number) % NLECTL_LEVEL_COUNT;
}

/* 130 KB, of which a step changes little. So the host copies only what is listed. */
struct descriptions {
    char screen_descriptions[MAP_ROWS * MAP_COLUMNS][TEXT_WIDTH];
    uint32_t change_count; /* more than LISTED_CHANGES means that anything may have changed */
    uint16_t changes[LISTED_CHANGES];
};

/* What comes before each allocation in the heap. */
struct chunk {
    uint32_t size; /* with this header */
    /* The offset of the next in its list: the free chunks of one size, or the pointer-free ones,
     * which are in order of address. 0 ends a list. */
    uint32_t next;
};

/* The part of a game's state that the host reads or writes too. Its only pointer is game_sp. */
struct state {
    int64_t budget; /* first, because the build's loop pass counts it down at STATE_START */
    void *game_sp;
    size_t used; /* the end of the heap; every byte from here on is zero */
    uint32_t heap_start;
    uint32_t pointer_free; /* the offset of the first chunk that a restore must not relocate */
    uint32_t wanted;       /* WANT bits */
    bool reseed;           /* the seeds have changed since the game last ran */
    bool has_actions;      /* an agent has pressed a key through a slot */
    uint64_t key_count;    /* since the reset */
    nlectl_seeds seeds;
    uint16_t prefetch_count;
    uint16_t prefetch[PREFETCH_LINES]; /* lines, from STATE_START, that the next step may use */
    struct frame frame;
};

/* The frame that the observations in VIEWED are copied from. */
static inline const struct frame *shown_frame(const struct state *state)
{
    uint32_t start = state->frame.view_start;
    return start ? (const struct frame *) ((const char *) state - STATE_START + start)
                 : &state->frame;
}

/* The MAP_ROWS by MAP_COLUMNS array that the `glyphs` observation is copied from. */
static inline const int16_t *shown_glyphs(const struct state *state)
{
    return shown_frame(state)->glyphs[0];
}

/* The host's side of a run. The game must keep no pointer from here across a yield. */
struct control {
    void *host_sp;
    void *describer_sp; /* where the game goes on after a description, even one that faults */
    const nlectl_settings *settings;
    nlectl_recorder *recorder;
    nlectl_events *events; /* set only while a slot presses a key, so a replay reports none */
    int key;
    bool must_quit, wants_prefetch_list, keeps_log_line;
    bool may_copy_setup; /* what game_setup has just done does not depend on the seeds */
    bool begins_step;    /* the key is the first of a step, whose messages the scene holds */
    nlectl_status status;
    nlectl_crash crash;
    uintptr_t crash_pc, crash_fp; /* where a backtrace starts; crash_pc may be 0 */
    uintptr_t crash_return;       /* the caller of a function that has no frame of its own */
    size_t undefined_count;
    nlectl_undefined undefined[NLECTL_MAX_UNDEFINED]; /* with absolute addresses */
};

/* What a game hands to its recorder. */
enum { RECORD_OUTPUT_SIZE = 4000 };
struct record_buffer {
    size_t output_size;
    char output[RECORD_OUTPUT_SIZE];
    char log_line[2048];
};

_Static_assert(WANT(NLECTL_OBSERVATION_COUNT) <= WANT_HIDDEN_IDENTITIES, "the bits of `wanted`");
_Static_assert(STATE_START - STACK_START == NLECTL_MAX_STACK_SIZE, "the stack's place");
_Static_assert(STATE_START + sizeof(struct state) <= GLOBALS_START, "the state's place");

/* A global that does not start as zeros. */
struct initial_value {
    uint64_t offset, size;
    const void *bytes;
};

/* Written by the build. */
extern const struct globals_layout {
    size_t end;
    size_t undo_size;          /* the globals that a description may write come first */
    size_t hot_start, hot_end; /* the offsets of those that nearly every step uses */
    const struct initial_value *const *modules; /* both levels end with a zero entry */
    const uint32_t *pointers; /* the offset of each word whose type lets it hold a pointer */
    size_t pointer_count;
    size_t added_undo_start, added_undo_size; /* those of them that a user's own source adds */
} globals_layout;

/* Saves the running context's stack pointer and resumes another. */
void switch_stack(void **save, void *resume);

/* A context that calls `entry`, which must not return, on the stack that ends at `top`. */
void *prepare_stack(char *top, void (*entry)(void));

void write_to_stderr(const void *text, size_t size);

/* Takes the conversion after a "%" and its arguments, unless it is one that the game's libc has. */
bool format_rare_conversion(char *text, size_t size, const char **format, va_list *arguments);

/* A reset runs these in turn, each on an empty stack, or only the second from a copied setup. */
_Noreturn void game_setup(void);
_Noreturn void game_main(void);

#endif
