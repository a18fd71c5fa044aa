/* Copies a game's scene into the caller's buffer. */
#include <string.h>

#include "host.h"

/* Both are zero past their used parts. */
static void copy_used(void *to, const void *from, size_t used, size_t used_before, size_t size)
{
    size_t most = used > used_before ? used : used_before;
    memcpy(to, from, most < size ? most : size);
}

void copy_scene(const nlectl_game *game, nlectl_scene *to)
{
    const nlectl_scene *from = (void *) block_at(game, state_of(game)->frame.scene_start);
    if (!game->belongs_to_slot || !game->buffers_are_current) {
        *to = *from;
        return;
    }
    size_t fact = sizeof *to->facts;
    copy_used(to->facts, from->facts, from->fact_count * fact, to->fact_count * fact,
              sizeof to->facts);
    copy_used(to->text, from->text, from->text_size, to->text_size, sizeof to->text);
    if (to->prompt.prompt[NLECTL_KIND] || from->prompt.prompt[NLECTL_KIND])
        to->prompt = from->prompt;
    memcpy(to, from, offsetof(nlectl_scene, ending));
}

/* The last scene stays, but its prompt has been answered. */
void end_scene(const nlectl_game *game, nlectl_scene *scene)
{
    const char *cause = state_of(game)->frame.ending.cause;
    memset(&scene->prompt, 0, sizeof scene->prompt);
    strncpy(scene->ending, *cause ? cause : "it was saved and left", sizeof scene->ending);
}
