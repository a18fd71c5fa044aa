/* What a user's own source may call, and NetHack does not. libc.h ends with this. */

/* ---- The host's, which keep no state ---- */

int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);
size_t strspn(const char *, const char *);
size_t strcspn(const char *, const char *);
char *strpbrk(const char *, const char *);
char *strtok_r(char *, const char *, char **);
unsigned long strtoul(const char *, char **, int);
double strtod(const char *, char **);
double atof(const char *);

/* ---- extras.c ---- */

char *strdup(const char *) OURS(strdup);
char *strtok(char *, const char *) OURS(strtok);
int printf(const char *, ...) OURS(printf) FORMATS(__printf__, 1, 2);
int vsprintf(char *, const char *, va_list) OURS(vsprintf);

/* nle's release builds leave assertions out, but one that fails is a crash worth finding. */
_Noreturn void fail_assertion(const char *condition);
#define assert(condition) ((condition) ? (void) 0 : fail_assertion(#condition))
