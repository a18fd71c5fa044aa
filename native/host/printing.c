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

void format_float(char *text, size_t size, char conversion, int precision, double value)
{
    snprintf(text, size, (char[]) {'%', '.', '*', conversion, '\0'}, precision, value);
}
