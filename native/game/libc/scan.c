/* scanf, for the conversions that NetHack uses: integers, characters, words and sets. */
#include "game.h"

struct input {
    const char *next, *end;
};

static void skip_space(struct input *in)
{
    while (in->next < in->end && isspace(*in->next))
        in->next++;
}

static bool scan_number(struct input *in, size_t width, int base, char length, void *result)
{
    char digits[32], *end;
    size_t size = width < sizeof digits - 1 ? width : sizeof digits - 1;
    memcpy(digits, in->next, size);
    digits[size] = '\0';
    long value = strtol(digits, &end, base);
    if (end == digits)
        return false;
    in->next += end - digits;
    if (result && length == 'l')
        *(long *) result = value;
    else if (result && length == 'h')
        *(short *) result = value;
    else if (result)
        *(int *) result = value;
    return true;
}

/* `set` is the inside of a %[...] conversion, without ranges; NULL means all but white space. */
static bool scan_text(struct input *in, size_t width, const char *set, size_t set_size,
                      char *result)
{
    bool negated = set && *set == '^';
    size_t size = 0;
    for (; size < width; size++) {
        char c = in->next[size];
        if (set ? (memchr(set + negated, c, set_size - negated) != NULL) == negated : isspace(c))
            break;
    }
    if (size && result) {
        memcpy(result, in->next, size);
        result[size] = '\0';
    }
    in->next += size;
    return size > 0;
}

static bool scan_one(struct input *in, const char **format, void *result)
{
    size_t width = 0;
    while (isdigit(**format))
        width = width * 10 + *(*format)++ - '0';
    char length = **format == 'l' || **format == 'h' ? *(*format)++ : 0;
    char kind = *(*format)++;
    if (kind != 'c' && kind != '[')
        skip_space(in);
    if (in->next == in->end)
        return false;
    if (!width || width > (size_t) (in->end - in->next))
        width = in->end - in->next;

    if (kind == 'c') {
        if (result)
            *(char *) result = *in->next;
        in->next++;
        return true;
    }
    if (kind == '[') {
        const char *set = *format;
        *format = strchr(set + 1 + (*set == '^'), ']') + 1;
        return scan_text(in, width, set, *format - 1 - set, result);
    }
    if (kind == 's')
        return scan_text(in, width, NULL, 0, result);
    return scan_number(in, width, kind == 'x' ? 16 : 10, length, result);
}

static int scan(struct input *in, const char *format, va_list arguments)
{
    int stored = 0;
    while (*format) {
        char c = *format++;
        bool matched = true;
        if (isspace(c)) {
            skip_space(in);
        } else if (c != '%') {
            matched = in->next < in->end && *in->next == c;
            in->next += matched;
        } else if (*format == '*') {
            format++;
            matched = scan_one(in, &format, NULL);
        } else {
            matched = scan_one(in, &format, va_arg(arguments, void *));
            stored += matched;
        }
        if (!matched)
            return !stored && in->next == in->end ? EOF : stored;
    }
    return stored;
}

#if !OWN_SOURCE
int sscanf(const char *text, const char *format, ...)
{
    struct input in = {text, text + strlen(text)};
    va_list arguments;
    va_start(arguments, format);
    int stored = scan(&in, format, arguments);
    va_end(arguments);
    return stored;
}
#endif

int fscanf(FILE *stream, const char *format, ...)
{
    size_t size;
    const char *rest = unread_bytes(fileno(stream), &size);
    struct input in = {rest, rest + size};
    va_list arguments;
    va_start(arguments, format);
    int stored = scan(&in, format, arguments);
    va_end(arguments);
    fseek(stream, in.next - rest, SEEK_CUR);
    return stored;
}
