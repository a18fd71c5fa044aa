/* What a step pays, and whether it ends its episode. Every kind of task ends through settle_step. */
#include "host.h"

enum { LARGEST_EXPONENT = 1000 };  /* so that the "exp" penalty, and sums of it, stay finite */
enum { SEEN_BEFORE = UINT16_MAX }; /* in `explored`: the hero was there before the episode began */

/* The first of the nine squares decides, row by row. The hero's own gives the key that waits. */
int key_towards(const nlectl_slot *slot, int first_glyph, int end_glyph)
{
    static const char KEYS[3][4] = {"yku", "h.l", "bjn"};
    const struct frame *frame = frame_of(slot);
    int x = frame->blstats[NLE_BL_X], y = frame->blstats[NLE_BL_Y];
    for (int row = y > 0 ? y - 1 : 0; row <= y + 1 && row < MAP_ROWS; row++)
        for (int column = x > 0 ? x - 1 : 0; column <= x + 1 && column < MAP_COLUMNS; column++)
            if (frame->glyphs[row][column] >= first_glyph && frame->glyphs[row][column] < end_glyph)
                return KEYS[row - y + 1][column - x + 1];
    return 0;
}

static bool is_puzzle(const nlectl_rules *rules) { return rules->reward >= NLECTL_REWARD_PITS; }

static int count_shown(const struct frame *frame, uint8_t symbol)
{
    const uint8_t *chars = (const uint8_t *) frame->chars;
    uint16_t count = 0;
    for (size_t i = 0; i < sizeof frame->chars; i++)
        count += chars[i] == symbol;
    return count;
}

static int open_pits(const struct frame *frame)
{
    uint8_t pit = frame->interface.pit, hole = frame->interface.hole;
    return count_shown(frame, pit) + (hole == pit ? 0 : count_shown(frame, hole));
}

static int covered_fountains(const struct frame *frame)
{
    int count = 0;
    for (int i = 0; i < frame->fountain_count; i++)
        count += frame->chars[frame->fountains[i].row][frame->fountains[i].column]
                 == frame->interface.boulder;
    return count;
}

static bool has_succeeded(const nlectl_slot *slot)
{
    const nlectl_rules *rules = slot->rules;
    const struct frame *frame = frame_of(slot);
    if (rules->reward == NLECTL_REWARD_BOULDERS)
        return covered_fountains(frame) == frame->fountain_count
               && count_shown(frame, frame->interface.boulder) == frame->fountain_count;
    return (rules->on_stairs_down || rules->end_glyph_beside)
           && (!rules->on_stairs_down || frame->internal[ON_STAIRS_DOWN])
           && (!rules->end_glyph_beside
               || key_towards(slot, rules->first_glyph_beside, rules->end_glyph_beside))
           && (rules->reward != NLECTL_REWARD_PITS || !open_pits(frame));
}

static int64_t newly_explored(nlectl_slot *slot)
{
    const struct frame *frame = frame_of(slot);
    const int16_t *glyphs = frame->glyphs[0];
    int seen = 0;
    for (size_t i = 0; i < MAP_ROWS * MAP_COLUMNS; i++)
        seen += glyphs[i] != frame->blank_glyph;
    size_t level = level_index(frame->blstats[NLE_BL_DNUM], frame->blstats[NLE_BL_DLEVEL]);
    uint16_t *before = &slot->progress.explored[level];
    int gain = *before == SEEN_BEFORE ? 0 : seen - *before;
    *before = seen;
    return gain;
}

/* The quantity whose change is the reward. */
static int64_t measure(const nlectl_slot *slot)
{
    const struct frame *frame = frame_of(slot);
    switch (slot->rules->reward) {
    case NLECTL_REWARD_SCORE: return frame->blstats[NLE_BL_SCORE];
    case NLECTL_REWARD_GOLD: return frame->blstats[NLE_BL_GOLD];
    case NLECTL_REWARD_NUTRITION: return frame->internal[NUTRITION];
    case NLECTL_REWARD_PITS: return -open_pits(frame);
    case NLECTL_REWARD_BOULDERS: return covered_fountains(frame);
    default: return 0;
    }
}

