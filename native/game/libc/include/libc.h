/*
 * All of the C library that NetHack sees, the same on every target. The build makes each
 * standard header name an alias of this file.
 *
 * OURS marks what libc/ implements inside the game's block, under a name that cannot be
 * confused with the host's. The rest keeps no state, so the host's own is used.
 */
#ifndef LIBC_H
#define LIBC_H

#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define OURS(name) __asm__("game_" #name)

/* Ours does only what NetHack asks of it, so a user's own source gets the host's. */
#if OWN_SOURCE
#define OURS_FOR_NETHACK(name)
#else
#define OURS_FOR_NETHACK(name) OURS(name)
#endif

typedef long ssize_t, off_t, time_t;
typedef int pid_t;
typedef unsigned uid_t, gid_t, mode_t;

/* ---- The host's ---- */

void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
void *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *);
size_t strnlen(const char *, size_t);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
char *strchr(const char *, int);
char *strrchr(const char *, int);
char *strstr(const char *, const char *);

/* ---- string.c ---- */

char *strcpy(char *, const char *) OURS(strcpy);
char *strncpy(char *, const char *, size_t) OURS(strncpy);
char *strcat(char *, const char *) OURS(strcat);
char *strncat(char *, const char *, size_t) OURS(strncat);
long strtol(const char *, char **, int) OURS_FOR_NETHACK(strtol);
int atoi(const char *) OURS(atoi);
long atol(const char *) OURS(atol);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *)) OURS(qsort);

#define abs __builtin_abs
#define labs __builtin_labs

/* ---- ASCII character classes, whatever the host's locale ---- */

static inline int isdigit(int c) { return c >= '0' && c <= '9'; }
static inline int islower(int c) { return c >= 'a' && c <= 'z'; }
static inline int isupper(int c) { return c >= 'A' && c <= 'Z'; }
static inline int isalpha(int c) { return islower(c) || isupper(c); }
static inline int isalnum(int c) { return isalpha(c) || isdigit(c); }
static inline int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline int isblank(int c) { return c == ' ' || c == '\t'; }
static inline int isprint(int c) { return c >= ' ' && c <= '~'; }
static inline int isgraph(int c) { return c > ' ' && c <= '~'; }
static inline int iscntrl(int c) { return (c >= 0 && c < ' ') || c == 0x7f; }
static inline int ispunct(int c) { return isgraph(c) && !isalnum(c); }
static inline int tolower(int c) { return isupper(c) ? c + 'a' - 'A' : c; }
static inline int toupper(int c) { return islower(c) ? c + 'A' - 'a' : c; }
static inline int isxdigit(int c) { return isdigit(c) || (tolower(c) >= 'a' && tolower(c) <= 'f'); }

/* ---- heap.c ---- */

void *malloc(size_t) OURS(malloc);
void *calloc(size_t, size_t) OURS(calloc);
void *realloc(void *, size_t) OURS(realloc);
void free(void *) OURS(free);

/* ---- files.c ---- */

enum { ENOENT = 2, EBADF = 9, EACCES = 13, EMFILE = 24, ENOSPC = 28 };
#define errno game_errno
extern int errno;

#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_CREAT 0x40
#define O_TRUNC 0x200
#define O_APPEND 0x400
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

int open(const char *, int, ...) OURS(open);
int creat(const char *, mode_t) OURS(creat);
int close(int) OURS(close);
ssize_t read(int, void *, size_t) OURS(read);
ssize_t write(int, const void *, size_t) OURS(write);
off_t lseek(int, off_t, int) OURS(lseek);
int access(const char *, int) OURS(access);
int unlink(const char *) OURS(unlink);
int rename(const char *, const char *) OURS(rename);

/* ---- streams.c ---- */

/* A FILE pointer just encodes a descriptor: files are in memory, so there is nothing to buffer. */
typedef struct stream FILE;
#define STREAM(descriptor) ((FILE *) (uintptr_t) ((descriptor) + 1))
#define stdin STREAM(0)
#define stdout STREAM(1)
#define stderr STREAM(2)
#define EOF (-1)
#define BUFSIZ 8192

FILE *fopen(const char *, const char *) OURS(fopen);
FILE *fdopen(int, const char *) OURS(fdopen);
int fclose(FILE *) OURS(fclose);
int fileno(FILE *) OURS(fileno);
int fflush(FILE *) OURS(fflush);
int fseek(FILE *, long, int) OURS(fseek);
long ftell(FILE *) OURS(ftell);
void rewind(FILE *) OURS(rewind);
size_t fread(void *, size_t, size_t, FILE *) OURS(fread);
size_t fwrite(const void *, size_t, size_t, FILE *) OURS(fwrite);
int fgetc(FILE *) OURS(fgetc);
char *fgets(char *, int, FILE *) OURS(fgets);
int fputs(const char *, FILE *) OURS(fputs);
int fputc(int, FILE *) OURS(fputc);

/* Terminal output goes to terminal.c. Only a user's own source writes to the standard streams. */
static inline int getchar(void) { return EOF; }
static inline int putchar(int c) { return OWN_SOURCE ? fputc(c, stdout) : c; }
static inline int puts(const char *text)
{
    return OWN_SOURCE ? fputs(text, stdout) + putchar('\n') : text != NULL;
}
static inline void perror(const char *text) { (void) (OWN_SOURCE && text && puts(text)); }
static inline void clearerr(FILE *stream) { (void) stream; }

/* ---- format.c and scan.c ---- */

#define FORMATS(kind, format, rest) __attribute__((__format__(kind, format, rest)))
int vsnprintf(char *, size_t, const char *, va_list) OURS(vsnprintf);
int snprintf(char *, size_t, const char *, ...) OURS(snprintf) FORMATS(__printf__, 3, 4);
int sprintf(char *, const char *, ...) OURS(sprintf) FORMATS(__printf__, 2, 3);
int fprintf(FILE *, const char *, ...) OURS(fprintf) FORMATS(__printf__, 2, 3);
int vfprintf(FILE *, const char *, va_list) OURS(vfprintf);
int sscanf(const char *, const char *, ...) OURS_FOR_NETHACK(sscanf) FORMATS(__scanf__, 2, 3);
int fscanf(FILE *, const char *, ...) OURS(fscanf) FORMATS(__scanf__, 2, 3);

/* ---- system.c: a fixed clock, user and environment ---- */

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define PATH_MAX 1024
#define SIG_IGN 0

struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};

struct flock {
    short l_type, l_whence;
    off_t l_start, l_len;
};
enum { F_WRLCK = 1, F_UNLCK = 2, F_SETLK = 6 };

time_t time(time_t *) OURS(time);
struct tm *localtime(const time_t *) OURS(localtime);
time_t mktime(struct tm *) OURS(mktime);
char *getenv(const char *) OURS(getenv);
char *getcwd(char *, size_t) OURS(getcwd);
char *strerror(int) OURS(strerror);
uid_t getuid(void) OURS(getuid);
unsigned sleep(unsigned) OURS(sleep);
int chmod(const char *, mode_t) OURS(chmod);
int fcntl(int, int, ...) OURS(fcntl);
_Noreturn void exit(int) OURS(exit);
_Noreturn void abort(void) OURS(abort);

#if OWN_SOURCE
#include "../own_source/extras.h"
#else
#define assert(condition) ((void) 0)
#endif

#endif
