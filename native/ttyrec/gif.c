/* The LZW codes of a GIF's frame, for pixels of eight bits. */
#include <string.h>

#include "nlectl.h"

enum { CLEAR = 256, STOP, FIRST_CODE, CODE_LIMIT = 4096 };

struct writer {
    uint8_t *next;
    uint32_t bits;
    unsigned bit_count, width;
};

static void put(struct writer *writer, unsigned code)
{
    writer->bits |= code << writer->bit_count;
    for (writer->bit_count += writer->width; writer->bit_count >= 8; writer->bit_count -= 8) {
        *writer->next++ = (uint8_t) writer->bits;
        writer->bits >>= 8;
    }
}

size_t nlectl_gif_codes(const uint8_t *pixels, size_t count, uint8_t *output)
{
    /* A tree of strings. A code's children are its string with one more pixel, and 0 is none. */
    uint16_t child[CODE_LIMIT] = {0}, sibling[CODE_LIMIT];
    uint8_t last_pixel[CODE_LIMIT];
    struct writer writer = {.next = output, .width = 9};
    unsigned unused = FIRST_CODE;

    put(&writer, CLEAR);
    for (size_t at = 0; at < count;) {
        unsigned code = pixels[at++];
        for (unsigned longer = child[code]; longer && at < count;) {
            if (last_pixel[longer] != pixels[at]) {
                longer = sibling[longer];
                continue;
            }
            code = longer;
            longer = child[code];
            at++;
        }
        put(&writer, code);
        if (unused == CODE_LIMIT) {
            put(&writer, CLEAR);
            memset(child, 0, sizeof child);
            unused = FIRST_CODE;
            writer.width = 9;
            continue;
        }
        if (unused == 1u << writer.width)
            writer.width++;
        if (at < count) {
            last_pixel[unused] = pixels[at];
            sibling[unused] = child[code];
            child[code] = (uint16_t) unused++;
        }
    }
    put(&writer, STOP);
    if (writer.bit_count)
        *writer.next++ = (uint8_t) writer.bits;
    return (size_t) (writer.next - output);
}
