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

struct nlectl_recorder {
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

static void report(nlectl_recorder *recorder, int error)
{
    if (!error)
        return;
    __atomic_store_n(recorder->error, error, __ATOMIC_RELAXED);
    recorder->is_recording = false;
}

static int write_keys(nlectl_recorder *recorder)
{
    if (!recorder->opening || !recorder->reseeds)
        return ENOMEM;
    const char *reseeds = recorder->reseeds;
    char *text = formatted("%s%.*s\"%s%s%s}\n", recorder->opening, (int) recorder->waiting_digits,
                           recorder->digits, *reseeds ? ", \"reseeds\": [" : "", reseeds,
                           *reseeds ? "]" : "");
    if (!text)
        return ENOMEM;
    size_t body_size = strlen(recorder->opening) + recorder->waiting_digits;
    int error = grow_file(&recorder->reproducer, text, body_size, strlen(text));
    free(text);
    recorder->opening[0] = '\0';
    return error;
}

static int write_records(nlectl_recorder *recorder)
{
    size_t start = recorder->ttyrec.body_size ? 0 : strlen(BZIP2_START);
    uint8_t *bytes = malloc(start + BZIP2_MOST_OUTPUT + BZIP2_END_SIZE);
    if (!bytes)
        return ENOMEM;
    memcpy(bytes, BZIP2_START, start);
    size_t size = bzip2_block(recorder->records, recorder->waiting_size, bytes + start, &recorder->checksum);
    bzip2_end(bytes + start + size, recorder->checksum);
    int error = size ? grow_file(&recorder->ttyrec, bytes, start + size, start + size + BZIP2_END_SIZE)
                     : ENOMEM;
    free(bytes);
    return error;
}

/* The reproducer goes first, so that it holds every key of the recording. */
static void flush(nlectl_recorder *recorder)
{
    if (recorder->is_recording)
        report(recorder, write_keys(recorder));
    if (recorder->is_recording && recorder->waiting_size)
        report(recorder, write_records(recorder));
    recorder->waiting_size = recorder->waiting_digits = 0;
}

/* Every target is little-endian, as the format is. */
static void add_record(nlectl_recorder *recorder, nlectl_channel channel, const void *bytes, size_t size)
{
    if (recorder->waiting_size + HEADER_SIZE + size > BZIP2_MOST_INPUT)
        flush(recorder);
    if (!recorder->waiting_size)
        recorder->waiting_since = recorder->now;
    uint8_t *record = recorder->records + recorder->waiting_size;
    uint32_t header[] = {recorder->now / MICROSECONDS, recorder->now % MICROSECONDS, size};
    memcpy(record, header, sizeof header);
    record[sizeof header] = channel;
    memcpy(record + HEADER_SIZE, bytes, size);
    recorder->waiting_size += HEADER_SIZE + size;
}

static struct record_buffer *buffer_of(const nlectl_game *game)
{
    return (struct record_buffer *) block_at(game, RECORD_START);
}

static void add_output(nlectl_recorder *recorder)
{
    struct record_buffer *buffer = buffer_of(recorder->game);
    if (recorder->is_recording && buffer->output_size)
        add_record(recorder, NLECTL_OUTPUT, buffer->output, buffer->output_size);
    buffer->output_size = 0;
}

bool record_full_buffer(nlectl_recorder *recorder)
{
    if (buffer_of(recorder->game)->output_size < RECORD_OUTPUT_SIZE)
        return false;
    pthread_mutex_lock(&recorder->lock);
    add_output(recorder);
    pthread_mutex_unlock(&recorder->lock);
    return true;
}

void record_key(nlectl_recorder *recorder, uint8_t key)
{
    pthread_mutex_lock(&recorder->lock);
    if (recorder->is_recording) {
        recorder->now = current_time();
        add_record(recorder, NLECTL_KEY, &key, 1);
        recorder->digits[recorder->waiting_digits++] = "0123456789abcdef"[key / 16];
        recorder->digits[recorder->waiting_digits++] = "0123456789abcdef"[key % 16];
        recorder->key_count++;
    }
    pthread_mutex_unlock(&recorder->lock);
}

static void write_log_line(nlectl_recorder *recorder)
{
    char *line = buffer_of(recorder->game)->log_line;
    line[strcspn(line, "\n")] = '\0';
    if (!*line || !recorder->owes_log_line)
        return;
    const char *name = recorder->ttyrec.body_size ? strrchr(recorder->ttyrec.path, '/') + 1 : "";
    char *text = formatted("%s%s%s\n", line, *name ? "\tttyrecname=" : "", name);
    for (char *c = text; c && *c; c++) /* nle's importer takes ASCII alone */
        *c = *c & 0x80 ? '?' : *c;
    report(recorder, text ? grow_file(&recorder->log, text, strlen(text), strlen(text)) : ENOMEM);
    free(text);
}

void record_run(nlectl_recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    add_output(recorder);
    int32_t score = state_of(recorder->game)->frame.blstats[NLE_BL_SCORE];
    if (recorder->is_recording)
        add_record(recorder, NLECTL_SCORE, &score, sizeof score);
    bool is_over = recorder->game->control.status != NLECTL_OK;
    if (is_over || (recorder->is_recording && !recorder->key_count))
        flush(recorder);
    if (is_over) {
        write_log_line(recorder);
        recorder->is_recording = recorder->owes_log_line = false;
    }
    recorder->game->next_record = recorder->records + recorder->waiting_size;
    recorder->game->next_digits = recorder->digits + recorder->waiting_digits;
    pthread_mutex_unlock(&recorder->lock);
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

void record_reseed(nlectl_recorder *recorder, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&recorder->lock);
    if (recorder->is_recording) {
        char *seed = seeds_as_json(seeds), *earlier = recorder->reseeds, *all = NULL;
        if (seed && earlier)
            all = formatted("%s%s{\"at\": %" PRIu64 ", \"seed\": %s}", earlier,
                            *earlier ? ", " : "", recorder->key_count, seed);
        replace(&recorder->reseeds, all);
        free(seed);
    }
    pthread_mutex_unlock(&recorder->lock);
}

bool begin_episode(nlectl_recorder *recorder, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&recorder->lock);
    uint64_t episode = recorder->episodes++;
    bool is_chosen = recorder->is_recording = recorder->every && episode % recorder->every == 0;
    recorder->owes_log_line = true;
    buffer_of(recorder->game)->output_size = buffer_of(recorder->game)->log_line[0] = 0;
    recorder->key_count = recorder->checksum = 0;
    recorder->now = current_time();

