/*
 * What code for macOS on arm64 expects of libSystem, where glibc differs. Compiled for macOS, this
 * file checks itself against Apple's headers.
 */
#ifndef APPLE_H
#define APPLE_H

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/ucontext.h>
#include <time.h>

#ifdef __APPLE__
#define AS_ON_MACOS(condition) _Static_assert(condition, #condition)
#else
#define AS_ON_MACOS(condition) _Static_assert(1, "")
#endif
#define CONSTANT(name, value) \
    enum { APPLE_##name = value }; \
    AS_ON_MACOS(name == value)
#define FIELD(ours, field, theirs, their_field) \
    AS_ON_MACOS(offsetof(struct ours, field) == offsetof(theirs, their_field))
#define SIZE(ours, theirs) AS_ON_MACOS(sizeof(struct ours) == sizeof(theirs))

CONSTANT(O_APPEND, 0x8);
CONSTANT(O_CREAT, 0x200);
CONSTANT(O_TRUNC, 0x400);
CONSTANT(MAP_PRIVATE, 0x2);
CONSTANT(MAP_NORESERVE, 0x40);
CONSTANT(MAP_ANONYMOUS, 0x1000);
CONSTANT(RLIMIT_CORE, 4);
CONSTANT(CLOCK_REALTIME, 0);
CONSTANT(CLOCK_MONOTONIC, 6);
CONSTANT(SIGILL, 4);
CONSTANT(SIGTRAP, 5);
CONSTANT(SIGFPE, 8);
CONSTANT(SIGBUS, 10);
CONSTANT(SIGSEGV, 11);
CONSTANT(SIGALRM, 14);
CONSTANT(SEGV_ACCERR, 2);
CONSTANT(BUS_ADRALN, 1);
CONSTANT(SA_ONSTACK, 0x1);
CONSTANT(SA_NODEFER, 0x10);
CONSTANT(SA_SIGINFO, 0x40);
CONSTANT(SS_DISABLE, 0x4);
CONSTANT(SIG_BLOCK, 1);
CONSTANT(SIG_UNBLOCK, 2);
CONSTANT(SIG_SETMASK, 3);

/* Each begins with a signature, and glibc's own fits behind that. */
struct apple_once {
    long signature, room[1];
};
SIZE(apple_once, pthread_once_t);

struct apple_mutex {
    long signature, room[7];
};
SIZE(apple_mutex, pthread_mutex_t);

struct apple_condition {
    long signature, room[5];
};
SIZE(apple_condition, pthread_cond_t);

struct apple_action {
    void *handler;
    uint32_t mask;
    int flags;
};
FIELD(apple_action, mask, struct sigaction, sa_mask);
FIELD(apple_action, flags, struct sigaction, sa_flags);
SIZE(apple_action, struct sigaction);

struct apple_stack {
    void *start;
    size_t size;
    int flags;
};
FIELD(apple_stack, size, stack_t, ss_size);
FIELD(apple_stack, flags, stack_t, ss_flags);
SIZE(apple_stack, stack_t);

struct apple_siginfo {
    int number, error, code, sender[3];
    void *address;
    long unused[9];
};
FIELD(apple_siginfo, code, siginfo_t, si_code);
FIELD(apple_siginfo, address, siginfo_t, si_addr);
SIZE(apple_siginfo, siginfo_t);

struct apple_registers {
    uint64_t exception[2], x[31], sp, pc, status, vectors[66];
};
FIELD(apple_registers, x[29], _STRUCT_MCONTEXT, __ss.__fp);
FIELD(apple_registers, x[30], _STRUCT_MCONTEXT, __ss.__lr);
FIELD(apple_registers, sp, _STRUCT_MCONTEXT, __ss.__sp);
FIELD(apple_registers, pc, _STRUCT_MCONTEXT, __ss.__pc);
SIZE(apple_registers, _STRUCT_MCONTEXT);

struct apple_context {
    uint64_t unused[6];
    struct apple_registers *registers;
};
FIELD(apple_context, registers, ucontext_t, uc_mcontext);

/* Ends the process: libSystem would, or the stand-in does not know what libSystem would do. */
_Noreturn void refuse(const char *what);

#endif
