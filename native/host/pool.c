/*
 * Memory for an archive's images, which is as large as what it holds. With malloc, what was freed
 * between other allocations would stay resident. Here the last piece moves into each hole.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "host.h"

enum { SEGMENT_SIZE = 0x100000, PIECES_IN_SEGMENT = SEGMENT_SIZE / sizeof(struct piece) };

struct nlectl_pool {
    struct piece **segments;
    size_t segment_count, piece_count;
};

nlectl_pool *nlectl_create_pool(void) { return calloc(1, sizeof(nlectl_pool)); }

size_t nlectl_pool_size(const nlectl_pool *pool)
{
    return pool->piece_count * sizeof(struct piece);
}

static struct piece *piece_at(const nlectl_pool *pool, size_t index)
{
    return pool->segments[index / PIECES_IN_SEGMENT] + index % PIECES_IN_SEGMENT;
}

static bool add_segment(nlectl_pool *pool)
{
    struct piece **segments = realloc(pool->segments, (pool->segment_count + 1) * sizeof *segments);
    if (!segments)
        return false;
    pool->segments = segments;
    void *segment = mmap(NULL, SEGMENT_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (segment == MAP_FAILED)
        return false;
    segments[pool->segment_count++] = segment;
    return true;
}

struct piece *add_piece(nlectl_pool *pool, struct piece **link, void *owner)
{
    if (pool->piece_count == pool->segment_count * PIECES_IN_SEGMENT && !add_segment(pool))
        return NULL;
    struct piece *piece = *link = piece_at(pool, pool->piece_count++);
    piece->link = link;
    piece->next = NULL;
    piece->owner = owner;
    return piece;
}

void free_pieces(nlectl_pool *pool, struct piece **first)
{
    for (struct piece *hole; (hole = *first);) {
        if ((*first = hole->next))
            hole->next->link = first;
        struct piece *last = piece_at(pool, --pool->piece_count);
        if (last != hole) {
            *hole = *last;
            *hole->link = hole;
            if (hole->next)
                hole->next->link = &hole->next;
        }
    }
    /* Half a segment is spared, so that a full pool does not map and unmap at every change. */
    while (pool->segment_count * PIECES_IN_SEGMENT > pool->piece_count + PIECES_IN_SEGMENT * 3 / 2)
        munmap(pool->segments[--pool->segment_count], SEGMENT_SIZE);
}

void nlectl_destroy_pool(nlectl_pool *pool)
{
    for (size_t i = 0; i < pool->piece_count; i++)
        free(piece_at(pool, i)->owner);
    while (pool->segment_count)
        munmap(pool->segments[--pool->segment_count], SEGMENT_SIZE);
    free(pool->segments);
    free(pool);
}
