/* Records a game's episodes: a ttyrec3 file and a reproducer for each, and one xlogfile. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bzip2.h"
#include "files.h"
#include "host/host.h"

enum { HEADER_SIZE = 13, MICROSECONDS = 1000000, ESCAPE = '\033' };
enum { KEYS_TO_LEAVE_A_PROMPT = 8, KEYS_TO_END_A_GAME = 200 };

struct nlectl_tape {
    pthread_mutex_t lock; /* the game's thread writes, and any other may flush */
    nlectl_game *game;
    char *stem, *only_file, *settings;
    uint64_t every, episodes;
    int *error;
    bool owes_log_line, is_recording;
    struct growing_file ttyrec, reproducer, log;
    char *opening, *reseeds; /* the reproducer's text before its keys, and in its list of reseeds */
    uint64_t key_count;
    uint32_t checksum;
    int64_t now, waiting_since;
    size_t waiting_digits, waiting_size;
    char digits[BZIP2_MOST_INPUT / HEADER_SIZE * 2];
    uint8_t records[BZIP2_MOST_INPUT];
};

__attribute__((format(printf, 1, 2))) static char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

static void replace(char **text, char *new_text)
{
    free(*text);
    *text = new_text;
}

static int64_t current_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t) now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;
}

static void report(nlectl_tape *tape, int error)
{
    if (!error)
        return;
    __atomic_store_n(tape->error, error, __ATOMIC_RELAXED);
    tape->is_recording = false;
}

static int write_keys(nlectl_tape *tape)
{
    if (!tape->opening || !tape->reseeds)
        return ENOMEM;
    const char *reseeds = tape->reseeds;
    char *text = formatted("%s%.*s\"%s%s%s}\n", tape->opening, (int) tape->waiting_digits,
                           tape->digits, *reseeds ? ", \"reseeds\": [" : "", reseeds,
                           *reseeds ? "]" : "");
    if (!text)
        return ENOMEM;
    size_t body_size = strlen(tape->opening) + tape->waiting_digits;
    int error = grow_file(&tape->reproducer, text, body_size, strlen(text));
    free(text);
    tape->opening[0] = '\0';
    return error;
}

static int write_records(nlectl_tape *tape)
{
    size_t start = tape->ttyrec.body_size ? 0 : strlen(BZIP2_START);
    uint8_t *bytes = malloc(start + BZIP2_MOST_OUTPUT + BZIP2_END_SIZE);
    if (!bytes)
        return ENOMEM;
    memcpy(bytes, BZIP2_START, start);
    size_t size = bzip2_block(tape->records, tape->waiting_size, bytes + start, &tape->checksum);
    bzip2_end(bytes + start + size, tape->checksum);
    int error = size ? grow_file(&tape->ttyrec, bytes, start + size, start + size + BZIP2_END_SIZE)
                     : ENOMEM;
    free(bytes);
    return error;
}

/* The reproducer goes first, so that it holds every key of the recording. */
static void flush(nlectl_tape *tape)
{
    if (tape->is_recording)
        report(tape, write_keys(tape));
    if (tape->is_recording && tape->waiting_size)
        report(tape, write_records(tape));
    tape->waiting_size = tape->waiting_digits = 0;
}

/* Every target is little-endian, as the format is. */
static void add_record(nlectl_tape *tape, nlectl_channel channel, const void *bytes, size_t size)
{
    if (tape->waiting_size + HEADER_SIZE + size > BZIP2_MOST_INPUT)
        flush(tape);
    if (!tape->waiting_size)
        tape->waiting_since = tape->now;
    uint8_t *record = tape->records + tape->waiting_size;
    uint32_t header[] = {tape->now / MICROSECONDS, tape->now % MICROSECONDS, size};
    memcpy(record, header, sizeof header);
    record[sizeof header] = channel;
    memcpy(record + HEADER_SIZE, bytes, size);
    tape->waiting_size += HEADER_SIZE + size;
}

