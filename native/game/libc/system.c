/* System calls with constant results: a fixed clock, user and environment. */
#include "game.h"

/* The time in docs/parity.md. NetHack seeds shopkeepers' names and some rooms with it. */
static const time_t NOW = 1700000000;

time_t time(time_t *result)
{
    if (result)
        *result = NOW;
    return NOW;
}

/* Every time that the game knows of is NOW: Tuesday, 14 November 2023, 22:13:20 UTC. */
struct tm *localtime(const time_t *when)
{
    static struct tm date;
    (void) when;
    date = (struct tm) {.tm_year = 123,
                        .tm_mon = 10,
                        .tm_mday = 14,
                        .tm_wday = 2,
                        .tm_yday = 317,
                        .tm_hour = 22,
                        .tm_min = 13,
                        .tm_sec = 20};
    return &date;
}

time_t mktime(struct tm *date) { return (void) date, NOW; }
char *getenv(const char *name) { return (void) name, NULL; }
char *getcwd(char *buffer, size_t size) { return strncpy(buffer, "/", size); }
char *strerror(int error) { return error == ENOSPC ? "The game's memory is full" : "No such file"; }
uid_t getuid(void) { return 0; }
unsigned sleep(unsigned seconds) { return (void) seconds, 0; }

/* Nobody else can see a game's files, so chmod and locking have nothing to do. */
int chmod(const char *name, mode_t mode) { return access(name, (int) mode); }
int fcntl(int descriptor, int command, ...) { return (void) descriptor, (void) command, 0; }

_Noreturn void exit(int status) { crash(NLECTL_PANIC, "exit with status %d", status); }
_Noreturn void abort(void) { crash(NLECTL_PANIC, "abort"); }
