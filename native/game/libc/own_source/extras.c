/* What a user's own source may call, and NetHack does not. */
#include "game.h"

char *strdup(const char *text)
{
    char *copy = malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}

char *strtok(char *text, const char *separators)
{
    static char *rest;
    return strtok_r(text, separators, &rest);
}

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
