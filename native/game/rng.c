/* The random number generators: core, display and level generation. The core seed sets the date. */
#include "game.h"
#include "hack.h"
#include "nlernd.h"

#include "generators.h"

void set_random(unsigned long seed, int (*function)(int));

nle_settings settings;
unsigned long nle_seeds[3];
static struct tm date;

/* With a level seed, each dungeon branch has a generator that replaces the core one while a level
 * is being generated. */
static uint64_t branch_seeds[MAXDUNGEON];
static isaac64_ctx *branch_generators[MAXDUNGEON];
static bool has_level_seed;
static isaac64_ctx *benched_core; /* holds the core generator's state while it is swapped out */

static void seed_generator(isaac64_ctx *generator, uint64_t seed)
{
    isaac64_init(generator, (const unsigned char *) &seed, sizeof seed);
}

static isaac64_ctx *new_generator(uint64_t seed)
{
    isaac64_ctx *generator = mark_pointer_free(alloc(sizeof *generator));
    seed_generator(generator, seed);
    return generator;
}

static void free_generator(isaac64_ctx *generator)
{
    free(memset(generator, 0, sizeof *generator)); /* a restore does look at freed memory */
}

static void swap_with_core(isaac64_ctx *other)
{
    char *a = (char *) &rnglist[0].generator, *b = (char *) other;
    for (size_t i = 0; i < sizeof *other; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static void seed_levels(uint64_t seed)
{
    isaac64_ctx *source = new_generator(seed);
    for (int branch = 0; branch < MAXDUNGEON; branch++) {
        branch_seeds[branch] = isaac64_next_uint64(source);
        if (branch_generators[branch])
            seed_generator(branch_generators[branch], branch_seeds[branch]);
    }
    free_generator(source);
    has_level_seed = true;
}

void nle_swap_to_lgen(int branch)
{
    if (!has_level_seed || benched_core)
        return;
    if (!branch_generators[branch])
        branch_generators[branch] = new_generator(branch_seeds[branch]);
    benched_core = branch_generators[branch];
    swap_with_core(benched_core);
}

void nle_swap_to_core(int branch)
{
    (void) branch;
    if (benched_core)
        swap_with_core(benched_core);
    benched_core = NULL;
}

/* The memory that the next draws will read. ISAAC reads its results from the end, then refills. */
const void *next_random_words(size_t *size)
{
    enum { DRAWS = 32 };
    const isaac64_ctx *core = &rnglist[0].generator;
    *size = core->n >= DRAWS ? DRAWS * sizeof *core->r : sizeof *core;
    return core->n >= DRAWS ? (const void *) &core->r[core->n - DRAWS] : core;
}

/* The accumulator differs between any two refills, and `n` counts the draws since the last. */
uint32_t rng_digest(void) { return (uint32_t) rnglist[0].generator.a ^ rnglist[0].generator.n; }

void init_random(int (*function)(int))
{
    const nlectl_seeds *seeds = &game_state()->seeds;
    /* The display's generator is seeded just after the core one, and mostly alike. */
    if (TAKES_SHORTCUTS && function != rn2 && seeds->disp == seeds->core)
        rnglist[1].generator = rnglist[0].generator;
    else
        set_random(function == rn2 ? seeds->core : seeds->disp, function);
}

/* The order of these draws is nle's. They borrow a generator that has yet to be seeded. */
void draw_date(void)
{
    settings = (nle_settings) {true, true, game_state()->seeds.core + 1};
    isaac64_ctx *generator = &rnglist[0].generator;
    seed_generator(generator, settings.time_seed);
    date.tm_year = 100 + isaac64_next_uint(generator, 50);
    date.tm_mon = isaac64_next_uint(generator, 12);
    date.tm_mday = 1 + isaac64_next_uint(generator, 28);
    date.tm_hour = isaac64_next_uint(generator, 24);
    date.tm_wday = isaac64_next_uint(generator, 7);
    date.tm_yday = 30 * date.tm_mon + date.tm_mday;
}

void nle_fill_fixed_tm(struct tm *result, unsigned long seed UNUSED) { *result = date; }

bool has_drawn(void)
{
    const isaac64_ctx *core = &rnglist[0].generator, *display = &rnglist[1].generator;
    return core->c != 1 || core->n != ISAAC64_SZ || display->c != 1 || display->n != ISAAC64_SZ;
}

void start_rng(void)
{
    if (game_state()->reseed) { /* the setup is a copy of another game's */
        draw_date();
        apply_new_seeds();
    } else if (game_state()->seeds.use_lgen) {
        seed_levels(game_state()->seeds.lgen);
    }
}

void apply_new_seeds(void)
{
    game_state()->reseed = false;
    if (benched_core) /* a --More-- can come while a level is being built */
        swap_with_core(benched_core);
    init_random(rn2);
    init_random(rn2_on_display_rng);
    if (game_state()->seeds.use_lgen)
        seed_levels(game_state()->seeds.lgen);
    if (benched_core)
        swap_with_core(benched_core);
}
