/*
 * `lev_comp --serve` compiles one text after another for nlectl/levels/server.py, with no files.
 * Any other command line is NetHack's.
 *
 * Standard input is a socket. A request is a uint32_t and a text of that size. Its answer is a
 * uint32_t and the level that the text names "mylevel". An error ends the program, as it always has.
 *
 * No level depends on an earlier one, as all that the compiler can write to is put back after each:
 * its globals, its heap and its parser's stack. Its local variables begin as zeros. A fork for each
 * text would do the same, but takes five times as long as compiling a small level.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TEXT_LIMIT = 1 << 23, LEVEL_LIMIT = 1 << 24, HEAP_LIMIT = 1 << 27 };
/* The client gives up sooner. This ends a hang that outlives its client. */
enum { ORPHAN_SECONDS = 60 };
/* What stands for a level's file while serving. No real file has such a number. */
enum { KEPT = 1 << 30, DROPPED };

/* nlectl/builder/level_compiler.py gives NetHack's side these. */
int stock_main(int count, char **arguments);
void clear_parser_stack(void);
#ifdef __ELF__
extern char globals[] __asm__("__start_level_state"), globals_end[] __asm__("__stop_level_state");
#else
extern char globals[] __asm__("section$start$__DATA$level_state");
extern char globals_end[] __asm__("section$end$__DATA$level_state");
#endif

static bool is_serving;
static struct {
    uint32_t size;
    char bytes[LEVEL_LIMIT];
} level;

/* ---- What NetHack's compiler calls in place of the system's functions ---- */

int level_open(const char *name, int flags, int mode)
{
    if (!is_serving)
        return open(name, flags, mode);
    return strcmp(name, "mylevel.lev") ? DROPPED : KEPT;
}

long level_write(int file, const void *bytes, size_t size)
{
    if (!is_serving)
        return write(file, bytes, size);
    if (file == KEPT) {
        if (size > LEVEL_LIMIT - level.size)
            return -1;
        memcpy(level.bytes + level.size, bytes, size);
        level.size += size;
    }
    return size;
}

/* Each allocation follows a chunk that holds its size. Nothing is freed until the text is done. */
static struct chunk {
    _Alignas(16) size_t size;
} *heap, *heap_top;

void *level_malloc(size_t size)
{
    if (!is_serving)
        return malloc(size);
    size_t chunks = 2 + size / sizeof *heap;
    if (chunks > HEAP_LIMIT / sizeof *heap - (heap_top - heap))
        return NULL;
    struct chunk *header = heap_top;
    header->size = size;
    heap_top += chunks;
    return header + 1;
}

void *level_realloc(void *old, size_t size)
{
    if (!is_serving)
        return realloc(old, size);
    size_t had = old ? ((struct chunk *) old)[-1].size : 0;
    void *new = level_malloc(size);
    return new && had ? memcpy(new, old, had < size ? had : size) : new;
}

char *level_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = level_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void level_free(void *allocation)
{
    if (!is_serving)
        free(allocation);
}

/* ---- Serving ---- */

/* The server ends when its client has gone. */
static void transfer(void *start, size_t size, bool is_sending)
{
    for (char *at = start, *end = at + size; at < end;) {
        ssize_t moved = is_sending ? write(0, at, end - at) : read(0, at, end - at);
        if (moved <= 0)
            exit(0);
        at += moved;
    }
}

static int serve(char **arguments)
{
    char *text = malloc(TEXT_LIMIT), *first_globals = malloc(globals_end - globals);
    if (!text || !first_globals || !(heap_top = heap = calloc(HEAP_LIMIT, 1))) {
        fputs("no memory is left\n", stderr);
        return 1;
    }
    memcpy(first_globals, globals, globals_end - globals);
    is_serving = true;
    setrlimit(RLIMIT_CORE, &(struct rlimit) {0, 0});
    signal(SIGALRM, SIG_DFL);
    for (;;) {
        uint32_t size;
        transfer(&size, sizeof size, false);
        if (size > TEXT_LIMIT)
            return 1;
        transfer(text, size, false);
        alarm(ORPHAN_SECONDS);
        if (!(stdin = fmemopen(text, size, "r")) || stock_main(1, arguments))
            return 1;
        alarm(0);
        fclose(stdin);
        memcpy(globals, first_globals, globals_end - globals);
        memset(heap, 0, (heap_top - heap) * sizeof *heap);
        heap_top = heap;
        clear_parser_stack();
        transfer(&level, sizeof level.size + level.size, true);
        level.size = 0;
    }
}

int main(int count, char **arguments)
{
    if (count == 2 && !strcmp(arguments[1], "--serve"))
        return serve(arguments);
    return stock_main(count, arguments);
}
