/* Tasks: nle's rules for answering prompts, paying rewards and ending episodes. */
#include <string.h>

#include "host.h"

enum { SPACE = ' ', ESCAPE = 0x1b, MOST_AUTOMATIC_KEYS = 100000 };
enum { LARGEST_EXPONENT = 1000 }; /* so that the "exp" penalty, and sums of it, stay finite */

/* Questions that hold one of these go to the agent. */
static const char *const AGENTS_QUESTIONS[] = {"eat", "attack", "direction?", "pray"};

static const struct frame *frame_of(const nlectl_task *task)
{
    return &state_of(task->game)->frame;
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static void note_frame(nlectl_task *task, bool is_new_page)
{
    const struct frame *frame = frame_of(task);
    nlectl_outcome *outcome = task->outcome;
    if (outcome->status != NLECTL_OK || !frame->in_play)
        return;
    outcome->score = frame->blstats[NLE_BL_SCORE];
    outcome->depth = frame->blstats[NLE_BL_DEPTH];
    outcome->turns = frame->blstats[NLE_BL_TIME];

    if (!task->messages || !is_new_page)
        return;
    bool question_waits = frame->misc[WAITS_FOR_KEY] && frame->misc[WAITS_FOR_SPACE];
    const uint8_t *page = question_waits ? frame->page_before_question : frame->message;
    size_t length = strnlen((const char *) page, MESSAGE_SIZE);
    size_t used = outcome->messages_size;
    if (length && used + length < NLECTL_MESSAGES_SIZE) {
        memcpy(task->messages + used, page, length);
        task->messages[used + length] = '\0';
        outcome->messages_size = used + length + 1;
    }
}

static bool press(nlectl_task *task, int key)
{
    const struct frame *frame = frame_of(task);
    uint32_t messages_before = frame->message_count;
    /* The message that overflows a page has been counted before that page's --More--. */
    bool turns_page = frame->misc[WAITS_FOR_SPACE] && (key == SPACE || key == '\r' || key == '\n');
    task->outcome->status = step_prepared(task->game, key);
    note_frame(task, turns_page || frame->message_count != messages_before);
    return task->outcome->status == NLECTL_OK;
}

static bool is_for_the_agent(const nlectl_task *task)
{
    char message[MESSAGE_SIZE + 1] = "";
    memcpy(message, frame_of(task)->message, MESSAGE_SIZE);
    for (size_t i = 0; i < sizeof AGENTS_QUESTIONS / sizeof *AGENTS_QUESTIONS; i++)
        if (strstr(message, AGENTS_QUESTIONS[i]))
            return true;
    return task->rules->allow_all_yn_questions;
}

static void answer_prompts(nlectl_task *task)
{
    const struct frame *frame = frame_of(task);
    for (int keys = 0; keys < MOST_AUTOMATIC_KEYS; keys++) {
        bool game_over = frame->program_state[GAME_OVER];
        if (!game_over && task->rules->allow_all_modes)
            return;
        if (!game_over && !frame->misc[WAITS_FOR_SPACE] && !frame->misc[WAITS_FOR_LINE]) {
            /* As in nle, what follows a declined question is the agent's, unless it is the end. */
            bool declines = frame->misc[WAITS_FOR_KEY] && !is_for_the_agent(task);
            if (!declines || !press(task, ESCAPE) || !frame->program_state[GAME_OVER])
                return;
        } else if (!press(task, frame->misc[WAITS_FOR_SPACE] ? SPACE : ESCAPE)) {
            return;
        }
    }
}

static bool is_beside_hero(const nlectl_task *task)
{
    const struct frame *frame = frame_of(task);
    int x = frame->blstats[NLE_BL_X], y = frame->blstats[NLE_BL_Y];
    for (int row = y > 0 ? y - 1 : 0; row <= y + 1 && row < MAP_ROWS; row++)
        for (int column = x > 0 ? x - 1 : 0; column <= x + 1 && column < MAP_COLUMNS; column++)
            if (frame->glyphs[row][column] >= task->rules->first_glyph_beside
                && frame->glyphs[row][column] < task->rules->end_glyph_beside)
                return true;
    return false;
}

static bool has_succeeded(const nlectl_task *task)
{
    const nlectl_rules *rules = task->rules;
    return rules->reward == NLECTL_REWARD_SUCCESS
           && (!rules->on_stairs_down || frame_of(task)->internal[ON_STAIRS_DOWN])
           && (!rules->end_glyph_beside || is_beside_hero(task));
}

static int64_t newly_explored(nlectl_task *task)
{
    const struct frame *frame = frame_of(task);
    const int16_t *glyphs = frame->glyphs[0];
    int seen = 0;
    for (size_t i = 0; i < MAP_ROWS * MAP_COLUMNS; i++)
        seen += glyphs[i] != frame->blank_glyph;
    size_t level =
        frame->blstats[NLE_BL_DNUM] * NLECTL_LEVELS_IN_BRANCH + frame->blstats[NLE_BL_DLEVEL];
    uint16_t *before = &task->progress.explored[level % NLECTL_LEVEL_COUNT];
    int gain = seen - *before;
    *before = seen;
    return gain;
}

/* The quantity whose change is the reward. */
static int64_t measure(const nlectl_task *task)
{
    const struct frame *frame = frame_of(task);
    switch (task->rules->reward) {
    case NLECTL_REWARD_SCORE: return frame->blstats[NLE_BL_SCORE];
    case NLECTL_REWARD_GOLD: return frame->blstats[NLE_BL_GOLD];
    case NLECTL_REWARD_NUTRITION: return frame->internal[NUTRITION];
    default: return 0;
    }
}

static int64_t gain(nlectl_task *task)
{
    if (task->rules->reward == NLECTL_REWARD_EXPLORATION)
        return newly_explored(task);
    int64_t change = measure(task) - task->progress.measure;
    task->progress.measure += change;
    return task->rules->reward == NLECTL_REWARD_NUTRITION && change < 0 ? 0 : change;
}

static double penalty(const nlectl_rules *rules, int64_t frozen, int64_t turns)
{
    double times = 1;
    switch (rules->penalty_mode) {
    case NLECTL_PENALTY_CONSTANT: times = frozen > 0; break;
    case NLECTL_PENALTY_LINEAR: times = frozen; break;
    case NLECTL_PENALTY_SQUARE: times = (double) frozen * frozen; break;
    case NLECTL_PENALTY_ALWAYS: break;
    case NLECTL_PENALTY_EXP:
        for (int i = 0; i < frozen && i < LARGEST_EXPONENT; i++)
            times *= 2;
    }
    /* Kept apart, or arm64 would fuse a multiplication with the sum and round differently. */
    double for_steps = times * rules->penalty_step, for_time = turns * rules->penalty_time;
    return 0.0 + for_steps + for_time;
}

static void judge(nlectl_task *task, int64_t turns_before)
{
    const nlectl_rules *rules = task->rules;
    nlectl_progress *progress = &task->progress;
    nlectl_outcome *outcome = task->outcome;
    int64_t turns = outcome->turns - turns_before;
    progress->steps++;
    progress->frozen_steps = turns || outcome->status != NLECTL_OK ? 0 : progress->frozen_steps + 1;
    outcome->reward = penalty(rules, progress->frozen_steps, turns);

    if (outcome->status == NLECTL_DONE) {
        outcome->end_status = NLECTL_DEATH;
        outcome->score = frame_of(task)->ending.score;
        outcome->is_ascended = frame_of(task)->ending.ascended;
        if (rules->reward >= NLECTL_REWARD_GOLD)
            outcome->reward = 0;
    } else if (outcome->status != NLECTL_OK) {
        outcome->end_status = NLECTL_ABORTED;
        outcome->reward = 0;
    } else if (has_succeeded(task)) {
        outcome->end_status = NLECTL_SUCCESS;
        outcome->reward += rules->success_reward;
    } else {
        outcome->reward += gain(task);
        if (rules->no_progress_timeout && progress->frozen_steps >= rules->no_progress_timeout)
            outcome->end_status = NLECTL_ABORTED;
    }
    outcome->terminated = outcome->end_status > NLECTL_RUNNING;
    outcome->truncated = outcome->end_status == NLECTL_ABORTED
                         || (rules->max_steps && progress->steps >= rules->max_steps);
    if ((outcome->terminated || outcome->truncated) && outcome->end_status != NLECTL_SUCCESS)
        outcome->reward += rules->failure_reward;
}

/* The parts of an outcome that belong to one step. */
static void clear_step(nlectl_outcome *outcome)
{
    outcome->reward = 0;
    outcome->messages_size = 0;
    outcome->began = false;
}

static nlectl_status step(nlectl_task *task, int key)
{
    nlectl_outcome *outcome = task->outcome;
    /* A reset cannot say that its episode is over, so if the hero died in it, this step does. */
    bool died_in_reset = outcome->began && outcome->status == NLECTL_DONE;
    if (outcome->terminated || outcome->truncated
        || (nlectl_state(task->game) != NLECTL_OK && !died_in_reset))
        return NLECTL_NOT_RUNNING;
    int64_t turns_before = outcome->turns;
    clear_step(outcome);
    if (task->place)
        state_of(task->game)->frame.place.object_count = 0;
    if (!died_in_reset && press(task, key))
        answer_prompts(task);
    if (outcome->status <= NLECTL_CRASHED)
        judge(task, turns_before);
    nlectl_task_show(task);
    return outcome->status;
}

nlectl_status nlectl_task_step(nlectl_task *task, int key, const nlectl_handout *handouts)
{
    nlectl_status status = prepare_for_faults() ? step(task, key) : NLECTL_NO_MEMORY;
    hand_out(handouts, 0);
    return status;
}

static nlectl_seeds next_seeds(nlectl_task *task)
{
    nlectl_progress *progress = &task->progress;
    if (progress->has_next_seeds) {
        progress->has_next_seeds = false;
        return progress->next_seeds;
    }
    uint64_t seed = next_random(&progress->seed_stream) >> 11; /* 53 bits, which JSON holds */
    if (task->rules->seed_count)
        seed = task->rules->seeds[seed % task->rules->seed_count];
    return (nlectl_seeds) {.core = seed, .disp = seed};
}

nlectl_status nlectl_task_reset(nlectl_task *task)
{
    nlectl_outcome *outcome = task->outcome;
    const struct frame *frame = frame_of(task);
    nlectl_seeds seeds = next_seeds(task);
    *outcome = (nlectl_outcome) {.seed = seeds.core, .began = true};
    outcome->status = nlectl_reset(task->game, &seeds);
    note_frame(task, true);
    for (int keys = 0; outcome->status == NLECTL_OK && !frame->program_state[IN_MOVE_LOOP]
                       && keys < MOST_AUTOMATIC_KEYS; keys++)
        press(task, frame->misc[WAITS_FOR_LINE] && !frame->misc[WAITS_FOR_SPACE] ? ESCAPE : SPACE);

    task->progress.steps = task->progress.frozen_steps = 0;
    task->progress.measure = measure(task);
    memset(task->progress.explored, 0, sizeof task->progress.explored);
    nlectl_task_show(task);
    return outcome->status;
}

void nlectl_task_attach(nlectl_task *task, nlectl_game *game)
{
    task->game = game;
    game->belongs_to_task = true;
    game->wanted |= task->place ? WANT_PLACE : 0;
}

void run_order(nlectl_task *task, int order, bool autoreset)
{
    nlectl_outcome *outcome = task->outcome;
    if (order == NLECTL_SKIP)
        return;
    if (order == NLECTL_RESET || (autoreset && (outcome->terminated || outcome->truncated)))
        nlectl_task_reset(task);
    else
        outcome->status = step(task, order);
}
