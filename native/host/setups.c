/*
 * Images of a game that has read its options and opened its windows. Nothing up to there depends
 * on the seeds, so later resets with the same settings and observations begin from a copy.
 */
#include <stdlib.h>

#include "host.h"

/* An image is about as large as a game, so only settings that are often reset get one. */
enum { RESETS_WITHOUT_IMAGE = 8, MOST_IMAGES = 32 };

struct setup {
    struct setup *next;
    uint32_t wanted;
    struct template *template;
};

struct nlectl_setups {
    struct setup *_Atomic first; /* the list only grows */
    atomic_size_t resets;
    atomic_bool is_growing;
};

static atomic_size_t image_count;

nlectl_setups *nlectl_create_setups(void) { return calloc(1, sizeof(nlectl_setups)); }

void nlectl_destroy_setups(nlectl_setups *setups)
{
    for (struct setup *setup = setups ? setups->first : NULL, *next; setup; setup = next) {
        next = setup->next;
        free_template(setup->template);
        free(setup);
        image_count--;
    }
    free(setups);
}

/* A recording, a measured stack and the flags of edges would each miss what a setup does. */
static nlectl_setups *setups_for(const nlectl_game *game, uint32_t wanted)
{
    bool is_watched = wanted & WANT_RECORDING || game->stack_painted || nlectl_coverage()->count;
    return is_watched ? NULL : game->control.settings->setups;
}

const struct template *find_setup(const nlectl_game *game, uint32_t wanted)
{
    nlectl_setups *setups = setups_for(game, wanted);
    for (const struct setup *setup = setups ? setups->first : NULL; setup; setup = setup->next)
        if (setup->wanted == wanted)
            return setup->template;
    return NULL;
}

static void add_setup(nlectl_setups *setups, const nlectl_game *game, uint32_t wanted)
{
    struct setup *setup = image_count++ < MOST_IMAGES ? malloc(sizeof *setup) : NULL;
    struct template *template = setup ? copy_as_template(game) : NULL;
    if (!template) {
        free(setup);
        image_count--;
        return;
    }
    *setup = (struct setup) {setups->first, wanted, template};
    setups->first = setup;
}

/* In a batch's first reset, every thread offers the same image at once. Only one is kept. */
void offer_setup(const nlectl_game *game)
{
    uint32_t wanted = state_of(game)->wanted;
    nlectl_setups *setups = setups_for(game, wanted);
    if (!setups || setups->resets++ < RESETS_WITHOUT_IMAGE
        || atomic_exchange(&setups->is_growing, true))
        return;
    if (!find_setup(game, wanted))
        add_setup(setups, game, wanted);
    setups->is_growing = false;
}
