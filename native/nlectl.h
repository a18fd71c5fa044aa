/*
 * The engine's public interface. cffi reads its declarations from this file, so keep
 * it to plain C: no function-like macros and no conditionals.
 *
 * A game is one block of memory that holds NetHack's globals, heap, files and stack.
 * Games share nothing but constants, so any thread may run any game. A call on a game
 * that another thread is running does nothing and returns NLECTL_BUSY.
 *
 *     game = nlectl_create(&settings, buffers);
 *     status = nlectl_reset(game, &seeds);
 *     while (status == NLECTL_OK)
 *         status = nlectl_step(game, choose_key(buffers));
 *     nlectl_destroy(game);
 */
#ifndef NLECTL_H
#define NLECTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* The SHA-256, in hex, of the copy of this file that the library was built from. */
const char *nlectl_header_hash(void);

/* ---- Observations ---- */

typedef enum {
    NLECTL_GLYPHS,
    NLECTL_CHARS,
    NLECTL_COLORS,
    NLECTL_SPECIALS,
    NLECTL_BLSTATS,
    NLECTL_MESSAGE,
    NLECTL_PROGRAM_STATE,
    NLECTL_INTERNAL,
    NLECTL_INV_GLYPHS,
    NLECTL_INV_LETTERS,
    NLECTL_INV_OCLASSES,
    NLECTL_INV_STRS,
    NLECTL_SCREEN_DESCRIPTIONS,
    NLECTL_TTY_CHARS,
    NLECTL_TTY_COLORS,
    NLECTL_TTY_CURSOR,
    NLECTL_MISC,
    /* Those above are nle's. These are the fields of an nlectl_prompt. */
    NLECTL_PROMPT_STATE,
    NLECTL_PROMPT_QUESTION,
    NLECTL_PROMPT_LETTERS,
    NLECTL_PROMPT_STRS,
    NLECTL_PROMPT_SELECTED,
    NLECTL_SCENE, /* the bytes of an nlectl_scene */
    NLECTL_OBSERVATION_COUNT
} nlectl_observation;

typedef enum {
    NLECTL_PROMPT_NONE, /* a new command can be given */
    NLECTL_PROMPT_MORE,
    NLECTL_PROMPT_KEY,
    NLECTL_PROMPT_LINE,
    NLECTL_PROMPT_TEXT,
    NLECTL_PROMPT_PICK_ONE,
    NLECTL_PROMPT_PICK_ANY,
    NLECTL_PROMPT_DIRECTION,
    NLECTL_PROMPT_COUNT,
    NLECTL_PROMPT_POSITION
} nlectl_prompt_kind;

#define NLECTL_PROMPT_ROWS 60

enum { NLECTL_KIND, NLECTL_PAGE, NLECTL_PAGES, NLECTL_CURSOR_X, NLECTL_CURSOR_Y, NLECTL_COUNT };

/* What the game waits for. */
typedef struct {
    int32_t prompt[6]; /* the six above; the count is one that is being typed */
    int32_t prompt_selected[NLECTL_PROMPT_ROWS];
    /* The question, a NUL, and the line so far, what is under the cursor, or the "[yn] (n)". */
    uint8_t prompt_text[256];
    uint8_t prompt_letters[NLECTL_PROMPT_ROWS];
    uint8_t prompt_strs[NLECTL_PROMPT_ROWS][80];
} nlectl_prompt;

typedef struct {
    const char *name;
    const char *dtype; /* as numpy spells it */
    size_t shape[3];   /* unused dimensions are 0 */
} nlectl_layout;

const nlectl_layout *nlectl_observation_layout(nlectl_observation observation);

/* ---- The scene: what the hero knows ---- */

typedef enum {
    NLECTL_FACT_MESSAGE = 1,
    NLECTL_FACT_NOTICE,            /* of a prompt that was dismissed during the step */
    NLECTL_FACT_MESSAGES_LEFT_OUT, /* `number` of them */
    NLECTL_FACT_MAP_ROW,
    NLECTL_FACT_NAME,
    NLECTL_FACT_RANK,
    NLECTL_FACT_ALIGNMENT,
    NLECTL_FACT_GENDER,
    NLECTL_FACT_RACE,
    NLECTL_FACT_ROLE,
    NLECTL_FACT_CIRCUMSTANCE,
    NLECTL_FACT_BRANCH, /* `number` is the level within it, or 0 on a plane */
    NLECTL_FACT_UNDERFOOT,
    NLECTL_FACT_RAY,     /* `number` squares of the ground `mark`, and then this */
    NLECTL_FACT_MONSTER, /* `mark` is its attitude */
    NLECTL_FACT_OBJECT,  /* `number` is its quantity or 0, and it may have a `mark` */
    NLECTL_FACT_FEATURE, /* the nearest of `number` squares */
    NLECTL_FACT_THINGS_LEFT_OUT,
    NLECTL_FACT_WAY, /* the nearest of `number` squares that border on what is unexplored */
    NLECTL_FACT_CONDITION,
    NLECTL_FACT_ITEM, /* `mark` is its letter */
    NLECTL_FACT_SPELL /* the same, and `number` is its level, or 0 if it is forgotten */
} nlectl_fact_kind;

enum { NLECTL_FLOOR, NLECTL_CORRIDOR, NLECTL_AIR };
enum { NLECTL_HOSTILE = 1, NLECTL_PEACEFUL, NLECTL_TAME };
enum { NLECTL_ON_PILE = 1, NLECTL_REMEMBERED };

