/* Turns a game's hardware faults into crashes, and passes on everybody else's. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <sys/ucontext.h>

#include "host.h"

#if defined(__APPLE__)
#define PC(context) ((context)->uc_mcontext->__ss.__pc)
#define SP(context) ((context)->uc_mcontext->__ss.__sp)
#define FP(context) ((context)->uc_mcontext->__ss.__fp)
#define LEAF_RETURN(context) ((context)->uc_mcontext->__ss.__lr)
#elif defined(__aarch64__)
#define PC(context) ((context)->uc_mcontext.pc)
#define SP(context) ((context)->uc_mcontext.sp)
#define FP(context) ((context)->uc_mcontext.regs[29])
#define LEAF_RETURN(context) ((context)->uc_mcontext.regs[30])
#else
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define FP(context) ((context)->uc_mcontext.gregs[REG_RBP])
#define LEAF_RETURN(context) (*(uintptr_t *) SP(context))
#endif

enum { SIGNAL_COUNT = 5, LINK_COUNT = 8, SIGNAL_STACK_SIZE = 128 * 1024 };
enum { FLAGS = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };

static const struct {
    int number;
    const char *name;
} signals[SIGNAL_COUNT] = {
    {SIGSEGV, "segmentation fault"}, {SIGBUS, "bus error"}, {SIGFPE, "arithmetic error"},
    {SIGILL, "illegal instruction"}, {SIGTRAP, "trap"},
};

/*
 * Others, such as Python's faulthandler, install handlers over ours, remember ours as the
 * one to fall back on, and put it back when they leave. We go on top again in each
 * call, through a different entry point (a link) for each handler that we displace. A link
 * always passes faults on to the same handler, so the chain has no cycle and no stale part.
 */
static struct sigaction displaced[SIGNAL_COUNT][LINK_COUNT];
static size_t links_used[SIGNAL_COUNT];
static pthread_mutex_t installing = PTHREAD_MUTEX_INITIALIZER;

/* Keys rather than thread-locals, whose first use in a signal handler may allocate. */
static pthread_key_t running_game, signal_stack;
static pthread_key_t blocked_signals; /* one bit for each of `signals` that the thread blocks */
static pthread_key_t mask_trusted_until;
static pthread_once_t keys_made = PTHREAD_ONCE_INIT;

/* Leaves by returning, so that the kernel sees the handler and its stack end. */
static void resume(void *sp, ucontext_t *context)
{
    SP(context) = (uintptr_t) sp;
    PC(context) = (uintptr_t) resume_stack;
}

static void abandon(nlectl_game *game, const char *name, const siginfo_t *info, ucontext_t *context)
{
    struct control *control = &game->control;
    uintptr_t offset = (uintptr_t) info->si_addr - (uintptr_t) game;
    uintptr_t sp_offset = (uintptr_t) SP(context) - (uintptr_t) game;
    bool overflow = offset >= GUARD_START && offset < STACK_START && sp_offset < STACK_START + 4096;

    control->status = NLECTL_CRASHED;
    control->crash.kind = overflow ? NLECTL_STACK_OVERFLOW : NLECTL_FAULT;
    if (overflow)
        snprintf(control->crash.message, sizeof control->crash.message,
                 "the stack of %zu bytes is full", control->settings->stack_size);
    else
        snprintf(control->crash.message, sizeof control->crash.message, "%s", name);
    control->crash_pc = PC(context);
    control->crash_fp = FP(context);
    control->crash_return =
        sp_offset >= STACK_START && sp_offset < STATE_START ? LEAF_RETURN(context) : 0;
    resume(control->host_sp, context);
}

static bool was_sent(const siginfo_t *info)
{
#ifdef __APPLE__
    return info->si_code == SI_USER || info->si_code == SI_QUEUE;
#else
    return info->si_code <= 0;
#endif
}

static void pass_on(const struct sigaction *next, int number, siginfo_t *info, void *context)
{
    if (next->sa_handler == SIG_IGN && was_sent(info))
        return;
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (next->sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, context);
    else
        next->sa_handler(number);
}

static bool is_describing(const nlectl_game *game, const ucontext_t *context)
{
    uintptr_t sp_offset = (uintptr_t) SP(context) - (uintptr_t) game;
    return sp_offset >= HEAP_END && sp_offset < BLOCK_SIZE;
}

static void on_fault(size_t link, int number, siginfo_t *info, void *context)
{
    size_t which = 0;
    while (signals[which].number != number)
        which++;
    nlectl_game *game = pthread_getspecific(running_game);
    if (!game || was_sent(info))
        pass_on(&displaced[which][link], number, info, context);
    else if (is_describing(game, context))
        resume(game->control.describer_sp, context); /* only the description has failed */
    else
        abandon(game, signals[which].name, info, context);
}

#define LINK(n) \
    static void link_##n(int number, siginfo_t *info, void *context) \
    { \
        on_fault(n, number, info, context); \
    }
/* clang-format off */
LINK(0) LINK(1) LINK(2) LINK(3) LINK(4) LINK(5) LINK(6) LINK(7)