static struct feed *feed_of(const nlectl_game *game)
{
    return (struct feed *) block_at(game, FEED_START);
}

static void add_output(nlectl_tape *tape)
{
    struct feed *feed = feed_of(tape->game);
    if (tape->is_recording && feed->output_size)
        add_record(tape, NLECTL_OUTPUT, feed->output, feed->output_size);
    feed->output_size = 0;
}

bool record_full_feed(nlectl_tape *tape)
{
    if (feed_of(tape->game)->output_size < FEED_SIZE)
        return false;
    pthread_mutex_lock(&tape->lock);
    add_output(tape);
    pthread_mutex_unlock(&tape->lock);
    return true;
}

void record_key(nlectl_tape *tape, uint8_t key)
{
    pthread_mutex_lock(&tape->lock);
    if (tape->is_recording) {
        tape->now = current_time();
        add_record(tape, NLECTL_KEY, &key, 1);
        tape->digits[tape->waiting_digits++] = "0123456789abcdef"[key / 16];
        tape->digits[tape->waiting_digits++] = "0123456789abcdef"[key % 16];
        tape->key_count++;
    }
    pthread_mutex_unlock(&tape->lock);
}

static void write_log_line(nlectl_tape *tape)
{
    char *line = feed_of(tape->game)->log_line;
    line[strcspn(line, "\n")] = '\0';
    if (!*line || !tape->owes_log_line)
        return;
    const char *name = tape->ttyrec.body_size ? strrchr(tape->ttyrec.path, '/') + 1 : "";
    char *text = formatted("%s%s%s\n", line, *name ? "\tttyrecname=" : "", name);
    for (char *c = text; c && *c; c++) /* nle's importer takes ASCII alone */
        *c = *c & 0x80 ? '?' : *c;
    report(tape, text ? grow_file(&tape->log, text, strlen(text), strlen(text)) : ENOMEM);
    free(text);
}

void record_run(nlectl_tape *tape)
{
    pthread_mutex_lock(&tape->lock);
    add_output(tape);
    int32_t score = state_of(tape->game)->frame.blstats[NLE_BL_SCORE];
    if (tape->is_recording)
        add_record(tape, NLECTL_SCORE, &score, sizeof score);
    bool is_over = tape->game->control.status != NLECTL_OK;
    if (is_over || (tape->is_recording && !tape->key_count))
        flush(tape);
    if (is_over) {
        write_log_line(tape);
        tape->is_recording = tape->owes_log_line = false;
    }
    tape->game->next_record = tape->records + tape->waiting_size;
    tape->game->next_digits = tape->digits + tape->waiting_digits;
    pthread_mutex_unlock(&tape->lock);
}

static char *seeds_as_json(const nlectl_seeds *seeds)
{
    char lgen[24] = "null";
    if (seeds->use_lgen)
        snprintf(lgen, sizeof lgen, "%" PRIu64, seeds->lgen);
    else if (seeds->core == seeds->disp)
        return formatted("%" PRIu64, seeds->core);
    return formatted("{\"core\": %" PRIu64 ", \"disp\": %" PRIu64 ", \"lgen\": %s}", seeds->core,
                     seeds->disp, lgen);
}

void record_reseed(nlectl_tape *tape, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&tape->lock);
    if (tape->is_recording) {
        char *seed = seeds_as_json(seeds), *earlier = tape->reseeds, *all = NULL;
        if (seed && earlier)
            all = formatted("%s%s{\"at\": %" PRIu64 ", \"seed\": %s}", earlier,
                            *earlier ? ", " : "", tape->key_count, seed);
        replace(&tape->reseeds, all);
        free(seed);
    }
    pthread_mutex_unlock(&tape->lock);
}