typedef struct {
    uint8_t kind, mark;
    int8_t east, south; /* from the hero */
    uint16_t number;
    uint16_t text; /* where its own begins in the scene's */
} nlectl_fact;

#define NLECTL_MAX_FACTS 768

/* Whatever is not in use is zero. */
typedef struct {
    int64_t blstats[27];
    uint16_t fact_count, text_size;
    int16_t x, y;
    char ending[256];
    nlectl_prompt prompt;
    nlectl_fact facts[NLECTL_MAX_FACTS];
    char text[28000];
} nlectl_scene;

typedef enum {
    NLECTL_PART_MESSAGE,
    NLECTL_PART_MAP,
    NLECTL_PART_HERO,
    NLECTL_PART_PLACE,
    NLECTL_PART_UNDERFOOT,
    NLECTL_PART_AROUND,
    NLECTL_PART_IN_VIEW,
    NLECTL_PART_UNEXPLORED,
    NLECTL_PART_STATUS,
    NLECTL_PART_INVENTORY,
    NLECTL_PART_SPELLS,
    NLECTL_PART_PROMPT,
    NLECTL_PART_ENDING
} nlectl_text_part;

/* Writes those parts as lines of printable ASCII, with no NUL, and returns their size. */
size_t nlectl_write_text(const nlectl_scene *scene, const uint8_t *parts, size_t part_count,
                         char *text, size_t capacity);

/* ---- Games ---- */

#define NLECTL_MAX_GAMES 65536 /* at one time, in a process */
#define NLECTL_MIN_STACK_SIZE 1024
#define NLECTL_MAX_STACK_SIZE 1048576
#define NLECTL_UNNAMED -1 /* a part of the character that is left to the options, else to chance */
#define NLECTL_RANDOM -2  /* one that is left to chance */

typedef struct {
    const char *name;
    const char *bytes;
    size_t size;
} nlectl_file;

/* What is done to a new game before its first key. */
typedef struct {
    /* The level is named, or is a number in a branch, or is a depth if that is NLECTL_UNNAMED. */
    const char *special_level; /* NULL, NetHack's own name, or the end of a quest's, as "-goal" */
    int branch, level;         /* level 0 is no level */
    int experience_level;
    const char *const *items; /* ends with NULL */
} nlectl_start;

#define NLECTL_MAX_COMPLAINTS 1000

typedef struct {
    int file;   /* the rc file's number, from 1, or 0 for the list of options */
    int offset; /* of the end of what had been read, which is the end of a statement */
    int item;   /* of the statement's list, from 1, or 0 for the whole statement */
} nlectl_rc_place;

typedef struct {
    nlectl_rc_place place;
    char text[256];
} nlectl_complaint;

/* What NetHack made of a game's options. The caller zeroes it. */
typedef struct {
    int character[4]; /* the role, race, gender and alignment, as the settings have them */
    nlectl_rc_place character_places[4];
    bool has_color, refuses_pet;
    const char *changed_keys[256]; /* the option that gives the key another meaning, or NULL */
    size_t complaint_count;        /* it goes on counting when the list is full */
    nlectl_complaint complaints[NLECTL_MAX_COMPLAINTS];
} nlectl_options_report;

/* Where resets keep images to begin from. Settings may share one if they differ only in their
 * files, and not in "symbols" or the rc files. */
typedef struct nlectl_setups nlectl_setups;
nlectl_setups *nlectl_create_setups(void); /* NULL if memory has run out */
void nlectl_destroy_setups(nlectl_setups *setups);

/* The caller keeps this, and all that it points to, alive and unchanged while a game has it. */
typedef struct {
    int role, race, gender, alignment; /* indices into nlectl_character_part's tables */
    const char *player_name;           /* NULL: the options' name, else "Agent" */
    const char *const *options;        /* ends with NULL; the first of two that clash wins */
    const nlectl_file *files;          /* game data, and any "wizkit", "rc 1", "rc 2"... */
    size_t file_count;
    bool wizard_mode;
    bool spawn_monsters;
    bool strict;         /* treat NetHack's impossible() warnings as crashes */
    size_t stack_size;   /* bytes; rounded down to a multiple of 16 */
    int64_t hang_budget; /* loop iterations that may pass while the game's clock stands still */
    const nlectl_start *start; /* or NULL */
    /* NULL, or a reset only reads the options, fills this in and returns NLECTL_NO_LEVEL. */
    nlectl_options_report *report;
    nlectl_setups *setups; /* or NULL */
} nlectl_settings;

typedef struct {
    uint64_t core; /* the main random number generator; at a reset, also its date and hour */
    uint64_t disp; /* what a hallucinating hero sees */
    uint64_t lgen; /* level creation, if use_lgen */
    bool use_lgen;
} nlectl_seeds;

typedef enum {
    NLECTL_OK,           /* the game waits for a key */
    NLECTL_DONE,         /* this call ended the game */
    NLECTL_CRASHED,      /* this call crashed the game: see nlectl_last_crash */
    NLECTL_BAD_SETTINGS, /* NetHack refused a setting: the crash's message says which */
    NLECTL_NOT_RUNNING,  /* the game needs a reset or a restore first */
    NLECTL_BAD_KEY,
    NLECTL_BUSY,
    NLECTL_NO_MEMORY,
    NLECTL_NO_IMAGE, /* the snapshot cannot be copied into this game: replay its history */
    NLECTL_NO_LEVEL  /* this seed's dungeon lacks the start's level */
} nlectl_status;

