/*
 * The context switch. A suspended context is its callee-saved registers, pushed on its own
 * stack, so a copy of that stack holds all of it.
 */
#include <string.h>

#include "host.h"

#ifdef __APPLE__
#define FUNCTION(name) ".globl _" #name "\n.private_extern _" #name "\n_" #name ":\n"
#else
#define FUNCTION(name) \
    ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"
#endif

void start_stack(void);

#if defined(__x86_64__)

enum { SAVED_WORDS = 7, ENTRY_WORD = 4, RETURN_WORD = 6 };

/* clang-format off */
__asm__(".text\n.p2align 4\n"
        FUNCTION(switch_stack)
        "push %rbp\n push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        FUNCTION(resume_stack)
        "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n"
        "ret\n"
        FUNCTION(start_stack)
        "call *%rbx\n"
        "ud2\n");
/* clang-format on */

#elif defined(__aarch64__)

enum { SAVED_WORDS = 20, ENTRY_WORD = 8, RETURN_WORD = 19 };

/* x18 is left alone: macOS reserves it, and on Linux the caller saves it. */
/* clang-format off */
__asm__(".text\n.p2align 4\n"
        FUNCTION(switch_stack)
        "sub sp, sp, #160\n"
        "stp d8, d9, [sp, #0]\n stp d10, d11, [sp, #16]\n"
        "stp d12, d13, [sp, #32]\n stp d14, d15, [sp, #48]\n"
        "stp x19, x20, [sp, #64]\n stp x21, x22, [sp, #80]\n stp x23, x24, [sp, #96]\n"
        "stp x25, x26, [sp, #112]\n stp x27, x28, [sp, #128]\n stp x29, x30, [sp, #144]\n"
        "mov x9, sp\n str x9, [x0]\n"
        "mov sp, x1\n"
        FUNCTION(resume_stack)
        "ldp d8, d9, [sp, #0]\n ldp d10, d11, [sp, #16]\n"
        "ldp d12, d13, [sp, #32]\n ldp d14, d15, [sp, #48]\n"
        "ldp x19, x20, [sp, #64]\n ldp x21, x22, [sp, #80]\n ldp x23, x24, [sp, #96]\n"
        "ldp x25, x26, [sp, #112]\n ldp x27, x28, [sp, #128]\n ldp x29, x30, [sp, #144]\n"
        "add sp, sp, #160\n"
        "ret\n"
        FUNCTION(start_stack)
        "blr x19\n"
        "brk #0\n");
/* clang-format on */

#else
#error "no context switch for this processor"
#endif

/* The zero frame pointer ends every backtrace. */
void *prepare_stack(char *top, void (*entry)(void))
{
    uintptr_t *saved = (uintptr_t *) top - SAVED_WORDS;
    memset(saved, 0, SAVED_WORDS * sizeof *saved);
    saved[ENTRY_WORD] = (uintptr_t) entry;
    saved[RETURN_WORD] = (uintptr_t) start_stack;
    return saved;
}
