/* libc.h ends with this for a user's own source. */

int printf(const char *, ...) OURS(printf) FORMATS(__printf__, 1, 2);
int vsprintf(char *, const char *, va_list) OURS(vsprintf);

/* nle's release builds leave assertions out, but one that fails is a crash worth finding. */
_Noreturn void fail_assertion(const char *condition);
#define assert(condition) ((condition) ? (void) 0 : fail_assertion(#condition))