typedef struct nlectl_game nlectl_game;

/*
 * buffers[i] receives observation i after every reset, step and restore. An observation
 * whose buffer is NULL is not computed. Returns NULL when no memory can be mapped, with errno
 * set to EMFILE past NLECTL_MAX_GAMES, and to EADDRNOTAVAIL if the address space is full.
 */
nlectl_game *nlectl_create(const nlectl_settings *settings, void *const *buffers);
void nlectl_destroy(nlectl_game *game);

/* Each of these ends the game, which then needs a reset or a restore. */
nlectl_status nlectl_set_settings(nlectl_game *game, const nlectl_settings *settings);
nlectl_status nlectl_set_buffers(nlectl_game *game, void *const *buffers);
nlectl_status nlectl_set_views(nlectl_game *game, bool reveal, bool hide_identities);

/*
 * NetHack expects a line feed to return to the left edge, as it does on a real terminal. On
 * nle's it does not, which leaves litter in tty_chars. For people's eyes, from the next reset.
 * tty_colors then shows bold text as white, and adds NLECTL_UNDERLINED to underlined text.
 */
#define NLECTL_UNDERLINED 32
void nlectl_start_lines_at_left(nlectl_game *game);

/*
 * What the bytes beyond printable ASCII stand for. The game sends them as they are, so a recording
 * names each change with the graphic rendition of that number, which terminals ignore.
 */
typedef enum { NLECTL_PLAIN_FONT = 10, NLECTL_DEC_FONT = 13, NLECTL_IBM_FONT = 14 } nlectl_font;

/* The keys and symbols that the options have chosen. */
typedef struct {
    uint8_t directions[8];      /* clockwise from the west */
    uint8_t search;             /* 0 if no key is bound to it */
    uint8_t self, pick;         /* the hero as a direction, and the square under the cursor */
    uint8_t pages[4];           /* in a menu: the first, previous, next and last */
    uint8_t boulder, pit, hole; /* as `chars` has them */
    bool has_number_pad;
    uint8_t font; /* an nlectl_font */
} nlectl_interface;

/* It stays current while the game lives. */
const nlectl_interface *nlectl_live_interface(const nlectl_game *game);

nlectl_status nlectl_reset(nlectl_game *game, const nlectl_seeds *seeds);
nlectl_status nlectl_step(nlectl_game *game, int key);

/* New random numbers from here on. The level streams are replaced only if seeds->use_lgen. */
nlectl_status nlectl_reseed(nlectl_game *game, const nlectl_seeds *seeds);

/* NLECTL_NOT_RUNNING before the first reset, then the outcome of the last run. */
nlectl_status nlectl_state(const nlectl_game *game);

typedef struct {
    int64_t score;
    int how; /* one of the "ending" constants */
    bool ascended;
    char cause[256]; /* as in "killed by a jackal" */
} nlectl_ending;

/* How a game whose state is NLECTL_DONE ended. */
const nlectl_ending *nlectl_game_ending(const nlectl_game *game);

/* ---- Batches: episodes with rewards, in which the library answers prompts ---- */

/* From GOLD on, a step that ends the game pays nothing at all, as in nle. */
typedef enum {
    NLECTL_REWARD_NONE,
    NLECTL_REWARD_SCORE,
    NLECTL_REWARD_GOLD,
    NLECTL_REWARD_NUTRITION,
    NLECTL_REWARD_EXPLORATION,
    /*
     * Puzzles, which read the chars. Success needs no trap to be shown, or the boulders to be on
     * the fountains. The penalty is penalty_time at each step, and the last step has neither it nor
     * a gain.
     */
    NLECTL_REWARD_PITS,
    NLECTL_REWARD_BOULDERS
} nlectl_reward;

typedef enum {
    NLECTL_PENALTY_CONSTANT,
    NLECTL_PENALTY_LINEAR,
    NLECTL_PENALTY_SQUARE,
    NLECTL_PENALTY_EXP,
    NLECTL_PENALTY_ALWAYS
} nlectl_penalty_mode;

typedef struct {
    nlectl_reward reward;
    double reward_scale;
    /* Success needs the hero on stairs down, or a glyph of this range beside it, or both. */
    bool on_stairs_down;
    int first_glyph_beside, end_glyph_beside;
    double success_reward, failure_reward; /* failure is every other end of an episode */
    /* From this step on, the one that meets the step limit can neither succeed nor earn. 0: never. */
    int64_t first_void_step;
    /* With a key among the inv_strs, "apply" first unlocks and opens a door of these glyphs. */
    int first_door_glyph, end_door_glyph;
    bool plays_custom_level; /* there, only success counts as progression */
    nlectl_penalty_mode penalty_mode;
    double penalty_step, penalty_time;
    bool allow_all_yn_questions, allow_all_modes;
    int64_t max_steps, no_progress_timeout; /* 0 for no limit */
} nlectl_rules;

typedef enum {
    NLECTL_ABORTED = -1,
    NLECTL_RUNNING,
    NLECTL_DEATH,
    NLECTL_SUCCESS
} nlectl_end_status;

typedef enum { NLECTL_UNDECIDED, NLECTL_FAILED, NLECTL_SUCCEEDED } nlectl_verdict;

