/*
 * known_game LIBRARY NHDAT SEED KEYS [OPTION]...
 *
 * Plays in wizard mode, and prints the CRC-32 of the glyphs, blstats, message and tty_chars
 * after the reset and after each key, or "none" if the game ends or crashes. With it a build tries
 * its library without numpy or cffi.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "block.h"

enum { MOST_FILES = 1024, NAME_SIZE = 32, MOST_DATA = 1 << 23 };

#define CALL(function) ((__typeof__(function) *) dlsym(library, #function))

static struct frame seen;
static uint32_t crc = UINT32_MAX;

static void require(bool condition, const char *otherwise)
{
    if (!condition) {
        puts(otherwise);
        exit(EXIT_FAILURE);
    }
}

static size_t read_archive(const char *path, nlectl_file files[MOST_FILES])
{
    static char data[MOST_DATA], names[MOST_FILES][NAME_SIZE];
    size_t count, size, start;
    FILE *archive = fopen(path, "rb");
    require(archive && fread(data, 1, sizeof data, archive), "cannot read the data");
    rewind(archive);
    require(fscanf(archive, "%*d %zu %*d %*d %zu", &count, &size) == 2 && count <= MOST_FILES,
            "the data has no header");
    for (size_t i = 0; i < count; i++) {
        require(fscanf(archive, " n%31s %zu", names[i], &start) == 2, "the data has no directory");
        files[i] = (nlectl_file) {names[i], data + start, size - start};
        if (i > 0)
            files[i - 1].size -= files[i].size;
    }
    fclose(archive);
    return count;
}

static void add_bytes(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *) bytes)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
}

static void add_frame(nlectl_status status)
{
    if (status != NLECTL_OK) {
        puts("\nnone");
        exit(EXIT_SUCCESS);
    }
    add_bytes(seen.glyphs, sizeof seen.glyphs);
    add_bytes(seen.blstats, sizeof seen.blstats);
    add_bytes(seen.message, sizeof seen.message);
    add_bytes(seen.tty_chars, sizeof seen.tty_chars);
}

int main(int argc, char **argv)
{
    require(argc >= 5, "usage: known_game LIBRARY NHDAT SEED KEYS [OPTION]...");
    void *library = dlopen(argv[1], RTLD_NOW);
    require(library, dlerror());

    nlectl_file files[MOST_FILES];
    nlectl_settings settings = {
        .role = NLECTL_UNNAMED,
        .race = NLECTL_UNNAMED,
        .gender = NLECTL_UNNAMED,
        .alignment = NLECTL_UNNAMED,
        .options = (const char *const *) argv + 5,
        .files = files,
        .file_count = read_archive(argv[2], files),
        .wizard_mode = true,
        .spawn_monsters = true,
        .stack_size = NLECTL_MAX_STACK_SIZE,
        .hang_budget = 100000000,
    };
    void *buffers[NLECTL_OBSERVATION_COUNT] = {
        [NLECTL_GLYPHS] = seen.glyphs,
        [NLECTL_BLSTATS] = seen.blstats,
        [NLECTL_MESSAGE] = seen.message,
        [NLECTL_TTY_CHARS] = seen.tty_chars,
    };
    nlectl_game *game = CALL(nlectl_create)(&settings, buffers);
    require(game, "cannot make a game");

    uint64_t seed = strtoull(argv[3], NULL, 10);
    add_frame(CALL(nlectl_reset)(game, &(nlectl_seeds) {.core = seed, .disp = seed}));
    for (const char *key = argv[4]; *key; key++)
        add_frame(CALL(nlectl_step)(game, *key));
    printf("\n%08x\n", ~crc);
    return EXIT_SUCCESS;
}
