/* stdio's streams, over files.c. */
#include "game.h"

int fileno(FILE *stream) { return (int) (uintptr_t) stream - 1; }

FILE *fopen(const char *name, const char *mode)
{
    int flags = *mode == 'w'        ? O_RDWR | O_CREAT | O_TRUNC
                : *mode == 'a'      ? O_RDWR | O_CREAT | O_APPEND
                : strchr(mode, '+') ? O_RDWR
                                    : O_RDONLY;
    return STREAM(open(name, flags));
}

FILE *fdopen(int descriptor, const char *mode)
{
    (void) mode;
    return STREAM(descriptor);
}

int fclose(FILE *stream) { return close(fileno(stream)); }
int fflush(FILE *stream) { return stream ? 0 : EOF; }
int fseek(FILE *stream, long offset, int whence)
{
    return lseek(fileno(stream), offset, whence) < 0 ? -1 : 0;
}
long ftell(FILE *stream) { return lseek(fileno(stream), 0, SEEK_CUR); }
void rewind(FILE *stream) { fseek(stream, 0, SEEK_SET); }

size_t fread(void *buffer, size_t size, size_t count, FILE *stream)
{
    ssize_t done = read(fileno(stream), buffer, size * count);
    return done <= 0 ? 0 : (size_t) done == size * count ? count : done / size;
}

size_t fwrite(const void *buffer, size_t size, size_t count, FILE *stream)
{
    return write(fileno(stream), buffer, size * count) > 0 ? count : 0;
}

int fgetc(FILE *stream)
{
    unsigned char byte;
    return fread(&byte, 1, 1, stream) ? byte : EOF;
}

char *fgets(char *buffer, int capacity, FILE *stream)
{
    size_t size;
    const char *rest = unread_bytes(fileno(stream), &size);
    if (size == 0 || capacity <= 0)
        return NULL;
    if (size >= (size_t) capacity)
        size = capacity - 1;
    const char *newline = memchr(rest, '\n', size);
    buffer[read(fileno(stream), buffer, newline ? (size_t) (newline + 1 - rest) : size)] = '\0';
    return buffer;
}

int fputs(const char *text, FILE *stream)
{
    return write(fileno(stream), text, strlen(text)) < 0 ? EOF : 0;
}

int fputc(int c, FILE *stream)
{
    unsigned char byte = c;
    return fwrite(&byte, 1, 1, stream) ? byte : EOF;
}