/* What the last reset or step led to. */
typedef struct {
    double reward, penalty; /* the penalty is a part of the reward */
    int64_t score, depth, turns;
    uint64_t seed;
    int32_t verdict;    /* an nlectl_verdict */
    int32_t end_status; /* an nlectl_end_status */
    int32_t status;     /* an nlectl_status */
    uint32_t messages_size;
    bool terminated, truncated, is_ascended, began;
    int32_t start; /* the slot's, when the episode began */
} nlectl_outcome;

#define NLECTL_LEVELS_IN_BRANCH 33
#define NLECTL_LEVEL_COUNT 528
#define NLECTL_MAX_WATCHES 256

/* With the game and the outcome, this is all of a slot's state. */
typedef struct {
    int64_t steps, frozen_steps, measure;
    double progression;                  /* BALROG's measure: the highest of the episode */
    uint64_t key_count;                  /* the game's, after the slot's last command */
    uint8_t watches[NLECTL_MAX_WATCHES]; /* the state of each */
    uint16_t explored[NLECTL_LEVEL_COUNT];
} nlectl_progress;

#define NLECTL_MESSAGES_SIZE 65536
#define NLECTL_MAX_OBJECTS_NOTED 32

/* The hero's square. An object's glyph here stands for what it is, not for its appearance. */
typedef struct {
    int16_t x, y; /* counted from the corner of the MAP in the first level's description */
    bool is_first_level, on_stairs_down;
    int16_t terrain, trap; /* glyphs */
    int16_t alignment;     /* an altar's */
    int16_t object_count;
    int16_t objects[NLECTL_MAX_OBJECTS_NOTED]; /* each kind that has lain here during the step */
} nlectl_place;

typedef enum { NLECTL_EAT, NLECTL_WIELD, NLECTL_WEAR, NLECTL_KILL } nlectl_event_kind;

#define NLECTL_MAX_EVENTS 64
#define NLECTL_GIVEN_NAME_SIZE 64

/* What the hero did, and what the thing truly is. An index into a table is -1 if there is none. */
typedef struct {
    int16_t kind;               /* an nlectl_event_kind */
    int16_t object, appearance; /* its row in the objects, and the row whose appearance it has */
    int16_t artifact;           /* 0 for none */
    int16_t blessing;           /* 1, 0 or -1 */
    int16_t enchantment;        /* a tin's is 1 for spinach */
    int16_t species, form;      /* the monsters' rows; a shapeshifter dies in another's form */
    char given_name[NLECTL_GIVEN_NAME_SIZE];
} nlectl_event;

/* The distinct events of one step, in order. */
typedef struct {
    int32_t count;
    nlectl_event list[NLECTL_MAX_EVENTS];
} nlectl_events;

typedef enum {
    /* Managers. */
    NLECTL_WATCH_GROUP,
    NLECTL_WATCH_SEQUENCE,
    /* The data are texts, each ending in NUL. A byte 0xFF stands for any above 0x7F. */
    NLECTL_WATCH_MESSAGE,
    NLECTL_WATCH_LAST_MESSAGE,
    /* The data are nlectl_events. A number may be NLECTL_ANY, and an empty name is any name. */
    NLECTL_WATCH_HERO,
    /* The data are a byte for each glyph, with bits for chaotic, neutral, lawful and unaligned. */
    NLECTL_WATCH_LOCATION,
    NLECTL_WATCH_COMMAND,        /* the key is pressed there, and its question is not declined */
    NLECTL_WATCH_COMMAND_UNSEEN, /* the key is pressed while the map shows none, and then "y" */
    /* These have no data. */
    NLECTL_WATCH_COORDINATES,
    NLECTL_WATCH_STAIRS
} nlectl_watch_kind;

#define NLECTL_ANY -32768

/* The bits of a watch's state. */
#define NLECTL_HAPPENED 1
#define NLECTL_ACHIEVED 2
#define NLECTL_AT_PROMPT 4
#define NLECTL_ASKED 8
#define NLECTL_ASKED_YES_OR_NO 16

/* A built-in event, or a reward manager. In an array, a manager is followed by all that it holds. */
typedef struct {
    nlectl_watch_kind kind;
    int parts; /* how many follow */
    double reward;
    bool repeatable, is_required, is_sufficient, is_failure;
    int key, x, y;
    const void *data;
    size_t size;
} nlectl_watch;

/* The game needs a buffer for the observation, and for tty_cursor or blstats to centre it on. */
typedef struct {
    nlectl_observation observation;
    int rows, columns, pad;
    void *buffer;
} nlectl_crop;

#define NLECTL_NO_INDEX -2 /* the step was none of the actions */

/* A step that the game's keys alone would tell wrongly. */
typedef struct {
    size_t step;
    size_t early_keys; /* pressed after the agent's observation, and before its action */
    int index;         /* the action's, if its command had one, NLECTL_NO_INDEX, or else -1 */
} nlectl_step_note;

/* A slot's steps since its reset, or since they were cleared. */
typedef struct {
    size_t count, note_count;
    double *rewards; /* the last is only right after nlectl_note_reward */
    nlectl_step_note *notes;
    bool is_incomplete;
} nlectl_steps;

/*
 * One game of a batch, and its episode. The caller owns this and what it points to, and uses it
 * from one thread at a time.
 */
