/*
 * A stand-in for Apple's libSystem, on glibc for arm64. tests/emulation.py links it with the code
 * of a Mach-O file, whose import _NAME becomes apple_NAME unless glibc's NAME is the same.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apple.h"

/* ---- Loading ---- */

/* The Mach-O file's segments, in order, and then one that is empty. */
extern const struct segment {
    char *start;
    size_t size;
    long protection;
} segments[];
extern char image[], image_end[];

FILE *apple___stdinp, *apple___stdoutp, *apple___stderrp;
const long apple___stack_chk_guard = 0x5ca1ab1e0ddba100;

void refuse(const char *what)
{
    fprintf(stderr, "libSystem's stand-in refuses %s\n", what);
    abort();
}

__attribute__((constructor)) static void load(void)
{
    for (const struct segment *segment = segments; segment->size; segment++)
        if (mprotect(segment->start, segment->size, segment->protection))
            refuse("a segment that is not on a page of its own");
    apple___stdinp = stdin, apple___stdoutp = stdout, apple___stderrp = stderr;
}

void apple_dyld_stub_binder(void) { refuse("an import that was not bound"); }
void apple___stack_chk_fail(void) { refuse("a damaged stack"); }
int *apple___error(void) { return &errno; }

/* To the Mach-O code, this stand-in is another library. */
int apple_dladdr(char *address, Dl_info *info)
{
    int found = dladdr(address, info);
    if (address >= image && address < image_end)
        info->dli_fbase = image;
    return found;
}

/* ---- Variable arguments, which all lie on the stack. A va_list is a pointer to them ---- */

/* apple_NAME calls with_list_NAME, with the caller's stack as the argument in this register. */
/* clang-format off */
#define VARIADIC(name, next_register) \
    __asm__(".text\n.globl apple_" #name "\n.hidden apple_" #name "\napple_" #name ":\n" \
            "mov " #next_register ", sp\n b with_list_" #name "\n")
/* clang-format on */

/* glibc's list, with no registers left to read, takes eight bytes of the stack for each. */
#define LIST(arguments) ((va_list) {.__stack = arguments})

VARIADIC(printf, x1);
int with_list_printf(const char *format, void *arguments)
{
    return vprintf(format, LIST(arguments));
}

int apple_vfprintf(FILE *stream, const char *format, void *arguments)
{
    return vfprintf(stream, format, LIST(arguments));
}

VARIADIC(fprintf, x2);
int with_list_fprintf(FILE *stream, const char *format, void *arguments)
{
    return apple_vfprintf(stream, format, arguments);
}

int apple_vsnprintf(char *text, size_t size, const char *format, void *arguments)
{
    return vsnprintf(text, size, format, LIST(arguments));
}

VARIADIC(snprintf, x3);
int with_list_snprintf(char *text, size_t size, const char *format, void *arguments)
{
    return apple_vsnprintf(text, size, format, arguments);
}

VARIADIC(fscanf, x2);
int with_list_fscanf(FILE *stream, const char *format, void *arguments)
{
    return vfscanf(stream, format, LIST(arguments));
}

VARIADIC(sscanf, x2);
int with_list_sscanf(const char *text, const char *format, void *arguments)
{
    return vsscanf(text, format, LIST(arguments));
}

VARIADIC(open, x2);
int with_list_open(const char *path, int flags, const int *mode)
{
    if (flags & ~(O_ACCMODE | APPLE_O_APPEND | APPLE_O_CREAT | APPLE_O_TRUNC))
        refuse("an unknown flag of open");
    return open(path,
                (flags & O_ACCMODE) | (flags & APPLE_O_APPEND ? O_APPEND : 0)
                    | (flags & APPLE_O_CREAT ? O_CREAT : 0) | (flags & APPLE_O_TRUNC ? O_TRUNC : 0),
                *mode);
}

/* ---- Apple's headers call these checked versions, with the size of the destination ---- */

static void check_room(size_t size, size_t room)
{
    if (size > room)
        refuse("a write past the end of an array");
}

static void check_apart(const char *one, size_t size, const char *other, size_t other_size)
{
    if (one < other + other_size && other < one + size)
        refuse("to copy a string onto itself");
}

int apple___vsprintf_chk(char *text, int level, size_t room, const char *format, void *arguments)
{
    (void) level;
    int length = vsprintf(text, format, LIST(arguments));
    check_room(length + 1, room);
    return length;
}

VARIADIC(__sprintf_chk, x4);
int with_list___sprintf_chk(char *text, int level, size_t room, const char *format, void *arguments)
{
    return apple___vsprintf_chk(text, level, room, format, arguments);
}

void *apple___memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    check_room(size, room);
    return memmove(to, from, size);
}

