/* The stand-in's signals: those of faults, as Apple's kernel delivers them on arm64. */
#include <stdbool.h>
#include <string.h>

#include "apple.h"

enum { SIGNAL_LIMIT = APPLE_SIGALRM + 1 };

static const int on_linux[SIGNAL_LIMIT] = {
    [APPLE_SIGILL] = SIGILL, [APPLE_SIGTRAP] = SIGTRAP, [APPLE_SIGFPE] = SIGFPE,
    [APPLE_SIGBUS] = SIGBUS, [APPLE_SIGSEGV] = SIGSEGV, [APPLE_SIGALRM] = SIGALRM,
};
static struct apple_action actions[SIGNAL_LIMIT];

static int linux_number(int number)
{
    if (number < 0 || number >= SIGNAL_LIMIT || !on_linux[number])
        refuse("this signal");
    return on_linux[number];
}

static void relay(int received, siginfo_t *info, void *linux_context)
{
    int number = 0;
    while (on_linux[number] != received)
        number++;
    if (received == SIGSEGV && info->si_code == SEGV_ACCERR)
        number = APPLE_SIGBUS; /* the page is there, but it is protected */
    if (!actions[number].handler)
        refuse("to go on after a signal that has no handler");

    /* The code is always the same, even if another process sent the signal. */
    struct apple_siginfo apple_info = {
        .number = number,
        .code = number == APPLE_SIGSEGV ? APPLE_SEGV_ACCERR : APPLE_BUS_ADRALN,
        .address = info->si_addr,
    };
    mcontext_t *machine = &((ucontext_t *) linux_context)->uc_mcontext;
    struct apple_registers registers = {.sp = machine->sp, .pc = machine->pc};
    struct apple_context context = {.registers = &registers};
    memcpy(registers.x, machine->regs, sizeof registers.x);
    ((void (*)(int, void *, void *)) actions[number].handler)(number, &apple_info, &context);
    memcpy(machine->regs, registers.x, sizeof registers.x);
    machine->sp = registers.sp, machine->pc = registers.pc;
}

int apple_sigaction(int number, const struct apple_action *action, struct apple_action *old)
{
    struct sigaction current;
    sigaction(linux_number(number), NULL, &current);
    if (old && current.sa_sigaction == relay)
        *old = actions[number];
    else if (old)
        *old = (struct apple_action) {.handler = current.sa_handler};
    if (!action)
        return 0;
    if (action->mask
        || (action->flags & ~(APPLE_SA_ONSTACK | APPLE_SA_NODEFER)) != APPLE_SA_SIGINFO)
        refuse("this kind of handler");
    actions[number] = *action;
    struct sigaction relayed = {
        .sa_sigaction = relay,
        .sa_flags = SA_SIGINFO | (action->flags & APPLE_SA_ONSTACK ? SA_ONSTACK : 0)
                    | (action->flags & APPLE_SA_NODEFER ? SA_NODEFER : 0),
    };
    return sigaction(linux_number(number), &relayed, NULL);
}

void *apple_signal(int number, void *handler) { return signal(linux_number(number), handler); }
int apple_raise(int number) { return raise(linux_number(number)); }

/* A set has one bit for each signal, from signal 1 on. Those that we do not know are left alone. */
int apple_pthread_sigmask(int how, const uint32_t *set, uint32_t *old)
{
    sigset_t before, after;
    pthread_sigmask(SIG_BLOCK, NULL, &before);
    after = before;
    for (int number = 1; set && number <= 32; number++) {
        bool is_in_set = *set >> (number - 1) & 1,
             is_known = number < SIGNAL_LIMIT && on_linux[number];
        if (is_in_set && (is_known || *set != UINT32_MAX))
            (how == APPLE_SIG_UNBLOCK ? sigdelset : sigaddset)(&after, linux_number(number));
        else if (is_known && how == APPLE_SIG_SETMASK)
            sigdelset(&after, on_linux[number]);
    }
    int error = pthread_sigmask(SIG_SETMASK, &after, NULL);
    uint32_t blocked = 0;
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (on_linux[number] && sigismember(&before, on_linux[number]))
            blocked |= 1u << (number - 1);
    if (old)
        *old = blocked;
    return error;
}

int apple_sigaltstack(const struct apple_stack *stack, struct apple_stack *old)
{
    stack_t next = {0}, before;
    if (stack)
        next = (stack_t) {
            .ss_sp = stack->start,
            .ss_size = stack->size,
            .ss_flags = stack->flags & APPLE_SS_DISABLE ? SS_DISABLE : 0,
        };
    int result = sigaltstack(stack ? &next : NULL, &before);
    if (old)
        *old = (struct apple_stack) {before.ss_sp, before.ss_size,
                                     before.ss_flags & SS_DISABLE ? APPLE_SS_DISABLE : 0};
    return result;
}

static void forget_signal_stack(void) { sigaltstack(&(stack_t) {.ss_flags = SS_DISABLE}, NULL); }

/* On macOS, the child of a fork has no signal stack. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_signal_stack);
}
