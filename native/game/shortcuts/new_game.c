/* Fast paths for making a game and its levels. passes/new_game.py puts in the calls. */
#include "game.h"
#include "hack.h"

#include "func_tab.h"
#include "generators.h"

/* These match the definitions in vision.c. */
extern char viz_clear[ROWNO][COLNO], left_ptrs[ROWNO][COLNO], right_ptrs[ROWNO][COLNO];

static bool completion_is_toggled[128]; /* for each command */

bool completes(const struct ext_func_tab *command)
{
    return !(command->flags & AUTOCOMPLETE) == completion_is_toggled[command - extcmdlist];
}

void set_completion(const struct ext_func_tab *command, int is_on)
{
    completion_is_toggled[command - extcmdlist] = !(command->flags & AUTOCOMPLETE) != !is_on;
}

static inline __attribute__((always_inline)) void mix(uint64_t words[8])
{
    static const int shifts[] = {9, 9, 23, 15, 14, 20, 17, 14};
#pragma clang loop unroll(full)
    for (int i = 0; i < 8; i++) {
        uint64_t before = words[(i + 7) % 8];
        words[i] -= words[(i + 4) % 8];
        words[(i + 5) % 8] ^= i % 2 ? before << shifts[i] : before >> shifts[i];
        words[(i + 7) % 8] += words[i];
    }
}

/* ISAAC's own seeding of a cleared generator, in a form that keeps its eight words in registers. */
void mix_seed(isaac64_ctx *generator, const unsigned char *seed, int size)
{
    memcpy(generator->r, seed, size);
    uint64_t words[8] = {[0 ... 7] = 0x9E3779B97F4A7C13};
    for (int i = 0; i < 4; i++)
        mix(words);
    for (int i = 0; i < 2 * ISAAC64_SZ; i += 8) {
        uint64_t *state = generator->m + i % ISAAC64_SZ;
        const uint64_t *added = i < ISAAC64_SZ ? generator->r + i : state;
#pragma clang loop unroll(full)
        for (int k = 0; k < 8; k++)
            words[k] += added[k];
        mix(words);
#pragma clang loop unroll(full)
        for (int k = 0; k < 8; k++)
            state[k] = words[k];
    }
    generator->n = 0;
    isaac64_next_uint64(generator); /* which makes the first results */
    generator->n++;
}

typedef int four __attribute__((vector_size(16)));
_Static_assert(sizeof(struct rm) == 8 && offsetof(struct rm, typ) == 4, "a square's two words");

/* A bit for each square of a column whose terrain lies from `first` to `last`. */
static inline __attribute__((always_inline)) unsigned rows_with(int x, int first, int last)
{
    four rows = {0};
#pragma clang loop unroll(full)
    for (int next = 0; next < ROWNO; next += 4) {
        int y = min(next, ROWNO - 4);
        four upper, lower;
        __builtin_memcpy(&upper, &levl[x][y], sizeof upper);
        __builtin_memcpy(&lower, &levl[x][y + 2], sizeof lower);
        four terrain = __builtin_shufflevector(upper, lower, 1, 3, 5, 7) & UINT8_MAX;
        rows |= (terrain >= first) & (terrain <= last) & (four) {1, 2, 4, 8} * (1 << y);
    }
    return __builtin_reduce_or(rows);
}

bool has_water(int x) { return rows_with(x, POOL, MOAT); }
unsigned rows_with_walls(int x) { return rows_with(x, VWALL, SDOOR); }

/* For each column, a bit for each square that is stone, and has only stone around it. */
void find_solid_rock(unsigned rock[COLNO])
{
    unsigned stone[COLNO];
    for (int x = 0; x < COLNO; x++)
        stone[x] = rows_with(x, STONE, STONE);
    for (int x = 1; x < COLNO - 1; x++) {
        unsigned wide = stone[x - 1] & stone[x] & stone[x + 1];
        rock[x] = wide & wide << 1 & wide >> 1;
    }
}

/*
 * Returns the first row of `rock` from `y` on that may get gold or gems, or ROWNO. Safe because
 * mineralize does nothing at the squares before it, but draw twice at each that can be dug.
 */
int pass_barren_rock(unsigned rock, int x, int y, int gold_chance, int gem_chance)
{
    isaac64_ctx *core = &rnglist[0].generator;
    unsigned left = core->n;
    for (rock &= ~0u << y; rock; rock &= rock - 1) {
        if (levl[x][__builtin_ctz(rock)].wall_info & W_NONDIGGABLE)
            continue;
        if (left < 2 || (int) (core->r[left - 1] % 1000) < gold_chance
            || (int) (core->r[left - 2] % 1000) < gem_chance)
            break;
        left -= 2;
    }
    core->n = left;
    return rock ? __builtin_ctz(rock) : ROWNO;
}

static bool is_clear(int x, int y)
{
    bool is_floor = levl[x][y].typ == ROOM || levl[x][y].typ == CORR;
    return (is_floor && !level.objects[x][y] && !level.monsters[x][y])
           || !does_block(x, y, &levl[x][y]);
}

/*
 * Fills vision's tables, of which viz_clear is all zeros. A square that blocks the view points at
 * the ends of its run of such squares. A clear one points just past the ends of its run.
 */
void dig_level(void)
{
    for (int x = 1; x < COLNO; x++)
        for (unsigned rows = rows_with(x, POOL, INT8_MAX); rows; rows &= rows - 1)
            viz_clear[__builtin_ctz(rows)][x] = is_clear(x, __builtin_ctz(rows));
    for (int y = 0; y < ROWNO; y++) {
        char left[2 * COLNO], right[2 * COLNO]; /* each run overwrites the excess of the last */
        for (int start = 0, end, clear = 0; start < COLNO; start = end, clear = !clear) {
            const char *next = memchr(viz_clear[y] + start, !clear, COLNO - start);
            end = next ? next - viz_clear[y] : COLNO;
            __builtin_memset(left + start, start - clear, COLNO);
            __builtin_memset(right + start, next && clear ? end : end - 1, COLNO);
        }
        __builtin_memcpy(left_ptrs[y], left, COLNO);
        __builtin_memcpy(right_ptrs[y], right, COLNO);
    }
}
