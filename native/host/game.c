/* A game's life: create, reset, step, destroy. */
#include "host.h"

const char *nlectl_header_hash(void) { return HEADER_HASH; }

static bool are_valid(const nlectl_settings *settings)
{
    return settings->stack_size >= NLECTL_MIN_STACK_SIZE
           && settings->stack_size <= NLECTL_MAX_STACK_SIZE;
}

/* The game keeps each of these groups of observations whole, or not at all. It always keeps the rest. */
static uint32_t wanted_for(uint32_t observed, uint32_t views)
{
    static const uint32_t groups[] = {WANT_CELLS,
                                      WANT_TTY,
                                      WANT_PROMPT,
                                      WANT(NLECTL_INTERNAL),
                                      WANT(NLECTL_INV_STRS),
                                      WANT(NLECTL_SCREEN_DESCRIPTIONS)};
    uint32_t wanted = observed & WANT(NLECTL_SCENE) ? WANT(NLECTL_SCENE) | WANT_PROMPT : 0;
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        wanted |= observed & groups[i] ? groups[i] : 0;
    /* A view's terminal needs the hero's chars, to tell the map from text. */
    return wanted | views | (views && wanted & WANT_TTY ? WANT_CELLS : 0);
}

static void choose_wanted(nlectl_game *game, uint32_t views)
{
    uint32_t kept = game->wanted & (WANT_PLACE | WANT_LINE_STARTS);
    game->wanted = kept | wanted_for(game->observed, views);
}

static nlectl_status end_and_release(nlectl_game *game)
{
    nlectl_release_history(game->history);
    game->history = NULL;
    game->control.status = NLECTL_NOT_RUNNING;
    return release(game, NLECTL_OK);
}

nlectl_status nlectl_set_settings(nlectl_game *game, const nlectl_settings *settings)
{
    if (!are_valid(settings))
        return NLECTL_BAD_SETTINGS;
    if (!claim(game))
        return NLECTL_BUSY;
    game->control.settings = settings;
    game->stack_painted = false;
    return end_and_release(game);
}

nlectl_status nlectl_set_buffers(nlectl_game *game, void *const *buffers)
{
    if (!claim(game))
        return NLECTL_BUSY;
    game->observed = 0;
    for (size_t i = 0; i < NLECTL_OBSERVATION_COUNT; i++) {
        game->buffers[i] = buffers[i];
        game->observed |= buffers[i] ? WANT(i) : 0;
    }
    choose_wanted(game, game->wanted & WANT_VIEWS);
    return end_and_release(game);
}

nlectl_status nlectl_set_views(nlectl_game *game, bool reveal, bool hide_identities)
{
    if (!claim(game))
        return NLECTL_BUSY;
    choose_wanted(game,
                  (reveal ? WANT_REVEALED : 0) | (hide_identities ? WANT_HIDDEN_IDENTITIES : 0));
    return end_and_release(game);
}

nlectl_game *nlectl_create(const nlectl_settings *settings, void *const *buffers)
{
    nlectl_game *game = are_valid(settings) ? map_block() : NULL;
    if (game) {
        nlectl_set_settings(game, settings);
        nlectl_set_buffers(game, buffers);
    }
    return game;
}

void nlectl_destroy(nlectl_game *game)
{
    nlectl_release_history(game->history);
    unmap_block(game);
}

void nlectl_start_lines_at_left(nlectl_game *game) { game->wanted |= WANT_LINE_STARTS; }

nlectl_status nlectl_state(const nlectl_game *game) { return game->control.status; }

const nlectl_ending *nlectl_game_ending(const nlectl_game *game)
{
    return &state_of(game)->frame.ending;
}

/* Runs the game until it asks for a key, ends or crashes. */
static void run_prepared(nlectl_game *game)
{
    watch_faults(game);
    state_of(game)->budget = game->control.settings->hang_budget;
    do
        switch_stack(&game->control.host_sp, state_of(game)->game_sp);
    while (game->control.recorder && record_full_buffer(game->control.recorder));
    watch_faults(NULL);
}

