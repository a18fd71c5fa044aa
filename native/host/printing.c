/* What a user's own source needs of the host's libc to print. The game calls it on its own stack. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "block.h"

void write_to_stderr(const void *text, size_t size)
{
    static const char chatter[] = "Warning: NetHack asked for env variable"; /* in healthy games */
    if (size < strlen(chatter) || memcmp(text, chatter, strlen(chatter)))
        (void) !write(STDERR_FILENO, text, size);
}

bool format_rare_conversion(char *text, size_t size, const char **format, va_list *arguments)
{
    char conversion[32] = "%";
    size_t length = strspn(*format, "-+ #0123456789.*hjltz");
    char kind = (*format)[length];
    bool is_float = kind && strchr("aAeEfFgG", kind);
    bool is_rare_integer = kind && strchr("diouxX", kind) && strcspn(*format, "#hjt") < length;
    if (!(is_float || is_rare_integer || kind == 'p') || length + 3 > sizeof conversion)
        return false;
    memcpy(conversion + 1, *format, length + 1);
    *format += length + 1;

    va_list copy;
    va_copy(copy, *arguments);
    vsnprintf(text, size, conversion, copy);
    va_end(copy);
    for (const char *star = conversion; (star = strchr(star, '*')); star++)
        (void) va_arg(*arguments, int);
    if (is_float)
        (void) va_arg(*arguments, double);
    else
        (void) va_arg(*arguments, long); /* every target gives an integer or a pointer one word */
    return true;
}
