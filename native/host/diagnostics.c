/* What a game's stack tells: where it crashed, and how deep it has been. */
#include <dlfcn.h>

#include "host.h"

static const uint64_t PAINT = 0xa5c3a5c3a5c3a5c3;
enum { LARGEST_FRAME = 64 * 1024 }; /* so this much untouched stack lies below any use of it */

const nlectl_crash *nlectl_last_crash(const nlectl_game *game) { return &game->control.crash; }

uintptr_t library_holding(uintptr_t address)
{
    Dl_info info;
    return dladdr((void *) address, &info) ? (uintptr_t) info.dli_fbase : 0;
}

size_t nlectl_backtrace(const nlectl_game *game, uint64_t *offsets, size_t capacity)
{
    const struct control *control = &game->control;
    if (control->status != NLECTL_CRASHED || capacity == 0)
        return 0;
    uintptr_t base = library_holding((uintptr_t) game_main);
    size_t count = 0;
    if (library_holding(control->crash_pc) == base)
        offsets[count++] = control->crash_pc - base;
    else if (library_holding(control->crash_return) == base) /* in strlen, say, or at address 0 */
        offsets[count++] = control->crash_return - 1 - base;

    /* A frame record is the caller's frame pointer, then the return address. */
    const uintptr_t *frame = (const uintptr_t *) control->crash_fp;
    const uintptr_t *lowest = (const uintptr_t *) block_at(game, STACK_START);
    const uintptr_t *highest = (const uintptr_t *) stack_top(game) - 2;
    while (count < capacity && frame >= lowest && frame <= highest && frame[0]) {
        offsets[count++] = frame[1] - 1 - base;
        lowest = frame + 2;
        frame = (const uintptr_t *) frame[0];
    }
    return count;
}

size_t nlectl_undefined_behaviour(const nlectl_game *game,
                                  nlectl_undefined notes[NLECTL_MAX_UNDEFINED])
{
    for (size_t i = 0; i < game->control.undefined_count; i++) {
        notes[i] = game->control.undefined[i];
        notes[i].address -= library_holding((uintptr_t) game_main);
    }
    return game->control.undefined_count;
}

static uint64_t *lowest_use(const nlectl_game *game)
{
    uint64_t *bottom = (uint64_t *) block_at(game, STACK_START);
    uint64_t *used = (uint64_t *) stack_top(game);
    for (uint64_t *word = used - 1; word >= bottom && used - word < LARGEST_FRAME / 8; word--)
        if (*word != PAINT)
            used = word;
    return used;
}

nlectl_status nlectl_mark_stack(nlectl_game *game)
{
    if (!claim(game))
        return NLECTL_BUSY;
    uint64_t *live =
        game->control.status == NLECTL_OK ? state_of(game)->game_sp : (void *) stack_top(game);
    uint64_t *word =
        game->stack_painted ? lowest_use(game) : (uint64_t *) block_at(game, STACK_START);
    for (; word < live; word++)
        *word = PAINT;
    game->stack_painted = true;
    return release(game, NLECTL_OK);
}

size_t nlectl_stack_peak(const nlectl_game *game)
{
    return game->stack_painted ? (size_t) (stack_top(game) - (char *) lowest_use(game)) : 0;
}
