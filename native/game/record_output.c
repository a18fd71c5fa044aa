/* The game's side of a recording. It allocates nothing, so recording never changes the game. */
#include "game.h"
#include "hack.h"

static struct record_buffer *record_buffer(void)
{
    return (struct record_buffer *) (block() + RECORD_START);
}

void record_byte(char c)
{
    record_buffer()->output[record_buffer()->output_size++] = c;
    if (record_buffer()->output_size == RECORD_OUTPUT_SIZE) /* the host flushes it, then resumes */
        switch_stack(&game_state()->game_sp, control()->host_sp);
}

void record_text(const char *text, size_t size)
{
    if (record_buffer()->output_size + size < RECORD_OUTPUT_SIZE) {
        memcpy(record_buffer()->output + record_buffer()->output_size, text, size);
        record_buffer()->output_size += size;
        return;
    }
    while (size--)
        record_byte(*text++);
}

void record_log_line(void)
{
    int log = open(XLOGFILE, O_RDONLY);
    ssize_t size = read(log, record_buffer()->log_line, sizeof record_buffer()->log_line - 1);
    record_buffer()->log_line[max(size, 0)] = '\0';
}

void quit_for_log(void)
{
    if (program_state.gameover || !program_state.in_moveloop)
        return;
    program_state.stopprint++;
    done(QUIT);
}