static int64_t gain(nlectl_slot *slot)
{
    if (slot->rules->reward == NLECTL_REWARD_EXPLORATION)
        return newly_explored(slot);
    int64_t change = measure(slot) - slot->progress.measure;
    slot->progress.measure += change;
    return slot->rules->reward == NLECTL_REWARD_NUTRITION && change < 0 ? 0 : change;
}

static double penalty(const nlectl_rules *rules, int64_t frozen, int64_t turns)
{
    if (is_puzzle(rules))
        return rules->penalty_time;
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

void begin_progress(nlectl_slot *slot)
{
    slot->progress = (nlectl_progress) {.measure = measure(slot)};
    note_progression(slot);
    if (!slot->start || slot->rules->reward != NLECTL_REWARD_EXPLORATION)
        return;
    for (size_t level = 0; level < NLECTL_LEVEL_COUNT; level++)
        if (frame_of(slot)->levels_shown[level / 8] >> level % 8 & 1)
            slot->progress.explored[level] = SEEN_BEFORE;
    skip_gains(slot);
}

void skip_gains(nlectl_slot *slot)
{
    if (slot->outcome->status == NLECTL_OK)
        gain(slot);
}

static bool is_void(const nlectl_slot *slot)
{
    const nlectl_rules *rules = slot->rules;
    int64_t steps = slot->progress.steps;
    return rules->first_void_step && steps >= rules->first_void_step
           && (steps == rules->max_steps || steps == slot->wrapper_step_limit);
}

void judge_step(nlectl_slot *slot, int key, int64_t turns)
{
    nlectl_progress *progress = &slot->progress;
    nlectl_outcome *outcome = slot->outcome;
    bool is_live = outcome->status == NLECTL_OK;
    bool is_free = outcome->status == NLECTL_CRASHED
                   || (!is_live && slot->rules->reward >= NLECTL_REWARD_GOLD);
    progress->steps++;
    progress->frozen_steps = turns || !is_live ? 0 : progress->frozen_steps + 1;
    outcome->penalty = is_free ? 0 : penalty(slot->rules, progress->frozen_steps, turns);
    outcome->verdict = is_live && has_succeeded(slot) ? NLECTL_SUCCEEDED : NLECTL_UNDECIDED;
    slot->earned = 0;
    slot->is_void = is_void(slot);
    if (slot->watches && outcome->status != NLECTL_CRASHED && !slot->is_void)
        judge_watches(slot, key);
    slot->is_unsettled = true;
}

/* The first of these that holds decides. The step limit is not among them: it only truncates. */
static nlectl_end_status end_status(const nlectl_slot *slot)
{
    int64_t timeout = slot->rules->no_progress_timeout;
    if (slot->outcome->status == NLECTL_CRASHED)
        return NLECTL_ABORTED;
    if (slot->outcome->status == NLECTL_DONE || slot->outcome->verdict == NLECTL_FAILED)
        return NLECTL_DEATH;
    if (slot->outcome->verdict == NLECTL_SUCCEEDED && !slot->is_void)
        return NLECTL_SUCCESS;
    return timeout && slot->progress.frozen_steps >= timeout ? NLECTL_ABORTED : NLECTL_RUNNING;
}

void settle_step(nlectl_slot *slot)
{
    const nlectl_rules *rules = slot->rules;
    nlectl_outcome *outcome = slot->outcome;
    int64_t steps = slot->progress.steps;
    outcome->end_status = end_status(slot);
    outcome->terminated = outcome->end_status > NLECTL_RUNNING;
    outcome->truncated =
        outcome->end_status == NLECTL_ABORTED || (rules->max_steps && steps >= rules->max_steps);
    if (outcome->status == NLECTL_DONE) {
        outcome->score = frame_of(slot)->ending.score;
        outcome->is_ascended = frame_of(slot)->ending.ascended;
    }

    double gained = outcome->status == NLECTL_OK ? gain(slot) * rules->reward_scale : 0;
    if (is_puzzle(rules) && (outcome->terminated || slot->is_void))
        gained = outcome->penalty = 0;
    outcome->reward = outcome->penalty + gained;
    if (outcome->end_status == NLECTL_SUCCESS)
        outcome->reward += rules->success_reward;
    else if (has_ended(outcome) || steps == slot->wrapper_step_limit)
        outcome->reward += rules->failure_reward;
    outcome->reward += slot->earned;
    note_progression(slot);
    slot->is_unsettled = false;
}
