/* Bugs for a fork of nle, which $PLANTED chooses. The tests find each line by its comment. */
#include <stdlib.h>
#include <string.h>

static int planted(const char *name) {
    const char *chosen = getenv("PLANTED");
    return chosen && !strcmp(chosen, name);
}

static int *volatile nowhere;

static inline __attribute__((always_inline)) void inlined_helper(void) {
    *nowhere = 1; /* inlined */
}

static __attribute__((noinline)) void static_helper(void) {
    *nowhere = 2; /* static */
}

/* It first touches the far end of its frame, so the fault lies above the stack pointer. */
static __attribute__((noinline)) int descend(int depth) {
    volatile char frame[4000];
    for (int i = sizeof frame - 1; i >= 0; i--)
        frame[i] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static __attribute__((noinline)) void overrun(void) {
    char local = 0;
    for (char *volatile next = &local;; next += 4096)
        (void)*(volatile char *)next; /* overrun */
}

/* For walkfrom, where most bugs wait until it is deep in its recursion. */
static inline __attribute__((always_inline)) void planted_in_maze(void) {
    static char *start;
    char *here = __builtin_frame_address(0);
    start = start > here ? start : here;
    if (planted("recursion"))
        descend(0);
    if (start - here < 4000)
        return;
    if (planted("inlined"))
        inlined_helper();
    if (planted("static"))
        static_helper();
    if (planted("overrun"))
        overrun();
}
