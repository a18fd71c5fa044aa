/* Plays one slot's commands, and answers the prompts that nle answers for the agent. */
#include <string.h>

#include "host.h"

enum { SPACE = ' ', ESCAPE = 0x1b, MOST_AUTOMATIC_KEYS = 100000 };
enum { APPLY = 'a', MOST_PUSHES = 100 };

/* Questions that hold one of these go to the agent. */
static const char *const AGENTS_QUESTIONS[] = {"eat", "attack", "direction?", "pray"};

static void note_frame(nlectl_slot *slot, bool is_new_page)
{
    const struct frame *frame = frame_of(slot);
    nlectl_outcome *outcome = slot->outcome;
    if (outcome->status != NLECTL_OK || !frame->in_play)
        return;
    outcome->score = frame->blstats[NLE_BL_SCORE];
    outcome->depth = frame->blstats[NLE_BL_DEPTH];
    outcome->turns = frame->blstats[NLE_BL_TIME];
    if (is_new_page)
        keep_page(slot);
}

static bool press(nlectl_slot *slot, int key, bool is_action)
{
    const struct frame *frame = frame_of(slot);
    uint32_t messages_before = frame->message_count;
    /* The message that overflows a page has been counted before that page's --More--. */
    bool turns_page = frame->misc[WAITS_FOR_SPACE] && (key == SPACE || key == '\r' || key == '\n');
    slot->game->control.events = slot->events;
    slot->outcome->status = step_claimed(slot->game, key, is_action);
    slot->game->control.events = NULL;
    note_frame(slot, turns_page || frame->message_count != messages_before);
    return slot->outcome->status == NLECTL_OK;
}

static bool is_agents_question(const struct frame *frame)
{
    char message[MESSAGE_SIZE + 1] = "";
    memcpy(message, frame->message, MESSAGE_SIZE);
    for (size_t i = 0; i < sizeof AGENTS_QUESTIONS / sizeof *AGENTS_QUESTIONS; i++)
        if (strstr(message, AGENTS_QUESTIONS[i]))
            return true;
    return false;
}

static void answer_prompts(nlectl_slot *slot)
{
    const struct frame *frame = frame_of(slot);
    for (int keys = 0; keys < MOST_AUTOMATIC_KEYS; keys++) {
        bool game_over = frame->program_state[GAME_OVER];
        if (!game_over && slot->rules->allow_all_modes)
            return;
        if (!game_over && !frame->misc[WAITS_FOR_SPACE] && !frame->misc[WAITS_FOR_LINE]) {
            /* As in nle, what follows a declined question is the agent's, unless it is the end. */
            bool declines = frame->misc[WAITS_FOR_KEY] && !slot->rules->allow_all_yn_questions
                            && !is_agents_question(frame);
            slot->has_declined |= declines;
            if (!declines || !press(slot, ESCAPE, false) || !frame->program_state[GAME_OVER])
                return;
        } else {
            slot->has_declined |=
                frame->awaited != NLECTL_PROMPT_MORE && frame->awaited != NLECTL_PROMPT_TEXT;
            keep_closed_menu(slot);
            if (!press(slot, frame->misc[WAITS_FOR_SPACE] ? SPACE : ESCAPE, false))
                return;
        }
    }
}

/* Unlike a slot, nle stops after a declined question even if that has ended the game. */
nlectl_status answer_as_nle(nlectl_game *game, bool leaves_questions)
{
    const struct frame *frame = &state_of(game)->frame;
    nlectl_status status = NLECTL_OK;
    for (int keys = 0; keys < MOST_AUTOMATIC_KEYS && status == NLECTL_OK; keys++) {
        if (frame->misc[WAITS_FOR_SPACE] || frame->misc[WAITS_FOR_LINE])
            status = step_claimed(game, frame->misc[WAITS_FOR_SPACE] ? SPACE : ESCAPE, false);
        else if (frame->misc[WAITS_FOR_KEY] && !leaves_questions
                 && !(frame->in_play && is_agents_question(frame)))
            return step_claimed(game, ESCAPE, false);
        else
            break;
    }
    return status;
}

static void forget_last_key(nlectl_slot *slot)
{
    slot->outcome->messages_size = 0;
    slot->has_declined = false;
    if (slot->place)
        state_of(slot->game)->frame.place.object_count = 0;
    if (slot->events)
        slot->events->count = 0;
}

/*
 * Returns whether the episode can take a key. Only a step can end an episode, so it goes on even
 * if its game has ended or crashed in the reset or at a key pressed on the game itself.
 */
static bool open_step(nlectl_slot *slot)
{
    nlectl_outcome *outcome = slot->outcome;
    outcome->status = nlectl_state(slot->game);
    if (has_ended(outcome) || outcome->status > NLECTL_CRASHED) {
        outcome->status = NLECTL_NOT_RUNNING;
        return false;
    }
    if (slot->progress.key_count != state_of(slot->game)->key_count) {
        /* Keys were pressed on the game itself, and a step pays only for its own. */
        note_frame(slot, false);
        skip_gains(slot);
    }
    outcome->began = false;
    slot->game->control.begins_step = true;
    forget_last_key(slot);
    return true;
}

static void close_command(nlectl_slot *slot)
{
    slot->progress.key_count = state_of(slot->game)->key_count;
    nlectl_update_views(slot);
}

/* The letter of the first item that has "key" in its description, or 0. */
static int letter_of_key(const struct frame *frame)
{
    for (size_t i = 0; i < INVENTORY_SLOTS && frame->inv_letters[i]; i++) {
        char item[TEXT_WIDTH + 1] = "";
        memcpy(item, frame->inv_strs[i], TEXT_WIDTH);
        if (strstr(item, "key"))
            return frame->inv_letters[i];
    }
    return 0;
}