void *apple___memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    return apple___memmove_chk(to, from, size, room);
}

void *apple___memset_chk(void *to, int byte, size_t size, size_t room)
{
    check_room(size, room);
    return memset(to, byte, size);
}

char *apple___strcpy_chk(char *to, const char *from, size_t room)
{
    size_t size = strlen(from) + 1;
    check_apart(to, size, from, size);
    return apple___memmove_chk(to, from, size, room);
}

char *apple___strcat_chk(char *to, const char *from, size_t room)
{
    size_t length = strlen(to), size = strlen(from) + 1;
    check_room(length + size, room);
    check_apart(to, length + size, from, size);
    return strcat(to, from);
}

char *apple___strncpy_chk(char *to, const char *from, size_t size, size_t room)
{
    check_room(size, room);
    check_apart(to, size, from, strnlen(from, size));
    return strncpy(to, from, size);
}

/* ---- Text, memory and time ---- */

/* glibc answers with a bit of its table. */
int apple_isprint(int c) { return isprint(c) != 0; }
int apple_isspace(int c) { return isspace(c) != 0; }
int apple_isupper(int c) { return isupper(c) != 0; }

void apple_memset_pattern16(char *to, const char *pattern, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = pattern[i % 16];
}

/* macOS fills its address space from the bottom, just above the program. */
void *apple_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (flags != (APPLE_MAP_PRIVATE | APPLE_MAP_ANONYMOUS | APPLE_MAP_NORESERVE))
        refuse("these flags of mmap");
    return mmap(address ? address : (void *) 0x140000000, size, protection,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, file, offset);
}

int apple_setrlimit(int resource, const struct rlimit *limit)
{
    if (resource != APPLE_RLIMIT_CORE)
        refuse("this limit");
    return setrlimit(RLIMIT_CORE, limit);
}

int apple_clock_gettime(int clock, struct timespec *time)
{
    if (clock != APPLE_CLOCK_REALTIME && clock != APPLE_CLOCK_MONOTONIC)
        refuse("this clock");
    return clock_gettime(clock == APPLE_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
}

/* ---- Threads ---- */

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(((struct apple_mutex *) 0)->room), "it must fit");

int apple_pthread_create(pthread_t *thread, void *given, void *(*work)(void *), void *argument)
{
    if (given)
        refuse("a thread's attributes");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 * 1024);
    return pthread_create(thread, &attributes, work, argument);
}

int apple_pthread_key_create(unsigned long *key, void (*destructor)(void *))
{
    pthread_key_t narrow;
    int error = pthread_key_create(&narrow, destructor);
    *key = narrow;
    return error;
}

/* Linux takes zeros for an initialised one, and macOS does not. */
static void *behind(long *signature)
{
    if (!*signature)
        refuse("a lock that was not initialised");
    return signature + 1;
}

int apple_pthread_once(struct apple_once *once, void (*function)(void))
{
    return pthread_once(behind(&once->signature), function);
}

int apple_pthread_mutex_init(struct apple_mutex *mutex, void *attributes)
{
    mutex->signature = 1;
    return pthread_mutex_init(behind(&mutex->signature), attributes);
}

int apple_pthread_mutex_destroy(struct apple_mutex *mutex)
{
    return pthread_mutex_destroy(behind(&mutex->signature));
}

int apple_pthread_mutex_lock(struct apple_mutex *mutex)
{
    return pthread_mutex_lock(behind(&mutex->signature));
}

int apple_pthread_mutex_unlock(struct apple_mutex *mutex)
{
    return pthread_mutex_unlock(behind(&mutex->signature));
}

/* glibc's own is too large to fit behind the signature. */
static pthread_cond_t **condition_of(struct apple_condition *condition)
{
    return behind(&condition->signature);
}

int apple_pthread_cond_init(struct apple_condition *condition, void *attributes)
{
    condition->signature = 1;
    return pthread_cond_init(*condition_of(condition) = malloc(sizeof(pthread_cond_t)), attributes);
}

int apple_pthread_cond_destroy(struct apple_condition *condition)
{
    int error = pthread_cond_destroy(*condition_of(condition));
    free(*condition_of(condition));
    return error;
}

int apple_pthread_cond_wait(struct apple_condition *condition, struct apple_mutex *mutex)
{
    return pthread_cond_wait(*condition_of(condition), behind(&mutex->signature));
}

int apple_pthread_cond_broadcast(struct apple_condition *condition)
{
    return pthread_cond_broadcast(*condition_of(condition));
}
