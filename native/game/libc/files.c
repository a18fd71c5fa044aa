/* An in-memory file system: writable files in the heap, and read-only ones from the settings. */
#include "game.h"

enum { FIRST_DESCRIPTOR = 3, DESCRIPTOR_COUNT = 16 };

struct own_file {
    struct own_file *next;
    char *name, *bytes;
    size_t size;
};

static struct own_file *own_files;

static struct descriptor {
    bool is_open, appends;
    struct own_file *own;
    size_t given; /* an index, not a pointer: a snapshot outlives the settings' memory */
    size_t position;
} descriptors[DESCRIPTOR_COUNT];

int errno;

static int fail(int error)
{
    errno = error;
    return -1;
}

static struct own_file **find_own(const char *name)
{
    struct own_file **link = &own_files;
    while (*link && strcmp((*link)->name, name))
        link = &(*link)->next;
    return link;
}

static bool find_given(const char *name, size_t *index)
{
    const nlectl_settings *settings = game_settings();
    for (*index = 0; *index < settings->file_count; ++*index)
        if (*settings->files[*index].name == *name && !strcmp(settings->files[*index].name, name))
            return true;
    return false;
}

static struct descriptor *find_descriptor(int number)
{
    bool known = number >= FIRST_DESCRIPTOR && number < DESCRIPTOR_COUNT;
    return known && descriptors[number].is_open ? &descriptors[number] : NULL;
}

static bool set_name(struct own_file *file, const char *name)
{
    char *copy = realloc(file->name, strlen(name) + 1);
    if (copy)
        file->name = strcpy(copy, name);
    return copy;
}

int open(const char *name, int flags, ...)
{
    int number = FIRST_DESCRIPTOR;
    while (find_descriptor(number))
        number++;
    if (number == DESCRIPTOR_COUNT)
        return fail(EMFILE);

    struct own_file **link = find_own(name);
    struct descriptor opened = {.is_open = true, .appends = flags & O_APPEND, .own = *link};
    if (!opened.own && (flags & O_CREAT)) {
        opened.own = calloc(1, sizeof *opened.own);
        if (!opened.own || !set_name(opened.own, name))
            return fail(ENOSPC);
        *link = opened.own;
    }
    if (!opened.own && !find_given(name, &opened.given))
        return fail(ENOENT);
    if (!opened.own && flags != O_RDONLY)
        return fail(EACCES);
    if (flags & O_TRUNC)
        opened.own->size = 0;
    descriptors[number] = opened;
    return number;
}

int creat(const char *name, mode_t mode) { return open(name, O_WRONLY | O_CREAT | O_TRUNC, mode); }

int close(int number)
{
    struct descriptor *descriptor = find_descriptor(number);
    if (!descriptor)
        return fail(EBADF);
    descriptor->is_open = false;
    return 0;
}

static size_t file_size(const struct descriptor *descriptor)
{
    return descriptor->own ? descriptor->own->size : game_settings()->files[descriptor->given].size;
}

/* The rest of an open file, valid until the next write or yield. */
const char *unread_bytes(int number, size_t *size)
{
    const struct descriptor *descriptor = find_descriptor(number);
    *size = 0;
    if (!descriptor || descriptor->position >= file_size(descriptor))
        return "";
    *size = file_size(descriptor) - descriptor->position;
    const struct own_file *own = descriptor->own;
    return (own ? own->bytes : game_settings()->files[descriptor->given].bytes)
           + descriptor->position;
}

ssize_t read(int number, void *buffer, size_t size)
{
    struct descriptor *descriptor = find_descriptor(number);
    if (!descriptor)
        return fail(EBADF);
    size_t left;
    const char *bytes = unread_bytes(number, &left);
    size = size < left ? size : left;
    memcpy(buffer, bytes, size);
    descriptor->position += size;
    return size;
}

ssize_t write(int number, const void *buffer, size_t size)
{
    if (number >= 0 && number < FIRST_DESCRIPTOR) {
        if (OWN_SOURCE)
            write_to_stderr(buffer, size);
        return size;
    }
    struct descriptor *descriptor = find_descriptor(number);
    if (!descriptor || !descriptor->own)
        return fail(EBADF);
    struct own_file *file = descriptor->own;
    if (descriptor->appends)
        descriptor->position = file->size;
    size_t end = descriptor->position + size;
    if (end > file->size) {
        /* Doubling uses few size classes, so the next file can reuse the freed chunks. */
        char *bytes =
            realloc(file->bytes, ((size_t) 1 << (64 - __builtin_clzl((end + 8) | 255))) - 8);
        if (!bytes)
            return fail(ENOSPC);
        /* A saved level has pointers in it, but NetHack only asks whether they are null. */
        file->bytes = mark_pointer_free(bytes);
        file->size = end;
    }
    memcpy(file->bytes + descriptor->position, buffer, size);
    descriptor->position = end;
    return size;
}

off_t lseek(int number, off_t offset, int whence)
{
    struct descriptor *descriptor = find_descriptor(number);
    if (!descriptor)
        return fail(EBADF);
    offset += whence == SEEK_CUR   ? descriptor->position
              : whence == SEEK_END ? file_size(descriptor)
                                   : 0;
    if (offset < 0)
        return fail(EBADF);
    descriptor->position = offset;
    return offset;
}

int access(const char *name, int mode)
{
    size_t index;
    (void) mode;
    return *find_own(name) || find_given(name, &index) ? 0 : fail(ENOENT);
}

int unlink(const char *name)
{
    struct own_file **link = find_own(name), *file = *link;
    if (!file)
        return fail(ENOENT);
    *link = file->next;
    for (int number = FIRST_DESCRIPTOR; number < DESCRIPTOR_COUNT; number++)
        if (descriptors[number].is_open && descriptors[number].own == file)
            return 0; /* still open, so it lasts until the next reset */
    free(file->name);
    free(file->bytes);
    free(file);
    return 0;
}

int rename(const char *from, const char *to)
{
    struct own_file *file = *find_own(from);
    if (!file)
        return fail(ENOENT);
    if (strcmp(from, to))
        unlink(to);
    return set_name(file, to) ? 0 : fail(ENOSPC);
}
