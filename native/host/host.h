/* What the files in host/ share. */
#ifndef HOST_H
#define HOST_H

#include <stdatomic.h>

#include "block.h"

enum { SQUARES_IN_GROUP = 32, SQUARE_GROUPS = MAP_ROWS * MAP_COLUMNS / SQUARES_IN_GROUP + 1 };

/* Lies at the start of its own block. */
struct nlectl_game {
    struct control control;
    atomic_flag busy;
    uint32_t wanted;   /* what the game computes, as WANT bits */
    uint32_t observed; /* what has a buffer */
    bool buffers_are_current, belongs_to_slot, shows_ending;
    bool stack_painted, serves_stand_in;
    nlectl_history *history;
    const void *next_record, *recorded_keys; /* where its recorder will write, to prefetch */
    void *buffers[NLECTL_OBSERVATION_COUNT];
    uint32_t described[SQUARE_GROUPS]; /* a bit for each square whose buffer may hold a text */
};

static inline char *block_at(const nlectl_game *game, size_t offset)
{
    return (char *) game + offset;
}

static inline struct state *state_of(const nlectl_game *game)
{
    return (struct state *) block_at(game, STATE_START);
}

static inline const struct frame *frame_of(const nlectl_slot *slot)
{
    return &state_of(slot->game)->frame;
}

static inline bool has_ended(const nlectl_outcome *outcome)
{
    return outcome->terminated || outcome->truncated;
}

static inline char *stack_top(const nlectl_game *game)
{
    return block_at(game, STACK_START + (game->control.settings->stack_size & ~(size_t) 15));
}

static inline bool claim(nlectl_game *game)
{
    return !atomic_flag_test_and_set_explicit(&game->busy, memory_order_acquire);
}

static inline nlectl_status release(nlectl_game *game, nlectl_status status)
{
    atomic_flag_clear_explicit(&game->busy, memory_order_release);
    return status;
}

/* game.c */
void run_game(nlectl_game *game);
/* These two need the game claimed, and the second needs prepare_for_faults. */
nlectl_status reset_claimed(nlectl_game *game, const nlectl_seeds *seeds);
nlectl_status step_claimed(nlectl_game *game, int key, bool is_action);

/* ttyrec/recorder.c */
bool begin_recording(nlectl_recorder *recorder,
                     const nlectl_seeds *seeds); /* or it is not chosen */
void record_key(nlectl_recorder *recorder, uint16_t marked_key);
void record_reseed(nlectl_recorder *recorder, const nlectl_seeds *seeds);
bool record_full_buffer(nlectl_recorder *recorder);
void record_run(nlectl_recorder *recorder);

/* memory.c */
void *map_block(void);
void unmap_block(void *block);
void shrink_heap(nlectl_game *game, size_t used);

/* templates.c. Each that returns one returns NULL if memory has run out. */
struct template;
const struct template *initial_template(void);
struct template *copy_as_template(const nlectl_game *game); /* whose heap has no raw bytes */
void load_template(nlectl_game *game, const struct template *template);
void free_template(struct template *template);

/* setups.c */
const struct template *find_setup(const nlectl_game *game, uint32_t wanted); /* or NULL */
void offer_setup(const nlectl_game *game);

/* diagnostics.c */
uintptr_t library_holding(uintptr_t address); /* its load address, or 0 */

/* switch.c */
void resume_stack(void); /* the second half of switch_stack; never called from C */

/* faults.c */
bool prepare_for_faults(void);        /* on this thread, until the call into the library returns */
void watch_faults(nlectl_game *game); /* NULL: none */
void unblock_faults(void);            /* for good, on a thread of our own */
uint64_t nanoseconds(void);

/* workers.c. A work function returns once no part of the job is left for anyone to begin. */
typedef void work_function(void *job, size_t worker);
struct workers *create_workers(size_t count, work_function *work, void *job);
void destroy_workers(struct workers *team);
void start_work(struct workers *team);
void finish_work(struct workers *team,
                 bool wants_help); /* unless started, the caller is worker 0 */

/* history.c */
nlectl_history *retain_history(nlectl_history *history);
bool log_nothing(nlectl_history **history); /* begins a chain with no seeds */
bool log_seeds(nlectl_history **history, const nlectl_seeds *seeds);
bool log_key(nlectl_history **history, uint16_t marked_key);

/* snapshot.c */
struct image_layout {
    uintptr_t base;
    uint32_t wanted;
    size_t stack_start, stack_size; /* the live part of the stack */
    size_t state_size;              /* from STATE_START to the heap's end; 0 if there is no image */
};
struct nlectl_snapshot {
    nlectl_history *history;
    uint64_t checksum;
    struct image_layout layout;
    char image[]; /* the stack, and then the state */
};
uint64_t features_of(uint32_t wanted);

/* pool.c */
enum { WORDS_IN_PIECE = 61 };
struct piece {
    struct piece **link, *next; /* `link` is the one pointer to it, which follows it as it moves */
    void *owner;                /* NULL, or what to free if the pool is destroyed first */
    uint64_t words[WORDS_IN_PIECE];
};
struct piece *add_piece(nlectl_pool *pool, struct piece **link, void *owner);
void free_pieces(nlectl_pool *pool, struct piece **first);

/* observe.c */
void copy_observations(nlectl_game *game);
void copy_all_observations(nlectl_game *game);
const nlectl_span *copies_to_make(nlectl_outputs *outputs); /* NULL for none */
void copy_row(const nlectl_span *copies, size_t row, const nlectl_game *game, bool is_cold);

/* scene.c */
void copy_scene(const nlectl_game *game, nlectl_scene *to);
void end_scene(const nlectl_game *game, nlectl_scene *scene);

/* stand_in.c */
void review_texts(nlectl_game *game); /* before each copy */

/* prefetch.c */
void prefetch_pointers(const nlectl_slot *slot);
void prefetch_game(const nlectl_slot *slot);

/* slot.c, after prepare_for_faults */
void run_command(nlectl_slot *slot, int command, bool settles);
nlectl_status answer_as_nle(nlectl_game *game, bool leaves_questions); /* of a claimed game */

/* messages.c */
void keep_page(nlectl_slot *slot);
void keep_closed_menu(nlectl_slot *slot); /* if the key that the slot presses next closes one */

/* steps.c, just before the action's key. `index` is as in a note. */
void log_step(nlectl_slot *slot, int index);

/* rules.c */
void begin_progress(nlectl_slot *slot);
void skip_gains(nlectl_slot *slot); /* what the game has gained so far is never paid */
void judge_step(nlectl_slot *slot, int key, int64_t turns);
void settle_step(nlectl_slot *slot);
int key_towards(const nlectl_slot *slot, int first_glyph, int end_glyph); /* 0 if none is beside */

/* progression.c */
void note_progression(nlectl_slot *slot);

/* watches.c */
void judge_watches(nlectl_slot *slot, int key);

#endif