typedef struct {
    nlectl_game *game;
    const nlectl_rules *rules;
    nlectl_outcome *outcome;
    char *messages;      /* NULL, or room for each page of messages in a step, each ending in NUL */
    nlectl_place *place; /* NULL, or set before the game is attached */
    nlectl_events *events;       /* NULL if they are not wanted */
    const nlectl_watch *watches; /* NULL, or a manager, which needs the three above */
    nlectl_steps *steps;         /* NULL if they are not wanted */
    double earned;               /* from the watches, in the last step */
    const nlectl_crop *crops;
    size_t crop_count;
    nlectl_seeds seeds; /* for NLECTL_RESET */
    int32_t start; /* the same. Unless it is 0, what the hero has already seen is not paid for */
    bool is_void;  /* the step can neither succeed nor earn: see first_void_step */
    bool is_unsettled;          /* the step waits for nlectl_settle_batch */
    int64_t wrapper_step_limit; /* the step at which the caller cuts the episode short, or 0 */
    bool has_declined; /* it cancelled a question, a line or a menu after the caller's last key */
    int64_t turns_before, frozen_steps_before; /* the step */
    nlectl_progress progress;
} nlectl_slot;

/*
 * From here on, the game's buffers keep its last live frame when it ends. A step writes only the
 * rows that have changed, so nothing else may write to them.
 */
void nlectl_attach_game(nlectl_slot *slot, nlectl_game *game);

void nlectl_note_reward(nlectl_slot *slot);
void nlectl_drop_index(nlectl_slot *slot); /* gives its last step NLECTL_NO_INDEX */
void nlectl_clear_steps(nlectl_steps *steps);
void nlectl_free_steps(nlectl_steps *steps);

/* By the slot's own rules, or by the caller's wrapper_step_limit. */
bool nlectl_is_truncated(const nlectl_slot *slot);

/*
 * Packs the episode as a key log holds it, and clears the slot's steps. Returns the size, which is 0
 * if it has no steps. If that is past `capacity`, nothing has been done, and so much will do.
 */
size_t nlectl_pack_episode(nlectl_slot *slot, uint8_t *packed, size_t capacity);

/* Fills in the crops and the place. Every command does this; call it after a restore. */
void nlectl_update_views(nlectl_slot *slot);

/* Whether one event occurred in the slot's last step, whose action was this key. */
bool nlectl_has_occurred(const nlectl_slot *slot, const nlectl_watch *watch, int key,
                         uint8_t *state);

/* Two pieces of memory of one size. A list of them ends with a size of 0. */
typedef struct {
    char *target;
    const char *source;
    size_t size;
} nlectl_span;

/* Copies to make after a step, if the caller's arrays are free. A pointer to it may be NULL. */
typedef struct {
    const nlectl_span
        *guards; /* they are free if each target equals its source, checked in order */
    const nlectl_span *copies; /* in a batch, each slot has a row of that size */
    bool were_filled;
} nlectl_outputs;

/* One step of one slot, with less overhead than a batch. The second leaves it unsettled. */
nlectl_status nlectl_step_slot(nlectl_slot *slot, int key, nlectl_outputs *outputs);
nlectl_status nlectl_play_slot(nlectl_slot *slot, int key, nlectl_outputs *outputs);

/*
 * Presses a further key in an unsettled step. The messages, the events and the verdict are then
 * that key's alone, and the penalty and the earnings are the whole step's.
 */
nlectl_status nlectl_continue_step(nlectl_slot *slot, int key);

/* A command is a key, which is one step of the episode, or one of these. */
#define NLECTL_RESET -1
#define NLECTL_SKIP -2
#define NLECTL_RESUME -3 /* as a reset, but the episode begins where the game is */

/* Where two actions have one key, a step's command may add this, and 256 times the index. */
#define NLECTL_INDEXED 0x40000000

/* The bits of a batch's result. */
#define NLECTL_SOME_ENDED 1  /* some episode is terminated or truncated */
#define NLECTL_SOME_FAILED 2 /* some outcome's status is neither NLECTL_OK nor NLECTL_DONE */

/* Plays slots on up to `threads` threads, which it starts when it first needs them. NULL: no memory. */
typedef struct nlectl_batch nlectl_batch;
nlectl_batch *nlectl_create_batch(nlectl_slot *slots, size_t count, size_t threads);
void nlectl_destroy_batch(nlectl_batch *batch);

/*
 * Takes a command for each slot. Unless the batch `settles`, a step stops once its outcome has the
 * penalty and the rules' verdict. The caller may then change the verdict, and must settle.
 */
void nlectl_load_batch(nlectl_batch *batch, const int32_t *commands, bool settles,
                       nlectl_outputs *outputs);

/* Plays them in the background. Leave the slots and the batch alone until you have finished it. */
void nlectl_start_batch(nlectl_batch *batch);

/* Plays them, or waits until they have been played. A second call only gives the result again. */
int nlectl_finish_batch(nlectl_batch *batch);

/* Gives each unsettled step its end status and its reward. */
void nlectl_settle_batch(nlectl_slot *slots, size_t count);

/* ---- The stand-in for nle ---- */

/*
 * From here on, the texts in the buffers have "?" for each byte above 0x7F. Returns where the game
 * will leave the text of its xlogfile, each time that its state becomes NLECTL_DONE.
 */
const char *nlectl_serve_stand_in(nlectl_game *game);

