/* Copying, parsing and sorting, wherever C libraries are allowed to differ. */
#include "game.h"

/* NetHack copies between overlapping strings, which macOS's strcpy aborts on. */
char *strcpy(char *to, const char *from) { return memmove(to, from, strlen(from) + 1); }

char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);
    memmove(to, from, length);
    memset(to + length, 0, size - length);
    return to;
}

char *strcat(char *to, const char *from)
{
    strcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t limit)
{
    size_t length = strnlen(from, limit);
    char *end = memmove(to + strlen(to), from, length);
    end[length] = '\0';
    return to;
}

#if !OWN_SOURCE
long strtol(const char *text, char **end, int base)
{
    const char *next = text;
    while (isspace(*next))
        next++;
    bool negative = *next == '-';
    if (negative || *next == '+')
        next++;
    const char *first = next;
    unsigned long value = 0, limit = (unsigned long) LONG_MAX + negative;
    for (; isalnum(*next); next++) {
        int digit = isdigit(*next) ? *next - '0' : tolower(*next) - 'a' + 10;
        if (digit >= base)
            break;
        value = value > (limit - digit) / base ? limit : value * base + digit;
    }
    if (end)
        *end = (char *) (next == first ? text : next);
    return negative ? -value : value;
}
#endif

int atoi(const char *text) { return (int) strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }

typedef int (*comparison)(const void *, const void *);

static void merge_sort(char *items, size_t count, size_t size, comparison compare, char *spare)
{
    if (count < 2)
        return;
    char *middle = items + count / 2 * size, *end = items + count * size;
    merge_sort(items, count / 2, size, compare, spare);
    merge_sort(middle, count - count / 2, size, compare, spare);

    char *left = items, *right = middle, *out = spare;
    for (; left < middle && right < end; out += size) {
        char **taken = compare(left, right) <= 0 ? &left : &right;
        memcpy(out, *taken, size);
        *taken += size;
    }
    memcpy(out, left, middle - left);
    memcpy(items, spare, right - items);
}

/*
 * A top-down merge sort, like glibc's qsort under nle. It must be stable, and must compare the
 * same pairs in the same order: sorting objects names them, which can draw random numbers.
 */
void qsort(void *items, size_t count, size_t size, comparison compare)
{
    char *spare = calloc(count, size);
    if (!spare)
        crash(NLECTL_PANIC, "no memory left to sort in");
    merge_sort(items, count, size, compare, spare);
    free(spare);
}
