/*
 * The game's allocator. NetHack reads some memory after freeing it and some before writing
 * it, so freed bytes are left intact and new ones are zeroed, which makes those reads repeatable.
 */
#include "game.h"

enum { ALIGN = 16, SMALL_LIMIT = 1024, SMALL_CLASSES = SMALL_LIMIT / ALIGN, STEPS = 4 };
enum { CLASS_COUNT = SMALL_CLASSES + 14 * STEPS };
static const uint32_t IN_USE = UINT32_MAX; /* `next`, in a chunk that is in no list */

static uint32_t free_chunks[CLASS_COUNT];
static char *scratch_next, *scratch_end;

/* Rounds a chunk's size up to its class: every 16 bytes, then four classes to a doubling. */
static size_t size_class(size_t *size)
{
    if (*size <= SMALL_LIMIT) {
        *size = (*size + ALIGN - 1) & ~(size_t) (ALIGN - 1);
        return *size / ALIGN - 1;
    }
    int doubling = 63 - __builtin_clzl(*size - 1);
    size_t step = ((size_t) 1 << doubling) / STEPS;
    *size = (*size + step - 1) & ~(step - 1);
    int doublings_before = doubling - __builtin_ctz(SMALL_LIMIT);
    return SMALL_CLASSES + doublings_before * STEPS + *size / step - STEPS - 1;
}

/* Zeroed memory that is never freed. */
void *reserve(size_t size)
{
    struct state *state = game_state();
    size = (size + ALIGN - 1) & ~(size_t) (ALIGN - 1);
    if (size > HEAP_END - state->used)
        return NULL;
    state->used += size;
    return block() + state->used - size;
}

/* What was reserved before this depends on the observations asked for. Nothing after does. */
void mark_heap_start(void)
{
    game_state()->heap_start = game_state()->used;
    game_state()->used += ALIGN - sizeof(struct chunk); /* so that payloads are aligned */
}

size_t heap_offset(const void *pointer)
{
    size_t offset = (uintptr_t) pointer - (uintptr_t) block() - game_state()->heap_start;
    return offset < BLOCK_SIZE ? offset : 0;
}

/* Serves allocations from `scratch` and ignores frees, until this file's globals are restored. */
void divert_heap(char *scratch, size_t size)
{
    scratch_next = scratch + ALIGN - sizeof(struct chunk);
    scratch_end = scratch + size;
}

void *malloc(size_t wanted_size)
{
    if (wanted_size >= BLOCK_SIZE - ALIGN)
        return NULL;
    size_t size = wanted_size + sizeof(struct chunk);
    uint32_t *first_free = &free_chunks[size_class(&size)];
    struct chunk *chunk;
    if (scratch_next) {
        if (size > (size_t) (scratch_end - scratch_next))
            return NULL;
        chunk = memset(scratch_next, 0, size);
        scratch_next += size;
    } else if (*first_free) {
        chunk = (struct chunk *) (block() + *first_free);
        *first_free = chunk->next;
        memset(chunk, 0, size);
    } else if (!(chunk = reserve(size))) {
        return NULL;
    }
    *chunk = (struct chunk) {size, IN_USE};
    return chunk + 1;
}

void *calloc(size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
}

/* The link in the list of pointer-free chunks that leads to `chunk`, or to where it would lie. */
static uint32_t *pointer_free_link(const struct chunk *chunk)
{
    uint32_t *link = &game_state()->pointer_free;
    while (*link && block() + *link < (const char *) chunk)
        link = &((struct chunk *) (block() + *link))->next;
    return link;
}

/* From now until it is freed, a restore relocates nothing in this allocation. Returns `pointer`. */
void *mark_pointer_free(void *pointer)
{
    struct chunk *chunk = (struct chunk *) pointer - 1;
    if (chunk->next == IN_USE && !scratch_next) {
        uint32_t *link = pointer_free_link(chunk);
        chunk->next = *link;
        *link = (char *) chunk - block();
    }
    return pointer;
}

static bool unmark_pointer_free(const struct chunk *chunk)
{
    uint32_t *link = pointer_free_link(chunk);
    bool is_marked = block() + *link == (const char *) chunk;
    if (is_marked)
        *link = chunk->next;
    return is_marked;
}

void free(void *pointer)
{
    if (!pointer || scratch_next)
        return;
    struct chunk *chunk = (struct chunk *) pointer - 1;
    if (!heap_offset(pointer) || (chunk->next != IN_USE && !unmark_pointer_free(chunk))
        || chunk->size - ALIGN >= BLOCK_SIZE - ALIGN)
        crash(NLECTL_FAULT, "free of memory that is not allocated");
    size_t size = chunk->size;
    uint32_t *first_free = &free_chunks[size_class(&size)];
    chunk->next = *first_free;
    *first_free = (char *) chunk - block();
}

void *realloc(void *pointer, size_t size)
{
    size_t room = pointer ? ((struct chunk *) pointer - 1)->size - sizeof(struct chunk) : 0;
    if (pointer && size <= room)
        return pointer;
    void *larger = malloc(size);
    if (larger && pointer) {
        memcpy(larger, pointer, room);
        free(pointer);
    }
    return larger;
}
