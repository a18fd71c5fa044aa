/*
 * `lev_comp --serve` compiles one text after another for nlectl/levels/server.py, with no files.
 * Each gets a process of its own, forked before NetHack's compiler has run. So a crash or an exit
 * ends only that one, and no level depends on an earlier one. Any other command line is NetHack's.
 *
 * Standard input is a socket. A request is a uint32_t and a text of that size. An answer is a
 * `struct answer`, the complaints, and the level that the text names "mylevel".
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TEXT_LIMIT = 1 << 23, LEVEL_LIMIT = 1 << 24, COMPLAINTS_LIMIT = 2048 };
/* The client gives up sooner. This ends a hang that outlives its client. */
enum { ORPHAN_SECONDS = 60 };
/* What stands for a level's file while serving. No real file has such a number. */
enum { KEPT = 1 << 30, DROPPED };

struct answer {
    int32_t wait_status;
    uint32_t complaints_size, level_size;
};

/* Shared with the process that compiles. It is null unless serving. */
static struct output {
    uint32_t level_size;
    char complaints[COMPLAINTS_LIMIT], level[LEVEL_LIMIT];
} *output;

int stock_main(int count, char **arguments);

/* NetHack's compiler calls these two in place of open and write. */

int open_level(const char *name, int flags, int mode)
{
    if (!output)
        return open(name, flags, mode);
    return strcmp(name, "mylevel.lev") ? DROPPED : KEPT;
}

long write_level(int file, const void *bytes, size_t size)
{
    if (!output)
        return write(file, bytes, size);
    if (file == KEPT) {
        if (size > LEVEL_LIMIT - output->level_size)
            return -1;
        memcpy(output->level + output->level_size, bytes, size);
        output->level_size += size;
    }
    return size;
}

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

static int compile(char *text, size_t size, char **arguments)
{
    int status;
    pid_t child = fork();
    if (!child) {
        close(0);
        alarm(ORPHAN_SECONDS);
        stdin = fmemopen(text, size, "r");
        _exit(stock_main(1, arguments));
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        exit(1);
    return status;
}

static int serve(char **arguments)
{
    static char text[TEXT_LIMIT];
    output = mmap(NULL, sizeof *output, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (output == MAP_FAILED)
        return 1;
    stderr = fmemopen(output->complaints, COMPLAINTS_LIMIT, "w");
    setbuf(stderr, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit) {0, 0});
    signal(SIGALRM, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    for (;;) {
        uint32_t size;
        transfer(&size, sizeof size, false);
        if (!size || size > TEXT_LIMIT)
            return 1;
        transfer(text, size, false);
        memset(output, 0, sizeof *output - LEVEL_LIMIT);
        struct answer answer = {.wait_status = compile(text, size, arguments)};
        answer.complaints_size = strnlen(output->complaints, COMPLAINTS_LIMIT);
        answer.level_size = output->level_size <= LEVEL_LIMIT ? output->level_size : 0;
        transfer(&answer, sizeof answer, true);
        transfer(output->complaints, answer.complaints_size, true);
        transfer(output->level, answer.level_size, true);
    }
}

int main(int count, char **arguments)
{
    if (count == 2 && !strcmp(arguments[1], "--serve"))
        return serve(arguments);
    return stock_main(count, arguments);
}