static int key_towards_door(const nlectl_slot *slot)
{
    return key_towards(slot, slot->rules->first_door_glyph, slot->rules->end_door_glyph);
}

static bool press_and_answer(nlectl_slot *slot, int key, bool is_action)
{
    if (slot->outcome->status == NLECTL_OK && press(slot, key, is_action))
        answer_prompts(slot);
    return slot->outcome->status == NLECTL_OK;
}

/* A door may resist. It resists for ever if the key has locked it, so the pushes are counted. */
static void unlock_door(nlectl_slot *slot)
{
    int letter = letter_of_key(frame_of(slot)), direction = key_towards_door(slot);
    if (!letter || !direction || !press(slot, APPLY, false) || !press(slot, letter, false)
        || !press(slot, direction, false) || !press_and_answer(slot, 'y', false))
        return;
    for (int pushes = 0; pushes < MOST_PUSHES; pushes++)
        if (!press_and_answer(slot, direction, false) || !key_towards_door(slot))
            return;
}

static void step(nlectl_slot *slot, int command, bool settles)
{
    bool has_index = command >= NLECTL_INDEXED;
    int key = has_index ? command & UINT8_MAX : command;
    if (!open_step(slot))
        return;
    nlectl_outcome *outcome = slot->outcome;
    if (key == APPLY && slot->rules->end_door_glyph && outcome->status == NLECTL_OK)
        unlock_door(slot);
    if (slot->steps)
        log_step(slot, has_index ? (command - NLECTL_INDEXED) >> 8 : -1);
    slot->turns_before = outcome->turns;
    slot->frozen_steps_before = slot->progress.frozen_steps;
    press_and_answer(slot, key, true);
    if (outcome->status <= NLECTL_CRASHED) {
        judge_step(slot, key, outcome->turns - slot->turns_before);
        if (settles)
            settle_step(slot);
    }
    close_command(slot);
}

/* The step is judged anew, as if this key had been its only one. */
static void continue_step(nlectl_slot *slot, int key)
{
    nlectl_outcome *outcome = slot->outcome;
    forget_last_key(slot);
    if (key == APPLY && slot->rules->end_door_glyph)
        unlock_door(slot);
    press_and_answer(slot, key, false);
    if (outcome->status <= NLECTL_CRASHED) {
        double earned = slot->earned;
        slot->progress.steps--;
        slot->progress.frozen_steps = slot->frozen_steps_before;
        judge_step(slot, key, outcome->turns - slot->turns_before);
        slot->earned += earned;
    }
    close_command(slot);
}

nlectl_status nlectl_continue_step(nlectl_slot *slot, int key)
{
    if (!slot->is_unsettled || nlectl_state(slot->game) != NLECTL_OK)
        return NLECTL_NOT_RUNNING;
    if (!prepare_for_faults())
        return NLECTL_NO_MEMORY;
    if (!claim(slot->game))
        return NLECTL_BUSY;
    continue_step(slot, key);
    return release(slot->game, slot->outcome->status);
}

static void begin_episode(nlectl_slot *slot, bool resets)
{
    nlectl_outcome *outcome = slot->outcome;
    const struct frame *frame = frame_of(slot);
    *outcome = (nlectl_outcome) {.seed = slot->seeds.core, .began = true, .start = slot->start};
    slot->is_unsettled = slot->game->control.begins_step = false;
    if (slot->steps)
        nlectl_clear_steps(slot->steps);
    outcome->status = resets ? reset_claimed(slot->game, &slot->seeds) : nlectl_state(slot->game);
    note_frame(slot, true);
    for (int keys = 0; keys < MOST_AUTOMATIC_KEYS; keys++) {
        if (outcome->status != NLECTL_OK || frame->program_state[IN_MOVE_LOOP])
            break;
        bool wants_line = frame->misc[WAITS_FOR_LINE] && !frame->misc[WAITS_FOR_SPACE];
        press(slot, wants_line ? ESCAPE : SPACE, false);
    }
    if (!resets && outcome->status == NLECTL_OK)
        answer_prompts(slot);
    if (slot->events)
        slot->events->count = 0;
    begin_progress(slot);
    close_command(slot);
}

void run_command(nlectl_slot *slot, int command, bool settles)
{
    if (command == NLECTL_SKIP)
        return;
    if (!claim(slot->game)) {
        slot->outcome->status = NLECTL_BUSY;
        return;
    }
    if (command == NLECTL_RESET || command == NLECTL_RESUME)
        begin_episode(slot, command == NLECTL_RESET);
    else
        step(slot, command, settles);
    release(slot->game, NLECTL_OK);
}

static nlectl_status run_alone(nlectl_slot *slot, int key, bool settles, nlectl_outputs *outputs)
{
    if (!prepare_for_faults())
        return NLECTL_NO_MEMORY;
    run_command(slot, key, settles);
    copy_row(copies_to_make(outputs), 0, slot->game, false);
    return slot->outcome->status;
}

nlectl_status nlectl_step_slot(nlectl_slot *slot, int key, nlectl_outputs *outputs)
{
    return run_alone(slot, key, true, outputs);
}

nlectl_status nlectl_play_slot(nlectl_slot *slot, int key, nlectl_outputs *outputs)
{
    return run_alone(slot, key, false, outputs);
}

void nlectl_attach_game(nlectl_slot *slot, nlectl_game *game)
{
    slot->game = game;
    game->belongs_to_slot = true;
    game->wanted |= slot->place ? WANT_PLACE : 0;
}
