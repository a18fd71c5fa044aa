/* Every way in which a game returns control to its host. */
#include "game.h"
#include "hack.h"

/* A step that takes more turns is a hang. This is three times the largest repeat count. */
enum { MAX_TURNS_PER_STEP = 100000 };

static long step_began_at, budget_renewed_at;
static int64_t overdraft; /* loop iterations since the budget ran out */

/* The crash that follows, while a user's own panic or impossible runs. */
static const struct pending_crash {
    nlectl_crash_kind kind;
    const char *text;
    void *frame;
} *pending;
#define IS_PENDING ((EDITED_panic || EDITED_impossible) && pending)

static void yield(nlectl_status status)
{
    if (describing) /* it is the description that has crashed, or wants a key */
        end_description();
    control()->status = status;
    switch_stack(&game_state()->game_sp, control()->host_sp);
}

int wait_for_key(void)
{
    if (IS_PENDING) /* nobody reads its last messages */
        return '\033';
    yield(NLECTL_OK);
    step_began_at = budget_renewed_at = moves;
    overdraft = 0;
    if (game_state()->reseed)
        apply_new_seeds();
    if (control()->must_quit)
        quit_for_log();
    return control()->key;
}

static _Noreturn void stop(nlectl_status status, const char *format, va_list arguments)
{
    game_state()->budget = INT64_MAX;
    vsnprintf(control()->crash.message, sizeof control()->crash.message, format, arguments);
    yield(status);
    __builtin_trap();
}

__attribute__((noinline)) _Noreturn void crash(nlectl_crash_kind kind, const char *format, ...)
{
    control()->crash.kind = kind;
    control()->crash_pc = control()->crash_return = 0;
    control()->crash_fp = (uintptr_t) __builtin_frame_address(0);
    if (IS_PENDING && kind == NLECTL_PANIC) { /* the user's function has aborted, or ended */
        control()->crash.kind = pending->kind;
        control()->crash_fp = (uintptr_t) pending->frame;
        snprintf(control()->crash.message, sizeof control()->crash.message, "%s", pending->text);
        yield(NLECTL_CRASHED);
    }
    va_list arguments;
    va_start(arguments, format);
    stop(NLECTL_CRASHED, format, arguments);
}

/* The build's arithmetic pass calls this for a division that x86-64 would trap on. */
__attribute__((noinline)) _Noreturn void division_fault(void)
{
    crash(NLECTL_FAULT, "arithmetic error");
}

_Noreturn void refuse_settings(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop(NLECTL_BAD_SETTINGS, format, arguments);
}

_Noreturn void refuse_level(void)
{
    yield(NLECTL_NO_LEVEL);
    __builtin_trap();
}

/* The budget usually runs out in a finite inner loop. So that the backtrace shows the infinite
 * one, sample some more iterations, and then stop at the shallowest stack frame among them. */
static int is_endless_loop(uintptr_t frame)
{
    static uintptr_t shallowest;
    int64_t watched = game_settings()->hang_budget / 32;
    if (overdraft == 0 || (overdraft < watched && frame > shallowest))
        shallowest = frame;
    return overdraft++ >= watched && (frame >= shallowest || overdraft > 2 * watched);
}

/* The build's loop pass calls this when a step has used up its budget. */
__attribute__((noinline)) void budget_spent(void)
{
    if (describing)
        end_description();
    if (moves == budget_renewed_at) {
        if (is_endless_loop((uintptr_t) __builtin_frame_address(0)))
            crash(NLECTL_HANG, "an endless loop on turn %ld", moves);
        game_state()->budget = 1;
        return;
    }
    overdraft = 0;
    if (moves - step_began_at > MAX_TURNS_PER_STEP)
        crash(NLECTL_HANG, "no key was asked for in %d turns", MAX_TURNS_PER_STEP);
    budget_renewed_at = moves;
    game_state()->budget = game_settings()->hang_budget;
}

_Noreturn void nethack_exit(int status)
{
    if (IS_PENDING)
        abort();
    if (control()->recorder || control()->keeps_log_line)
        record_log_line();
    if (status != EXIT_SUCCESS)
        exit(status);
    game_frame()->ending.score = u.urexp;
    yield(NLECTL_DONE);
    __builtin_trap();
}

#define FORMAT_ARGUMENTS(text, format) \
    char text[BUFSZ]; \
    va_list arguments; \
    va_start(arguments, format); \
    vsnprintf(text, sizeof text, format, arguments); \
    va_end(arguments)

/* A function that the user has edited runs to its end before the crash is reported. */
__attribute__((noinline)) static _Noreturn void
crash_after(void (*edited)(const char *, ...), nlectl_crash_kind kind, const char *text)
{
    struct pending_crash first = {kind, text, __builtin_frame_address(0)};
    if (!pending && !describing) {
        pending = &first;
        edited("%s", text);
    }
    crash(NLECTL_PANIC, "%s", text);
}

void stock_panic(const char *format, ...);

void panic(const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    if (EDITED_panic)
        crash_after(stock_panic, NLECTL_PANIC, text);
    crash(NLECTL_PANIC, "%s", text);
}

void error(const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    crash(NLECTL_PANIC, "%s", text);
}

void stock_impossible(const char *format, ...);

void impossible(const char *format, ...)
{
    if (describing) /* the player did not issue this look, so must see no message */
        return;
    FORMAT_ARGUMENTS(text, format);
    if (game_settings()->strict && EDITED_impossible)
        crash_after(stock_impossible, NLECTL_IMPOSSIBLE, text);
    if (game_settings()->strict)
        crash(NLECTL_IMPOSSIBLE, "%s", text);
    stock_impossible("%s", text);
}
