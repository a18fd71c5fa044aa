/* Declarations shared by the files in game/. All of this must run on the game's own stack. */
#ifndef GAME_H
#define GAME_H

#include "block.h"
#include "libc.h"

static inline char *block(void)
{
    return (char *) ((uintptr_t) __builtin_frame_address(0) & ~(uintptr_t) (BLOCK_SIZE - 1));
}

static inline struct control *control(void) { return (struct control *) block(); }
static inline struct state *game_state(void) { return (struct state *) (block() + STATE_START); }
static inline struct frame *game_frame(void) { return &game_state()->frame; }
static inline const nlectl_settings *game_settings(void) { return control()->settings; }
static inline bool wanted(uint32_t observations) { return game_state()->wanted & observations; }

/* yield.c */
int wait_for_key(void);
_Noreturn void crash(nlectl_crash_kind kind, const char *format, ...) FORMATS(__printf__, 2, 3);
_Noreturn void refuse_settings(const char *format, ...) FORMATS(__printf__, 1, 2);
_Noreturn void refuse_level(void);

/* rng.c */
void draw_date(void); /* before the core generator is seeded */
bool has_drawn(void); /* from either generator, since they were first seeded */
void start_rng(void);
uint32_t rng_digest(void);
void apply_new_seeds(void);
const void *next_random_words(size_t *size);

/* setup.c */
void apply_settings(void);
void finish_setup(void);
void check_question_allowed(void);

/* interface.c */
void start_interface(void);
void note_interface(void);
void note_usual_keys(void);
void report_changed_keys(nlectl_options_report *report);

/* start.c */
void apply_start(const nlectl_start *start);

/* frame.c */
extern bool names_are_held; /* perhaps: an item has been named since this command began */
void start_frame(void);
void finish_frame(void);
void clear_map(void);
void show_on_map(int x, int y, int glyph);
int appearance_glyph(int glyph);
void clear_squares(struct frame *frame);
void draw_square(struct frame *frame, int x, int y, int glyph);
void note_message(const char *text);
void read_status(int64_t *stats);
void note_status(void);
void note_position_and_time(void);
void note_inventory(void);

/* awaited.c */
extern struct question {
    bool wants_key, wants_line;
    const char *text, *choices;
    char preferred;
} question;
extern struct reading {
    struct WinDesc *menu, *text;  /* the windows that are open */
    const char *menu_keys, *goal; /* the second is what a position is chosen for */
    int text_page, cursor_x, cursor_y;
    int command_keys, last_key; /* how many keys of this command have been read */
    int count, digits;
    bool in_count, in_direction;
} reading;
void note_awaited(void);
void note_key(int key);
int list_choices(uint8_t letters[NLECTL_PROMPT_ROWS]);
int menu_page(void);
void summarise_menu(char *summary, size_t size);

/* prompt.c */
void start_prompt(void);
void note_prompt(void);
const nlectl_prompt *open_prompt(void);

/* scene.c and message_log.c. The last two are only for a game that has the scene. */
void start_scene(void);
void note_scene(void);
void note_level_on_map(void);
void log_message(const char *text);
void log_key_press(int key, const nlectl_prompt *prompt);

/* describe.c */
void start_descriptions(void);
void clear_descriptions(void);
void describe_square(int x, int y);

/* look.c */
/* In nle, what was once seen up close keeps its detailed name. Each user of look_at has its own
 * memory of that, so that one cannot change another's results. */
struct look_memory {
    uint8_t seen_close[(1 << 16) / 8]; /* one bit for each id */
};
struct look_memory *start_looking(void); /* before mark_heap_start */
/* What far-look would call the square if it showed this true glyph; "" if the look fails. The name
 * is padded with zeros, and has none if it fills the array. No look may begin inside another. */
void look_at(int x, int y, int glyph, struct look_memory *memory, char name[TEXT_WIDTH]);
void run_undone(void (*work)(void)); /* as a look at the hero's square is run */
void forget_terrain_names(void);
_Noreturn void end_description(void);
extern bool describing;

/* views.c */
void start_views(void);
int shown_glyph(int x, int y); /* the true glyph behind what the observations show there */
/* The rest, and all of reveal.c and overlay.c, are only for a game that has a view. */
void clear_view(void);
void show_in_view(int x, int y, int glyph);
void show_in_inventory(int slot, int glyph);
void finish_view(void);

/* reveal.c */
void start_revealing(void);
void clear_revealed(void);
void reveal_level(void);
int revealed_glyph(int x, int y);
const char *revealed_name(int x, int y, int glyph);
void see_everything(void);

/* overlay.c */
void start_overlay(void);
void clear_overlay(void);
void set_overlay(int x, int y, int glyph);
void draw_overlay(struct frame *view);

/* place.c */
void note_place(void);

/* events.c */
void report_fatal_meal(void);

/* record_output.c */
void record_byte(char c);
void record_text(const char *text, size_t size);
void record_log_line(void);
void quit_for_log(void);

/* menus.c */
union any;
void start_menus(void);
void begin_menu(int window);
void add_to_menu(int window, int glyph, const union any *item, int key, int group_key,
                 int attributes, const char *text, int selected);

/* shortcuts/names.c and prefetch.c */
struct obj;
bool is_named_in_vain(const struct obj *item);
void list_lines_to_prefetch(void);

/* terminal.c */
void start_terminal(void);
void move_cursor(unsigned row, unsigned column);

/* libc/heap.c */
void *reserve(size_t size);
void divert_heap(char *scratch, size_t size);
void mark_heap_start(void);
void *mark_pointer_free(void *pointer);
size_t heap_offset(const void *pointer);

/* libc/files.c */
const char *unread_bytes(int descriptor, size_t *size);

#endif