    char number[24] = "", *seed = seeds_as_json(seeds);
    if (!recorder->only_file)
        snprintf(number, sizeof number, ".%" PRIu64, episode);
    rename_file(&recorder->ttyrec, recorder->only_file ? strdup(recorder->only_file)
                                               : formatted("%s%s.ttyrec3.bz2", recorder->stem, number));
    rename_file(&recorder->reproducer, formatted("%s%s.json", recorder->stem, number));
    replace(&recorder->reseeds, strdup(""));
    replace(&recorder->opening, is_chosen && seed && recorder->settings
                                ? formatted("{%s, \"seed\": %s, \"keys\": \"", recorder->settings, seed)
                                : NULL);
    free(seed);
    pthread_mutex_unlock(&recorder->lock);
    return is_chosen;
}

static void press_escape(nlectl_game *game, int times)
{
    game->control.key = ESCAPE;
    while (times-- && game->control.status == NLECTL_OK)
        run_game(game);
}

/* Only NetHack can work out a game's line in the xlogfile, so a running game is made to quit. */
void end_episode(nlectl_recorder *recorder)
{
    nlectl_game *game = recorder->game;
    pthread_mutex_lock(&recorder->lock);
    flush(recorder);
    recorder->is_recording = false;
    pthread_mutex_unlock(&recorder->lock);
    if (!recorder->owes_log_line)
        return;
    state_of(game)->wanted &= ~WANT_TERMINAL;
    press_escape(game, KEYS_TO_LEAVE_A_PROMPT); /* a hero who was dying does die */
    game->control.must_quit = true;
    press_escape(game, KEYS_TO_END_A_GAME);
    game->control.must_quit = false;
    if (game->control.status == NLECTL_OK)
        game->control.status = NLECTL_NOT_RUNNING;
    record_run(recorder);
}

nlectl_recorder *nlectl_create_recorder(uint64_t every, int *error)
{
    nlectl_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    pthread_mutex_init(&recorder->lock, NULL);
    recorder->every = every;
    recorder->error = error;
    return recorder;
}

bool nlectl_name_recorder(nlectl_recorder *recorder, const char *stem, const char *only_file)
{
    pthread_mutex_init(&recorder->lock, NULL); /* its holder may be a thread that a fork left behind */
    recorder->is_recording = recorder->owes_log_line = false;
    replace(&recorder->stem, strdup(stem));
    replace(&recorder->only_file, only_file ? strdup(only_file) : NULL);
    rename_file(&recorder->log, formatted("%s.xlogfile", stem));
    return recorder->stem && !only_file == !recorder->only_file;
}

nlectl_status nlectl_attach_recorder(nlectl_recorder *recorder, nlectl_game *game, const char *settings)
{
    nlectl_game *earlier = recorder->game;
    if (earlier) {
        if (!claim(earlier))
            return NLECTL_BUSY;
        end_episode(recorder);
        earlier->control.recorder = NULL;
        release(earlier, NLECTL_OK);
    }
    recorder->game = game;
    replace(&recorder->settings, game ? strdup(settings) : NULL);
    if (game)
        game->control.recorder = recorder;
    return NLECTL_OK;
}

void nlectl_flush_recorders(nlectl_recorder *const *recorders, size_t count, int64_t least_age)
{
    int64_t now = current_time();
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&recorders[i]->lock);
        if (recorders[i]->waiting_size && llabs(now - recorders[i]->waiting_since) >= least_age)
            flush(recorders[i]);
        pthread_mutex_unlock(&recorders[i]->lock);
    }
}

void nlectl_destroy_recorder(nlectl_recorder *recorder)
{
    rename_file(&recorder->ttyrec, NULL);
    rename_file(&recorder->reproducer, NULL);
    rename_file(&recorder->log, NULL);
    char *texts[] = {recorder->stem, recorder->only_file, recorder->settings, recorder->opening, recorder->reseeds};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder);
}
