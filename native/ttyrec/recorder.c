/* Turns a game's output, keys and scores into ttyrec3 records, and compresses them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bzip2.h"
#include "host/host.h"

enum { HEADER_SIZE = 13, MICROSECONDS = 1000000, ESCAPE = '\033' };
enum { KEYS_TO_LEAVE_A_PROMPT = 8, KEYS_TO_END_A_GAME = 200 };

_Static_assert(BZIP2_END_SIZE == NLECTL_STREAM_END_SIZE, "the end of a stream");

struct nlectl_recorder {
    pthread_mutex_t lock; /* the game's thread adds records, and any other may take them */
    nlectl_game *game;
    bool *own_flag, *shared_flag;
    bool records_next, is_recording, has_keys, has_blocks, is_lost;
    nlectl_history *history; /* since the last take */
    uint8_t *blocks;
    nlectl_recording taken;
    size_t blocks_size;
    uint32_t checksum;
    int64_t now, waiting_since;
    size_t waiting_size;
    uint8_t records[BZIP2_MOST_INPUT];
};

static int64_t current_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t) now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;
}

static void raise_flags(nlectl_recorder *recorder)
{
    __atomic_store_n(recorder->own_flag, true, __ATOMIC_RELAXED);
    __atomic_store_n(recorder->shared_flag, true, __ATOMIC_RELEASE);
}

static void require_memory(nlectl_recorder *recorder, bool was_allocated)
{
    if (was_allocated)
        return;
    recorder->is_lost = true;
    recorder->is_recording = false;
    raise_flags(recorder);
}

static void compress_records(nlectl_recorder *recorder)
{
    size_t start = recorder->has_blocks ? 0 : strlen(BZIP2_START), size = 0;
    uint8_t *blocks = realloc(recorder->blocks, recorder->blocks_size + start + BZIP2_MOST_OUTPUT);
    if (blocks) {
        uint8_t *next = blocks + recorder->blocks_size;
        memcpy(next, BZIP2_START, start);
        size = bzip2_block(recorder->records, recorder->waiting_size, next + start,
                           &recorder->checksum);
        recorder->blocks = blocks;
        recorder->blocks_size += start + size;
        recorder->has_blocks = true;
    }
    recorder->waiting_size = 0;
    require_memory(recorder, size);
}

/* Every target is little-endian, as the format is. */
static void add_record(nlectl_recorder *recorder, nlectl_channel channel, const void *bytes,
                       size_t size)
{
    if (recorder->waiting_size + HEADER_SIZE + size > BZIP2_MOST_INPUT) {
        compress_records(recorder);
        raise_flags(recorder);
    }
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

void record_key(nlectl_recorder *recorder, uint16_t marked_key)
{
    pthread_mutex_lock(&recorder->lock);
    if (recorder->is_recording) {
        nlectl_history **history = &recorder->history;
        uint8_t key = marked_key;
        recorder->now = current_time();
        recorder->has_keys = true;
        add_record(recorder, NLECTL_KEY, &key, 1);
        require_memory(recorder,
                       (*history || log_nothing(history)) && log_key(history, marked_key));
    }
    pthread_mutex_unlock(&recorder->lock);
}

void record_reseed(nlectl_recorder *recorder, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&recorder->lock);
    if (recorder->is_recording)
        require_memory(recorder, log_seeds(&recorder->history, seeds));
    pthread_mutex_unlock(&recorder->lock);
}

void record_run(nlectl_recorder *recorder)
{
    nlectl_game *game = recorder->game;
    pthread_mutex_lock(&recorder->lock);
    add_output(recorder);
    int32_t score = state_of(game)->frame.blstats[NLE_BL_SCORE];
    if (recorder->is_recording)
        add_record(recorder, NLECTL_SCORE, &score, sizeof score);
    if (game->control.status != NLECTL_OK || (recorder->is_recording && !recorder->has_keys))
        raise_flags(recorder);
    game->next_record = recorder->records + recorder->waiting_size;
    game->recorded_keys = recorder->history;
    pthread_mutex_unlock(&recorder->lock);
}

bool begin_recording(nlectl_recorder *recorder, const nlectl_seeds *seeds)
{
    pthread_mutex_lock(&recorder->lock);
    bool is_chosen = recorder->is_recording = recorder->records_next;
    recorder->records_next = false;
    recorder->now = current_time();
    buffer_of(recorder->game)->output_size = 0;
    pthread_mutex_unlock(&recorder->lock);
    record_reseed(recorder, seeds);
    return is_chosen;
}

