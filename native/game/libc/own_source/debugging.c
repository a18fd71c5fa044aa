/* What a user's own source may call to print and to check itself. NetHack needs none of it. */
#include "game.h"

int vsprintf(char *buffer, const char *format, va_list arguments)
{
    return vsnprintf(buffer, SIZE_MAX, format, arguments);
}

int printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stdout, format, arguments);
    va_end(arguments);
    return length;
}

_Noreturn void fail_assertion(const char *condition)
{
    crash(NLECTL_PANIC, "assertion failed: %s", condition);
}