bool begin_episode(nlectl_tape *tape, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&tape->lock);
    uint64_t episode = tape->episodes++;
    bool is_chosen = tape->is_recording = tape->every && episode % tape->every == 0;
    tape->owes_log_line = true;
    feed_of(tape->game)->output_size = feed_of(tape->game)->log_line[0] = 0;
    tape->key_count = tape->checksum = 0;
    tape->now = current_time();

    char number[24] = "", *seed = seeds_as_json(seeds);
    if (!tape->only_file)
        snprintf(number, sizeof number, ".%" PRIu64, episode);
    rename_file(&tape->ttyrec, tape->only_file ? strdup(tape->only_file)
                                               : formatted("%s%s.ttyrec3.bz2", tape->stem, number));
    rename_file(&tape->reproducer, formatted("%s%s.json", tape->stem, number));
    replace(&tape->reseeds, strdup(""));
    replace(&tape->opening, is_chosen && seed && tape->settings
                                ? formatted("{%s, \"seed\": %s, \"keys\": \"", tape->settings, seed)
                                : NULL);
    free(seed);
    pthread_mutex_unlock(&tape->lock);
    return is_chosen;
}

static void press_escape(nlectl_game *game, int times)
{
    game->control.key = ESCAPE;
    while (times-- && game->control.status == NLECTL_OK)
        run_game(game);
}

/* Only NetHack can work out a game's line in the xlogfile, so a running game is made to quit. */
void end_episode(nlectl_tape *tape)
{
    nlectl_game *game = tape->game;
    pthread_mutex_lock(&tape->lock);
    flush(tape);
    tape->is_recording = false;
    pthread_mutex_unlock(&tape->lock);
    if (!tape->owes_log_line)
        return;
    state_of(game)->wanted &= ~WANT_TERMINAL;
    press_escape(game, KEYS_TO_LEAVE_A_PROMPT); /* a hero who was dying does die */
    game->control.must_quit = true;
    press_escape(game, KEYS_TO_END_A_GAME);
    game->control.must_quit = false;
    if (game->control.status == NLECTL_OK)
        game->control.status = NLECTL_NOT_RUNNING;
    record_run(tape);
}

nlectl_tape *nlectl_create_tape(uint64_t every, int *error)
{
    nlectl_tape *tape = calloc(1, sizeof *tape);
    if (!tape)
        return NULL;
    pthread_mutex_init(&tape->lock, NULL);
    tape->every = every;
    tape->error = error;
    return tape;
}

bool nlectl_name_tape(nlectl_tape *tape, const char *stem, const char *only_file)
{
    pthread_mutex_init(&tape->lock, NULL); /* its holder may be a thread that a fork left behind */
    tape->is_recording = tape->owes_log_line = false;
    replace(&tape->stem, strdup(stem));
    replace(&tape->only_file, only_file ? strdup(only_file) : NULL);
    rename_file(&tape->log, formatted("%s.xlogfile", stem));
    return tape->stem && !only_file == !tape->only_file;
}

nlectl_status nlectl_attach_tape(nlectl_tape *tape, nlectl_game *game, const char *settings)
{
    nlectl_game *earlier = tape->game;
    if (earlier) {
        if (!claim(earlier))
            return NLECTL_BUSY;
        end_episode(tape);
        earlier->control.tape = NULL;
        release(earlier, NLECTL_OK);
    }
    tape->game = game;
    replace(&tape->settings, game ? strdup(settings) : NULL);
    if (game)
        game->control.tape = tape;
    return NLECTL_OK;
}

void nlectl_flush_tapes(nlectl_tape *const *tapes, size_t count, int64_t least_age)
{
    int64_t now = current_time();
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&tapes[i]->lock);
        if (tapes[i]->waiting_size && llabs(now - tapes[i]->waiting_since) >= least_age)
            flush(tapes[i]);
        pthread_mutex_unlock(&tapes[i]->lock);
    }
}

void nlectl_destroy_tape(nlectl_tape *tape)
{
    rename_file(&tape->ttyrec, NULL);
    rename_file(&tape->reproducer, NULL);
    rename_file(&tape->log, NULL);
    char *texts[] = {tape->stem, tape->only_file, tape->settings, tape->opening, tape->reseeds};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
    pthread_mutex_destroy(&tape->lock);
    free(tape);
}