/* A summary is 0 while play goes on. Its lowest byte is an nlectl_status. */
#define NLECTL_OUT_OF_PLAY 256 /* before the dungeon exists, and once the windows have closed */
#define NLECTL_ENDING_SHIFT 16 /* from this bit up, it holds the ending's `how` */

int nlectl_summary(const nlectl_game *game);

/* Whether the prompts that follow a key are answered as nle's environments answer them. */
typedef enum {
    NLECTL_ANSWER_NOTHING,
    NLECTL_DECLINE_QUESTIONS, /* but for those that nle leaves to the agent */
    NLECTL_LEAVE_QUESTIONS
} nlectl_answers;

/* Returns a summary. It rewrites the whole of each buffer, so the caller may write to them. */
int nlectl_step_stand_in(nlectl_game *game, int key, nlectl_answers answers);

/* ---- History and snapshots ---- */

#define NLECTL_ACTION 256

/*
 * What was done to a game, newest part first. With the settings it determines the game.
 * The oldest part holds the reset's seeds; any other part with seeds is a reseed.
 */
typedef struct nlectl_history {
    struct nlectl_history *earlier;
    uint64_t serial; /* no other part of this process ever has it */
    bool has_seeds;
    nlectl_seeds seeds; /* applied before the keys */
    size_t key_count;
    uint16_t *keys; /* each is a key, plus NLECTL_ACTION if it was an agent's action */
} nlectl_history;

/* Gives an immutable history (NULL before the first reset), which the caller must release. */
nlectl_status nlectl_take_history(nlectl_game *game, nlectl_history **history);
void nlectl_release_history(nlectl_history *history);

/* A copy of one part and its keys, which the caller must release. NULL if there is no memory. */
nlectl_history *nlectl_copy_part(const nlectl_history *part);

/* Where a replay puts the observations that it is asked for. */
typedef struct {
    nlectl_slot *slot;         /* it has the game and its crops, and needs nothing else */
    const nlectl_span *copies; /* each target has a row of that size for each frame */
    size_t row;                /* the next */
} nlectl_frame_copies;

void nlectl_copy_frame(nlectl_frame_copies *frames);

#define NLECTL_SHOWN 512

/*
 * Presses keys as a history holds them, until one gives anything but NLECTL_OK. Before a key that
 * has NLECTL_SHOWN added, it copies a frame. If none has, `frames` may be NULL.
 */
nlectl_status nlectl_replay_keys(nlectl_game *game, const uint16_t *keys, size_t count,
                                 nlectl_frame_copies *frames);

/* Gives the game another chain, which must spell what was done to it. NULL ends the game. */
nlectl_status nlectl_share_history(nlectl_game *game, nlectl_history *history);

/* A game's used memory and its history. It is valid in this process only. */
typedef struct nlectl_snapshot nlectl_snapshot;

nlectl_status nlectl_take_snapshot(nlectl_game *game, nlectl_snapshot **snapshot);
void nlectl_free_snapshot(nlectl_snapshot *snapshot);
const nlectl_history *nlectl_snapshot_history(const nlectl_snapshot *snapshot);
uint64_t nlectl_snapshot_checksum(const nlectl_snapshot *snapshot); /* see nlectl_checksum */

/*
 * The game must have the settings of the one that the snapshot was taken from, and must not be
 * recording. The result is NLECTL_NO_IMAGE if it needs an observation that the other did not keep,
 * or has other views.
 */
nlectl_status nlectl_restore(nlectl_game *game, const nlectl_snapshot *snapshot);

/* ---- An archive's images: snapshots, packed as differences from one another ---- */

typedef struct {
    uint64_t features; /* it fits a game that needs none but these; 0 if it cannot be packed */
    int64_t turns;
    size_t size; /* unpacked */
} nlectl_image_facts;

nlectl_image_facts nlectl_snapshot_facts(const nlectl_snapshot *snapshot);
uint64_t nlectl_needed_features(const nlectl_game *game);

/* One thread at a time may use a pool and its images. Destroying it frees them too. */
typedef struct nlectl_pool nlectl_pool;
typedef struct nlectl_image nlectl_image;

nlectl_pool *nlectl_create_pool(void);
void nlectl_destroy_pool(nlectl_pool *pool);
size_t nlectl_pool_size(const nlectl_pool *pool);

/* `reference` is NULL, or must outlive the image. These give NULL if there is no memory. */
nlectl_image *nlectl_pack_image(nlectl_pool *pool, const nlectl_snapshot *snapshot,
                                const nlectl_image *reference);
nlectl_snapshot *nlectl_unpack_image(const nlectl_image *image, nlectl_history *history);
void nlectl_free_image(nlectl_pool *pool, nlectl_image *image);

/* ---- Diagnostics ---- */

typedef enum {
    NLECTL_STACK_OVERFLOW,
    NLECTL_FAULT,
    NLECTL_PANIC,
    NLECTL_HANG,
    NLECTL_IMPOSSIBLE
} nlectl_crash_kind;

typedef struct {
    nlectl_crash_kind kind;
    char message[512];
} nlectl_crash;

const nlectl_crash *nlectl_last_crash(const nlectl_game *game);

/*
 * A crashed game's calls, innermost first, as offsets from the library's load address.
 * Each lies inside the instruction that was running. Returns how many were written.
 */
size_t nlectl_backtrace(const nlectl_game *game, uint64_t *offsets, size_t capacity);

#define NLECTL_MAX_UNDEFINED 128