void run_game(nlectl_game *game)
{
    if (prepare_for_faults())
        run_prepared(game);
    else
        game->control.status = NLECTL_NO_MEMORY;
}

static void run_from(nlectl_game *game, void (*entry)(void))
{
    state_of(game)->game_sp = prepare_stack(stack_top(game), entry);
    run_game(game);
}

nlectl_status reset_claimed(nlectl_game *game, const nlectl_seeds *seeds)
{
    nlectl_recorder *recorder = game->control.recorder;
    nlectl_history *history = NULL;
    if (!initial_template() || !log_seeds(&history, seeds))
        return NLECTL_NO_MEMORY;
    nlectl_release_history(game->history);
    game->history = history;

    uint32_t wanted =
        game->wanted | (recorder && begin_recording(recorder, seeds) ? WANT_RECORDING : 0);
    const struct template *setup = find_setup(game, wanted);
    load_template(game, setup ? setup : initial_template());
    struct state *state = state_of(game);
    state->wanted = wanted;
    state->seeds = *seeds;
    state->reseed = setup;
    game->control.status = NLECTL_OK;
    game->control.undefined_count = 0;
    game->control.begins_step = false;
    if (!setup) {
        run_from(game, game_setup);
        if (game->control.status == NLECTL_OK && game->control.may_copy_setup)
            offer_setup(game);
    }
    if (game->control.status == NLECTL_OK)
        run_from(game, game_main);
    if (recorder)
        record_run(recorder);
    copy_all_observations(game);
    return game->control.status;
}

nlectl_status step_claimed(nlectl_game *game, int key, bool is_action)
{
    if (key < 0 || key > UINT8_MAX)
        return NLECTL_BAD_KEY;
    if (game->control.status != NLECTL_OK)
        return NLECTL_NOT_RUNNING;
    uint16_t marked_key = key | (is_action ? NLECTL_ACTION : 0);
    if (!log_key(&game->history, marked_key))
        return NLECTL_NO_MEMORY;
    game->control.key = key;
    state_of(game)->key_count++;
    state_of(game)->has_actions |= is_action;
    if (game->control.recorder)
        record_key(game->control.recorder, marked_key);
    run_prepared(game);
    game->control.begins_step = false;
    if (game->control.recorder)
        record_run(game->control.recorder);
    copy_observations(game);
    return game->control.status;
}

nlectl_status nlectl_reset(nlectl_game *game, const nlectl_seeds *seeds)
{
    return claim(game) ? release(game, reset_claimed(game, seeds)) : NLECTL_BUSY;
}

nlectl_status nlectl_step(nlectl_game *game, int key)
{
    if (!prepare_for_faults())
        return NLECTL_NO_MEMORY;
    if (!claim(game))
        return NLECTL_BUSY;
    game->control.begins_step = state_of(game)->frame.program_state[IN_MOVE_LOOP];
    return release(game, step_claimed(game, key, false));
}

nlectl_status nlectl_reseed(nlectl_game *game, const nlectl_seeds *seeds)
{
    if (!claim(game))
        return NLECTL_BUSY;
    if (game->control.status != NLECTL_OK)
        return release(game, NLECTL_NOT_RUNNING);
    if (!log_seeds(&game->history, seeds))
        return release(game, NLECTL_NO_MEMORY);
    if (game->control.recorder)
        record_reseed(game->control.recorder, seeds);

    /* The game takes them when it next runs. A level seed that is still waiting stays. */
    struct state *state = state_of(game);
    if (state->reseed && !seeds->use_lgen) {
        state->seeds.core = seeds->core;
        state->seeds.disp = seeds->disp;
    } else {
        state->seeds = *seeds;
    }
    state->reseed = true;
    return release(game, NLECTL_OK);
}
