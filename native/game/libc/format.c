/* printf, for the conversions that NetHack uses: integers, characters and strings. */
#include "game.h"

struct output {
    char *buffer;
    size_t room, length; /* length counts what did not fit too */
};

struct conversion {
    bool left, zeros, is_long;
    char sign;
    int width, precision; /* precision is negative if there is none */
};

static inline void put(struct output *out, char c)
{
    if (out->length < out->room)
        out->buffer[out->length] = c;
    out->length++;
}

static void repeat(struct output *out, char c, long count)
{
    for (; count > 0; count--)
        put(out, c);
}

static void put_field(struct output *out, const struct conversion *how, char sign, long zeros,
                      const char *text, size_t length)
{
    long padding = how->width - (long) length - zeros - (sign != 0);
    if (!how->left)
        repeat(out, ' ', padding);
    if (sign)
        put(out, sign);
    repeat(out, '0', zeros);
    if (out->length < out->room) {
        size_t room = out->room - out->length;
        memmove(out->buffer + out->length, text, length < room ? length : room);
    }
    out->length += length;
    if (how->left)
        repeat(out, ' ', padding);
}

static void put_number(struct output *out, const struct conversion *how, char sign,
                       unsigned long value, char kind)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    if (kind == 'x' || kind == 'X' || kind == 'o') {
        int bits = kind == 'o' ? 3 : 4;
        for (; value; value >>= bits)
            *--first =
                (kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value & ((1 << bits) - 1)];
    } else {
        for (; value; value /= 10)
            *--first = '0' + value % 10;
    }
    long least = how->precision >= 0 ? how->precision : 1;
    if (how->precision < 0 && how->zeros && !how->left && how->width - (sign != 0) > least)
        least = how->width - (sign != 0);
    put_field(out, how, sign, least > end - first ? least - (end - first) : 0, first, end - first);
}

static int read_number(const char **format, va_list *arguments)
{
    if (**format == '*')
        return ++*format, va_arg(*arguments, int);
    int value = 0;
    while (isdigit(**format))
        value = value * 10 + *(*format)++ - '0';
    return value;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.precision = -1};
    if (**format == 's')
        return how;
    for (;; ++*format) {
        if (**format == '-')
            how.left = true;
        else if (**format == '0')
            how.zeros = true;
        else if (**format == '+' || **format == ' ')
            how.sign = how.sign == '+' ? '+' : **format;
        else
            break;
    }
    how.width = read_number(format, arguments);
    if (how.width < 0)
        how.left = true, how.width = -how.width;
    if (**format == '.')
        ++*format, how.precision = read_number(format, arguments);
    for (; **format == 'l' || **format == 'z' || **format == 'h'; ++*format)
        how.is_long = **format != 'h';
    return how;
}

static void convert(struct output *out, const char **format, va_list *arguments)
{
#if OWN_SOURCE
    char text[512];
    if (format_rare_conversion(text, sizeof text, format, arguments)) {
        put_field(out, &(struct conversion) {0}, 0, 0, text, strlen(text));
        return;
    }
#endif
    const char *start = *format - 1;
    struct conversion how = read_conversion(format, arguments);
    char kind = **format;
    if (!kind)
        return;
    ++*format;
    if (kind == 's') {
        const char *text = va_arg(*arguments, const char *);
        if (!text) /* as glibc shows it */
            text = how.precision < 0 || how.precision >= 6 ? "(null)" : "";
        put_field(out, &how, 0, 0, text,
                  how.precision < 0 ? strlen(text) : strnlen(text, how.precision));
    } else if (kind == 'd' || kind == 'i') {
        long value = how.is_long ? va_arg(*arguments, long) : va_arg(*arguments, int);
        put_number(out, &how, value < 0 ? '-' : how.sign,
                   value < 0 ? -(unsigned long) value : (unsigned long) value, kind);
    } else if (kind == 'u' || kind == 'x' || kind == 'X' || kind == 'o') {
        put_number(out, &how, 0,
                   how.is_long ? va_arg(*arguments, unsigned long) : va_arg(*arguments, unsigned),
                   kind);
    } else if (kind == 'c') {
        char c = va_arg(*arguments, int);
        put_field(out, &how, 0, 0, &c, 1);
    } else if (kind == '%') {
        put(out, '%');
    } else {
        put_field(out, &(struct conversion) {0}, 0, 0, start, *format - start);
    }
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list given)
{
    struct output out = {buffer, size ? size - 1 : 0, 0};
    va_list arguments;
    va_copy(arguments, given);
    while (*format) {
        char c = *format++;
        if (c == '%')
            convert(&out, &format, &arguments);
        else
            put(&out, c);
    }
    va_end(arguments);
    if (size)
        buffer[out.length < out.room ? out.length : out.room] = '\0';
    return out.length;
}

int snprintf(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf(char *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, SIZE_MAX, format, arguments);
    va_end(arguments);
    return length;
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    char line[2048]; /* NetHack writes scores and logs this way, a short line at a time */
    int length = vsnprintf(line, sizeof line, format, arguments);
    return fputs(line, stream) == EOF ? -1 : length;
}

int fprintf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}