typedef struct {
    const char *what;
    uint64_t address; /* as in a backtrace */
} nlectl_undefined;

/* Each place where a ubsan build has met undefined behaviour since the reset. Returns how many. */
size_t nlectl_undefined_behaviour(const nlectl_game *game,
                                  nlectl_undefined notes[NLECTL_MAX_UNDEFINED]);

/* nlectl_stack_peak gives the most stack, in bytes, used since nlectl_mark_stack, which may
 * come before a reset. */
nlectl_status nlectl_mark_stack(nlectl_game *game);
size_t nlectl_stack_peak(const nlectl_game *game);

typedef struct {
    uintptr_t address; /* of the code that the edge leads to */
    uintptr_t starts_function;
} nlectl_edge;

/* The edges of the game's control flow. Only the coverage profile has any. */
typedef struct {
    size_t count;
    const nlectl_edge *list;
    uint8_t *reached; /* any game of the process sets these to 1, and the caller may clear them */
    uintptr_t library_base;
} nlectl_edges;

const nlectl_edges *nlectl_coverage(void);

/* ---- Writing recordings ---- */

/* Encodes a game's episodes as compressed ttyrec3. The caller writes the files. */
typedef struct nlectl_recorder nlectl_recorder;

/*
 * It sets both flags when it has something to take that should not wait: an episode's start, a full
 * block, or the game's end. Detach it before you destroy either it or its game.
 */
nlectl_recorder *nlectl_create_recorder(nlectl_game *game, bool *own_flag, bool *shared_flag);
nlectl_status nlectl_detach_recorder(nlectl_recorder *recorder);
void nlectl_destroy_recorder(nlectl_recorder *recorder);

/* Drops the earlier episode, and says whether the one that the next reset begins is recorded. */
nlectl_status nlectl_prepare_recording(nlectl_recorder *recorder, bool is_recorded);

/* Stops recording in the child of a fork, which must call this before any other use of the game. */
void nlectl_forget_parent(nlectl_recorder *recorder);

/* Stops recording. If the game still runs and `quits`, it is made to quit, for its log line. */
nlectl_status nlectl_stop_recording(nlectl_recorder *recorder, bool quits);

/* Stops recording, and leaves the game alone. Any thread may call it. */
void nlectl_drop_recording(nlectl_recorder *recorder);

#define NLECTL_STREAM_END_SIZE 10

/* The next piece of a recording. Each episode's pieces are numbered from 1. */
typedef struct {
    uint64_t number;
    bool is_lost;            /* memory ran out, so this episode's recording cannot go on */
    nlectl_history *history; /* the seeds and keys since the piece before, or NULL */
    uint8_t *blocks;         /* the next bytes of the bzip2 stream */
    size_t size;
    uint8_t stream_end[NLECTL_STREAM_END_SIZE]; /* what would end the stream after them */
} nlectl_recording;

/*
 * The piece after number `written`, which is valid until a later one is taken. So a caller that was
 * interrupted gets the same piece again. Records are in it if they fill a block, or have waited for
 * `least_age` microseconds. One thread at a time may call this, even while another runs the game.
 */
const nlectl_recording *nlectl_take_recording(nlectl_recorder *recorder, uint64_t written,
                                              int64_t least_age);

/* The game's line for the xlogfile, which is empty until the game has ended. */
const char *nlectl_log_line(const nlectl_recorder *recorder);

/* ---- Reading recordings ---- */

/* Decodes one bzip2 stream. */
typedef struct nlectl_bzip2_decoder nlectl_bzip2_decoder;

typedef enum {
    NLECTL_BZIP2_WANTS_INPUT,
    NLECTL_BZIP2_BLOCK,
    /* After any of these, the decoder can only be destroyed. */
    NLECTL_BZIP2_END,
    NLECTL_BZIP2_DAMAGED,
    NLECTL_BZIP2_NO_MEMORY
} nlectl_bzip2_status;

typedef struct {
    nlectl_bzip2_status status;
    size_t used;           /* bytes of the input; the next call's must begin with the rest */
    const uint8_t *output; /* a block that has passed its checksum, until the next call */
    size_t size;
} nlectl_bzip2_result;

nlectl_bzip2_decoder *nlectl_create_bzip2_decoder(void);
void nlectl_destroy_bzip2_decoder(nlectl_bzip2_decoder *decoder);
nlectl_bzip2_result nlectl_decode_bzip2(nlectl_bzip2_decoder *decoder, const uint8_t *bytes,
                                        size_t size);

#define NLECTL_MAX_RECORD_SIZE 16777216
#define NLECTL_MAX_ROWS 250
#define NLECTL_MAX_COLUMNS 500

typedef enum { NLECTL_OUTPUT, NLECTL_KEY, NLECTL_SCORE } nlectl_channel;

typedef struct {
    int64_t time;         /* in microseconds */
    uint32_t start, size; /* of its data, in the bytes that were searched */
    uint8_t channel;
} nlectl_record;

/* Stops at the first record that is not whole or not valid. `records` has room for size / 12. */
size_t nlectl_find_records(const uint8_t *bytes, size_t size, bool has_channels,
                           nlectl_record *records);

/* The arrays of nle's data sets: a frame for each key or else each record. Any may be NULL. */
typedef struct {
    size_t count, capacity;
    uint8_t *tty_chars;
    int8_t *tty_colors;
    int16_t *tty_cursor;
    int64_t *timestamps;
    uint8_t *keypresses;
    int32_t *scores;
} nlectl_frames;

