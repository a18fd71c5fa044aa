/* What a reset copies into a block: the state, the globals and perhaps the start of a heap. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

enum { PAGE = 4096, WORD = sizeof(uintptr_t) };

struct template {
    uintptr_t base;     /* where its pointers suppose the block to be */
    size_t end;         /* an offset into the block */
    char *bytes;        /* from STATE_START to `end` */
    uint32_t *pointers; /* the offsets of the words that point into the block */
    size_t pointer_count;
    bool is_blank[]; /* for each page */
};

static struct template *initial;

static size_t page_size_at(const struct template *template, size_t offset)
{
    return template->end - offset < PAGE ? template->end - offset : PAGE;
}

static char *bytes_at(const struct template *template, size_t offset)
{
    return template->bytes + (offset - STATE_START);
}

static bool is_blank(const char *bytes, size_t size)
{
    static const char zeros[PAGE];
    return !memcmp(bytes, zeros, size);
}

void free_template(struct template *template)
{
    free(template->bytes);
    free(template->pointers);
    free(template);
}

static struct template *blank_template(uintptr_t base, size_t end, size_t heap_size)
{
    struct template *template = calloc(sizeof *template + (end - STATE_START) / PAGE + 1, 1);
    if (!template)
        return NULL;
    template->base = base;
    template->end = end;
    template->bytes = calloc(end - STATE_START, 1);
    template->pointers =
        malloc((globals_layout.pointer_count + heap_size / WORD) * sizeof(uint32_t));
    if (template->bytes && template->pointers)
        return template;
    free_template(template);
    return NULL;
}

static void note_if_pointer(struct template *template, size_t offset)
{
    if (*(uintptr_t *) bytes_at(template, offset) - template->base < BLOCK_SIZE)
        template->pointers[template->pointer_count++] = offset;
}

/* It takes the same words for pointers as a restore does. */
static struct template *finish_template(struct template *template, size_t heap_start)
{
    for (size_t i = 0; i < globals_layout.pointer_count; i++)
        note_if_pointer(template, globals_layout.pointers[i]);
    for (size_t offset = heap_start; offset + WORD <= template->end; offset += WORD)
        note_if_pointer(template, offset);
    for (size_t offset = STATE_START; offset < template->end; offset += PAGE)
        template->is_blank[(offset - STATE_START) / PAGE] =
            is_blank(bytes_at(template, offset), page_size_at(template, offset));
    return template;
}

static void make_initial_template(void)
{
    struct template *template = blank_template(TEMPLATE_BASE, globals_layout.end, 0);
    if (!template)
        return;
    for (const struct initial_value *const *module = globals_layout.modules; *module; module++)
        for (const struct initial_value *value = *module; value->size; value++)
            memcpy(bytes_at(template, value->offset), value->bytes, value->size);
    initial = finish_template(template, template->end);
}

const struct template *initial_template(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_initial_template);
    return initial;
}

struct template *copy_as_template(const nlectl_game *game)
{
    const struct state *state = state_of(game);
    struct template *template =
        blank_template((uintptr_t) game, state->used, state->used - state->heap_start);
    if (!template)
        return NULL;
    memcpy(template->bytes, state, state->used - STATE_START);
    return finish_template(template, state->heap_start);
}

void load_template(nlectl_game *game, const struct template *template)
{
    shrink_heap(game, template->end);
    for (size_t offset = STATE_START; offset < template->end; offset += PAGE) {
        char *page = block_at(game, offset);
        size_t size = page_size_at(template, offset);
        if (!template->is_blank[(offset - STATE_START) / PAGE])
            memcpy(page, bytes_at(template, offset), size);
        else if (!is_blank(page, size)) /* a page that is only read takes up no memory */
            memset(page, 0, size);
    }
    for (size_t i = 0; i < template->pointer_count; i++)
        *(uintptr_t *) block_at(game, template->pointers[i]) += (uintptr_t) game - template->base;
    state_of(game)->used = template->end;
}
