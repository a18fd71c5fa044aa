/* The game's side of a recording. It allocates nothing, so the game is the same without it. */
#include "game.h"
#include "hack.h"

static struct feed *feed(void)
{
    return (struct feed *) (block() + FEED_START);
}

void feed_output(char c)
{
    feed()->output[feed()->output_size++] = c;
    if (feed()->output_size == FEED_SIZE) /* the host empties it, and comes straight back */
        switch_stack(&game_state()->game_sp, control()->host_sp);
}

void feed_text(const char *text, size_t size)
{
    if (feed()->output_size + size < FEED_SIZE) {
        memcpy(feed()->output + feed()->output_size, text, size);
        feed()->output_size += size;
        return;
    }
    while (size--)
        feed_output(*text++);
}

void feed_log_line(void)
{
    int log = open(XLOGFILE, O_RDONLY);
    ssize_t size = read(log, feed()->log_line, sizeof feed()->log_line - 1);
    feed()->log_line[max(size, 0)] = '\0';
}

void quit_for_log(void)
{
    if (program_state.gameover || !program_state.in_moveloop)
        return;
    program_state.stopprint++;
    done(QUIT);
}
