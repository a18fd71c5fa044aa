#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void rename_file(struct growing_file *file, char *path)
{
    free(file->path);
    free(file->ending);
    *file = (struct growing_file) {.path = path};
}

static int write_at(int descriptor, const char *bytes, size_t size, off_t place)
{
    while (size) {
        ssize_t written = pwrite(descriptor, bytes, size, place);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0)
            bytes += written, place += written, size -= written;
    }
    return 0;
}

/* The file is open only meanwhile: a process may record more games than it has descriptors. */
int grow_file(struct growing_file *file, const void *bytes, size_t body_size, size_t size)
{
    char *ending = realloc(file->ending, size - body_size + 1);
    if (ending)
        file->ending = ending;
    if (!ending || !file->path)
        return ENOMEM;
    int creating = file->body_size ? 0 : O_CREAT | O_EXCL;
    int descriptor = open(file->path, O_WRONLY | O_CLOEXEC | creating, 0666);
    if (descriptor < 0)
        return errno;

    int error = write_at(descriptor, bytes, size, file->body_size);
    if (error && creating)
        unlink(file->path);
    else if (error && !ftruncate(descriptor, file->body_size + file->ending_size))
        write_at(descriptor, ending, file->ending_size, file->body_size);
    if (close(descriptor) && errno != EINTR && !error)
        error = errno;
    if (error)
        return error;
    file->body_size += body_size;
    file->ending_size = size - body_size;
    memcpy(ending, (const char *) bytes + body_size, file->ending_size);
    return 0;
}
