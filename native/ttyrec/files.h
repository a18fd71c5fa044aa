/* Files that grow, and are well formed at every moment: a body, and then an ending. */
#ifndef FILES_H
#define FILES_H

#include <stddef.h>
#include <sys/types.h>

struct growing_file {
    char *path, *ending;
    off_t body_size;
    size_t ending_size;
};

/* Starts over with a file that does not exist yet. It takes over `path`, which may be NULL. */
void rename_file(struct growing_file *file, char *path);

/*
 * The first `body_size` bytes join the body, and the rest replace the ending, which never
 * shrinks. Returns 0, or an errno with the file as it was.
 */
int grow_file(struct growing_file *file, const void *bytes, size_t body_size, size_t size);

#endif