typedef struct nlectl_converter nlectl_converter;

nlectl_converter *nlectl_create_converter(size_t rows, size_t columns, bool has_keys);
void nlectl_destroy_converter(nlectl_converter *converter);

/* Adds frames until they are full. Returns how many records it took. */
size_t nlectl_convert(nlectl_converter *converter, const uint8_t *bytes,
                      const nlectl_record *records, size_t count, nlectl_frames *frames);

/* A cell's low three bytes are a code point, or a byte plus one of these. */
#define NLECTL_CODE_PAGE 0x110000
#define NLECTL_DEC_GRAPHICS 0x110100

/* What a person would have seen. Here, a frame is an output record. */
typedef struct {
    uint32_t *cells; /* the top byte is one of nle's colours */
    size_t rows, columns, row, column;
    bool shows_cursor, has_score, next_follows_key;
    int64_t frame, cleared_frame, time;
    int key; /* the last one before this frame, or -1 */
    int32_t score;
} nlectl_view;

typedef struct nlectl_emulator nlectl_emulator;

/*
 * The screen grows when the cursor is put outside it and, if it `widens`, in place of wrapping.
 * Output that `is_direct` came from the game through no tty: it has no UTF-8, and a line feed in
 * it starts a line.
 */
nlectl_emulator *nlectl_create_emulator(size_t rows, size_t columns, bool widens, bool is_direct);
nlectl_emulator *nlectl_copy_emulator(const nlectl_emulator *emulator);
void nlectl_destroy_emulator(nlectl_emulator *emulator);
const nlectl_view *nlectl_emulator_view(const nlectl_emulator *emulator);

/* Takes records until the next would draw over `last_frame`, or over a frame that cleared. */
size_t nlectl_emulate(nlectl_emulator *emulator, const uint8_t *bytes, const nlectl_record *records,
                      size_t count, int64_t last_frame, bool stop_at_clear);

/* Compresses a GIF's pixels, and returns the size. `output` has room for 2 * count + 4 bytes. */
size_t nlectl_gif_codes(const uint8_t *pixels, size_t count, uint8_t *output);

/* ---- A game's status, whichever observations it has ---- */

/* These arrays are valid while the game lives. */
const int32_t *nlectl_live_misc(const nlectl_game *game);
const int64_t *nlectl_live_blstats(const nlectl_game *game);

nlectl_prompt_kind nlectl_awaited(const nlectl_game *game);

/* Whether the key answers the open prompt. False if there is none. */
bool nlectl_is_offered(const nlectl_game *game, int key);

/* False in wizard mode and in explore mode. */
bool nlectl_is_mortal(const nlectl_game *game);

/*
 * Of the random number generator, the status lines and the map. It depends on no observation and no
 * address. It is 0 for a game that has not begun or has crashed, and for no other.
 */
uint64_t nlectl_checksum(const nlectl_game *game);

/* In wizard mode, the lines of the latest menu, without its title. Valid until the next run. */
const char *nlectl_last_menu(const nlectl_game *game);

/* ---- Tables. Each call fills in one row, and returns false past the last. ---- */

typedef struct {
    const char *group;
    const char *name;
    int64_t value;
} nlectl_constant_row;

typedef struct {
    int method, effect, dice, sides;
} nlectl_attack;

typedef struct {
    const char *name;
    int monster_class, level, speed, armor_class, magic_resistance, alignment;
    int generation, weight, nutrition, sound, size, resistances, conveys, difficulty, color;
    uint64_t flags1, flags2, flags3;
    nlectl_attack attacks[6];
} nlectl_monster_row;

typedef struct {
    const char *name;
    const char *appearance;
    int object_class, material, conveys, delay, color, probability, weight, cost;
    int damage_small, damage_large, hit_bonus, armor_bonus, nutrition;
    bool magic, two_handed;
} nlectl_object_row;

typedef enum {
    NLECTL_MAP_SYMBOLS,
    NLECTL_MONSTER_CLASSES,
    NLECTL_OBJECT_CLASSES,
    NLECTL_WARNINGS
} nlectl_symbol_table;

typedef struct {
    const char *name;
    const char *explanation;
    char symbol;
    int color;
} nlectl_symbol_row;

typedef struct {
    const char *name;
    const char *description;
    int key;
    bool wizard_only;
} nlectl_command_row;

typedef enum { NLECTL_ROLE, NLECTL_RACE, NLECTL_GENDER, NLECTL_ALIGNMENT } nlectl_part;

typedef struct {
    const char *code;
    const char *name;
    const char *other_name;
} nlectl_part_row;

bool nlectl_constant(size_t index, nlectl_constant_row *row);
bool nlectl_monster(size_t index, nlectl_monster_row *row);
bool nlectl_object(size_t index, nlectl_object_row *row);
bool nlectl_symbol(nlectl_symbol_table table, size_t index, nlectl_symbol_row *row);
bool nlectl_command(size_t index, nlectl_command_row *row);
bool nlectl_character_part(nlectl_part part, size_t index, nlectl_part_row *row);
bool nlectl_character_exists(int role, int race, int gender, int alignment);

/* NULL past the last. The first is empty, and stands for no artifact. */
const char *nlectl_artifact_name(size_t index);

/* The tile that shows each glyph. */
const int16_t *nlectl_glyph_tiles(void);

#pragma GCC visibility pop

#endif