static void free_taken(nlectl_recorder *recorder)
{
    nlectl_release_history(recorder->taken.history);
    free(recorder->taken.blocks);
    recorder->taken = (nlectl_recording) {0};
}

nlectl_status nlectl_prepare_recording(nlectl_recorder *recorder, bool is_recorded)
{
    if (!claim(recorder->game))
        return NLECTL_BUSY;
    nlectl_release_history(recorder->history);
    recorder->history = NULL;
    free_taken(recorder);
    recorder->records_next = is_recorded;
    recorder->is_recording = recorder->has_keys = recorder->has_blocks = recorder->is_lost = false;
    recorder->blocks_size = recorder->waiting_size = recorder->checksum = 0;
    buffer_of(recorder->game)->log_line[0] = '\0';
    return release(recorder->game, NLECTL_OK);
}

void nlectl_forget_parent(nlectl_recorder *recorder)
{
    pthread_mutex_init(&recorder->lock, NULL); /* a thread that the fork left behind may hold it */
    recorder->records_next = recorder->is_recording = false;
}

static void press_escape(nlectl_game *game, int times)
{
    game->control.key = ESCAPE;
    while (times-- && game->control.status == NLECTL_OK)
        run_game(game);
}

/* Only NetHack can work out a game's line in the xlogfile, and only as the game ends. */
static void quit(nlectl_game *game)
{
    press_escape(game, KEYS_TO_LEAVE_A_PROMPT); /* a hero who was dying does die */
    game->control.must_quit = true;
    press_escape(game, KEYS_TO_END_A_GAME);
    game->control.must_quit = false;
    if (game->control.status == NLECTL_OK)
        game->control.status = NLECTL_NOT_RUNNING;
}

void nlectl_drop_recording(nlectl_recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->is_recording = false;
    pthread_mutex_unlock(&recorder->lock);
}

nlectl_status nlectl_stop_recording(nlectl_recorder *recorder, bool quits)
{
    nlectl_game *game = recorder->game;
    if (!claim(game))
        return NLECTL_BUSY;
    nlectl_drop_recording(recorder);
    state_of(game)->wanted &= quits ? ~WANT_TERMINAL : ~WANT_RECORDING;
    if (quits)
        quit(game);
    return release(game, NLECTL_OK);
}

const nlectl_recording *nlectl_take_recording(nlectl_recorder *recorder, uint64_t written,
                                              int64_t least_age)
{
    nlectl_recording *taken = &recorder->taken;
    if (taken->number > written)
        return taken;
    free_taken(recorder);
    pthread_mutex_lock(&recorder->lock);
    if (recorder->waiting_size && llabs(current_time() - recorder->waiting_since) >= least_age)
        compress_records(recorder);
    *taken = (nlectl_recording) {.number = written + 1, .is_lost = recorder->is_lost};
    if (recorder->blocks_size || !least_age) {
        taken->history = recorder->history;
        taken->blocks = recorder->blocks;
        taken->size = recorder->blocks_size;
        bzip2_end(taken->stream_end, recorder->checksum);
        recorder->history = NULL;
        recorder->blocks = NULL;
        recorder->blocks_size = 0;
    }
    pthread_mutex_unlock(&recorder->lock);
    return taken;
}

const char *nlectl_log_line(const nlectl_recorder *recorder)
{
    return buffer_of(recorder->game)->log_line;
}

nlectl_recorder *nlectl_create_recorder(nlectl_game *game, bool *own_flag, bool *shared_flag)
{
    nlectl_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    pthread_mutex_init(&recorder->lock, NULL);
    recorder->game = game;
    recorder->own_flag = own_flag;
    recorder->shared_flag = shared_flag;
    game->control.recorder = recorder;
    return recorder;
}

nlectl_status nlectl_detach_recorder(nlectl_recorder *recorder)
{
    nlectl_game *game = recorder->game;
    if (!claim(game))
        return NLECTL_BUSY;
    if (game->control.recorder == recorder)
        game->control.recorder = NULL;
    return release(game, NLECTL_OK);
}

void nlectl_destroy_recorder(nlectl_recorder *recorder)
{
    nlectl_release_history(recorder->history);
    free(recorder->blocks);
    free_taken(recorder);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder);
}