static void (*const links[LINK_COUNT])(int, siginfo_t *, void *) = {
    link_0, link_1, link_2, link_3, link_4, link_5, link_6, link_7,
};
/* clang-format on */

/* LINK_COUNT if the signal's handler is none of ours. */
static size_t link_on_top(int number, struct sigaction *current)
{
    sigaction(number, NULL, current);
    size_t link = 0;
    while (link < LINK_COUNT && current->sa_sigaction != links[link])
        link++;
    return link;
}

/* A library that puts our handler back with signal(), as pygame does, leaves out its flags. */
static bool is_installed(int number)
{
    struct sigaction current;
    return link_on_top(number, &current) < LINK_COUNT && (current.sa_flags & FLAGS) == FLAGS;
}

static size_t link_to(size_t which, const struct sigaction *current)
{
    size_t link = 0;
    while (link < links_used[which] && displaced[which][link].sa_handler != current->sa_handler)
        link++;
    if (link == LINK_COUNT)
        link--;
    else if (link == links_used[which])
        links_used[which]++;
    displaced[which][link] = *current;
    return link;
}

static void install(size_t which)
{
    struct sigaction current, ours = {.sa_flags = FLAGS};
    size_t link = link_on_top(signals[which].number, &current);
    if (link == LINK_COUNT)
        link = link_to(which, &current);
    ours.sa_sigaction = links[link];
    sigemptyset(&ours.sa_mask);
    sigaction(signals[which].number, &ours, NULL);
}

static void free_signal_stack(void *memory)
{
    stack_t current, none = {.ss_flags = SS_DISABLE, .ss_size = SIGNAL_STACK_SIZE};
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == memory)
        sigaltstack(&none, NULL);
    free(memory);
}

static void lock(void) { pthread_mutex_lock(&installing); }
static void unlock(void) { pthread_mutex_unlock(&installing); }

static void after_fork_in_child(void)
{
    unlock();
    /* Linux hands the signal stack down to a child; macOS does not. */
    stack_t stack = {.ss_sp = pthread_getspecific(signal_stack), .ss_size = SIGNAL_STACK_SIZE};
    if (stack.ss_sp)
        sigaltstack(&stack, NULL);
}

static void make_keys(void)
{
    pthread_key_create(&running_game, NULL);
    pthread_key_create(&blocked_signals, NULL);
    pthread_key_create(&mask_trusted_until, NULL);
    pthread_key_create(&signal_stack, free_signal_stack);
    pthread_atfork(lock, unlock, after_fork_in_child);
}

/* A handler for stack overflows needs a stack of its own, one for each thread. */
static bool provide_signal_stack(void)
{
    if (pthread_getspecific(signal_stack))
        return true;
    stack_t stack = {.ss_sp = malloc(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
    if (!stack.ss_sp)
        return false;
    sigaltstack(&stack, NULL);
    pthread_setspecific(signal_stack, stack.ss_sp);
    return true;
}

uint64_t nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t) time.tv_sec * 1000000000 + time.tv_nsec;
}

/*
 * The kernel kills a process whose fault raises a blocked signal. Only a system call can tell which
 * are blocked, and that is a tenth of a step. So an answer of "none" is trusted for a moment.
 */
static bool note_blocked_signals(void)
{
    enum { TRUSTED_NANOSECONDS = 50000 };
    uintptr_t now = nanoseconds();
    if (now < (uintptr_t) pthread_getspecific(mask_trusted_until))
        return true;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    uintptr_t blocked = 0;
    for (size_t which = 0; which < SIGNAL_COUNT; which++)
        blocked |= (uintptr_t) (sigismember(&mask, signals[which].number) == 1) << which;
    uintptr_t until = blocked ? 0 : now + TRUSTED_NANOSECONDS;
    return pthread_setspecific(blocked_signals, (void *) blocked) == 0
           && pthread_setspecific(mask_trusted_until, (void *) until) == 0;
}

bool prepare_for_faults(void)
{
    pthread_once(&keys_made, make_keys);
    if (!provide_signal_stack() || !note_blocked_signals())
        return false;
    /* Crash handlers take these signals together, so one system call is enough. */
    if (!is_installed(signals[0].number)) {
        lock();
        for (size_t which = SIGNAL_COUNT; which-- > 0;)
            install(which);
        unlock();
    }
    return pthread_setspecific(running_game, NULL) == 0; /* its first use may allocate */
}

static void change_mask(int how, uintptr_t chosen)
{
    sigset_t changed;
    sigemptyset(&changed);
    for (size_t which = 0; which < SIGNAL_COUNT; which++)
        if (chosen >> which & 1)
            sigaddset(&changed, signals[which].number);
    pthread_sigmask(how, &changed, NULL);
}

void unblock_faults(void) { change_mask(SIG_UNBLOCK, UINTPTR_MAX); }

void watch_faults(nlectl_game *game)
{
    pthread_setspecific(running_game, game);
    uintptr_t blocked = (uintptr_t) pthread_getspecific(blocked_signals);
    if (blocked)
        change_mask(game ? SIG_UNBLOCK : SIG_BLOCK, blocked);
}
