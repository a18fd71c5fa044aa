/*
 * A bzip2 decoder, which gives each block only once it has passed its checksum. Decompressing is
 * most of the cost of reading a recording, and libbz2 takes each byte by a load that waits for the
 * last. Here several of those chains are followed at once.
 */
#include <stdlib.h>
#include <string.h>

#include "bzip2.h"
#include "nlectl.h"

enum { MOST_CODES = 6, MOST_SELECTORS = 32767, LONGEST_CODE = 20, QUICK_BITS = 10 };
enum { BLOCK_UNIT = 100000, FRONT_SIZE = 16, CELLS_AT_ONCE = 8 };
enum { LANES = 8, SEGMENT_BITS = 8, SEGMENT_MASK = (1 << SEGMENT_BITS) - 1 };

static const uint64_t BLOCK_MAGIC = 0x314159265359, END_MAGIC = 0x177245385090;

/* A canonical Huffman code. */
struct code {
    uint16_t quick[1 << QUICK_BITS]; /* by the next bits: a symbol times 32 plus its length, or 0 */
    uint32_t ends[LONGEST_CODE + 1]; /* of the codes of each length, at LONGEST_CODE bits */
    uint16_t firsts[LONGEST_CODE + 1], symbols[BZIP2_MOST_SYMBOLS];
};

struct nlectl_bzip2_decoder {
    enum { AT_START, AT_BLOCK, IN_BLOCK } stage;
    unsigned used_bits; /* of the first byte of the next input */
    uint32_t stream_checksum, block_checksum;
    size_t size, capacity, origin, end_symbol, symbol_count, selector_count;
    unsigned run_digits;
    /* For each row of the sorted rotations: its last byte, plus 256 for each earlier row with it. */
    uint32_t *column;
    uint8_t *output;
    size_t output_size, output_capacity;
    uint32_t counts[256];
    uint8_t recent[256]; /* the move-to-front list */
    struct code codes[MOST_CODES];
    uint8_t selectors[MOST_SELECTORS];
};

/* Zeros follow the end. */
struct input {
    const uint8_t *bytes;
    size_t size, bit;
};

static inline uint64_t peek(const struct input *input)
{
    uint64_t word = 0;
    size_t at = input->bit / 8;
    if (__builtin_expect(at + sizeof word <= input->size, 1))
        memcpy(&word, input->bytes + at, sizeof word);
    else
        for (size_t i = 0; at + i < input->size; i++)
            word |= (uint64_t) input->bytes[at + i] << 8 * i;
    return __builtin_bswap64(word) << input->bit % 8;
}

static uint64_t take(struct input *input, unsigned count)
{
    uint64_t value = peek(input) >> (64 - count);
    input->bit += count;
    return value;
}

static inline bool ran_out(const struct input *input) { return input->bit > 8 * input->size; }

/* ---- A block's header ---- */

static bool read_code(struct code *code, struct input *input, size_t alphabet)
{
    uint8_t lengths[BZIP2_MOST_SYMBOLS];
    uint16_t counts[LONGEST_CODE + 1] = {0}, taken[LONGEST_CODE + 1] = {0};
    unsigned length = take(input, 5);
    for (size_t symbol = 0; symbol < alphabet; symbol++) {
        while (length >= 1 && length <= LONGEST_CODE && take(input, 1))
            length += take(input, 1) ? -1 : 1;
        if (length < 1 || length > LONGEST_CODE)
            return false;
        counts[lengths[symbol] = length]++;
    }
    code->ends[0] = code->firsts[0] = 0;
    for (length = 1; length <= LONGEST_CODE; length++) {
        code->firsts[length] = code->firsts[length - 1] + counts[length - 1];
        code->ends[length] = code->ends[length - 1] + (counts[length] << (LONGEST_CODE - length));
    }
    if (code->ends[LONGEST_CODE] > 1 << LONGEST_CODE)
        return false;
    memset(code->quick, 0, sizeof code->quick);
    for (size_t symbol = 0; symbol < alphabet; symbol++) {
        length = lengths[symbol];
        size_t rank = taken[length]++;
        code->symbols[code->firsts[length] + rank] = symbol;
        size_t span = length <= QUICK_BITS ? 1 << (QUICK_BITS - length) : 0;
        size_t first = (code->ends[length - 1] >> (LONGEST_CODE - QUICK_BITS)) + rank * span;
        for (size_t i = 0; i < span; i++)
            code->quick[first + i] = symbol << 5 | length;
    }
    return true;
}

static bool read_selectors(nlectl_bzip2_decoder *self, struct input *input, size_t code_count)
{
    uint8_t recent[MOST_CODES] = {0, 1, 2, 3, 4, 5};
    self->selector_count = take(input, 15);
    for (size_t i = 0; i < self->selector_count && !ran_out(input); i++) {
        size_t place = 0;
        while (take(input, 1))
            if (++place >= code_count)
                return false;
        self->selectors[i] = recent[place];
        memmove(recent + 1, recent, place);
        recent[0] = self->selectors[i];
    }
    return true;
}

/* No bzip2 since 1999 has written the "randomised" blocks that this refuses. */
static bool read_header(nlectl_bzip2_decoder *self, struct input *input)
{
    self->block_checksum = take(input, 32);
    bool is_randomised = take(input, 1);
    self->origin = take(input, 24);
    size_t used = 0, ranges = take(input, 16);
    for (int first = 0; first < 256; first += 16) {
        size_t members = ranges << first / 16 & 0x8000 ? take(input, 16) : 0;
        for (int i = 0; i < 16; i++)
            if (members << i & 0x8000)
                self->recent[used++] = first + i;
    }
    size_t code_count = take(input, 3);
    if (is_randomised || !used || code_count < 2 || code_count > MOST_CODES
        || !read_selectors(self, input, code_count))
        return false;
    for (size_t i = 0; i < code_count; i++)
        if (!read_code(&self->codes[i], input, used + 2))
            return false;
    self->end_symbol = used + 1;
    self->size = self->symbol_count = self->run_digits = 0;
    memset(self->counts, 0, sizeof self->counts);
    return true;
}

/* ---- Its symbols, which spell the last column of the sorted rotations ---- */

/* As an entry of `quick`. Its symbol is past every real one if no code begins with these bits. */
static unsigned long_symbol(const struct code *code, uint32_t bits)
{
    for (unsigned length = QUICK_BITS + 1; length <= LONGEST_CODE; length++)
        if (bits < code->ends[length]) {
            size_t rank = (bits - code->ends[length - 1]) >> (LONGEST_CODE - length);
            return code->symbols[code->firsts[length] + rank] << 5 | length;
        }
    return BZIP2_MOST_SYMBOLS << 5 | LONGEST_CODE;
}

static inline uint8_t move_to_front(uint8_t *recent, size_t place)
{
    uint8_t byte = recent[place];
    if (place >= FRONT_SIZE) {
        memmove(recent + 1, recent, place);
        return recent[0] = byte;
    }
    unsigned __int128 front, moved = ~(unsigned __int128) 0 >> 8 * (FRONT_SIZE - 1 - place);
    memcpy(&front, recent, FRONT_SIZE);
    front = (front & ~moved) | ((front << 8 | byte) & moved);
    memcpy(recent, &front, FRONT_SIZE);
    return byte;
}

/* It may write up to CELLS_AT_ONCE - 1 more. */
static inline void add_cells(uint32_t *column, uint32_t first, size_t count)
{
    typedef uint32_t cells __attribute__((vector_size(CELLS_AT_ONCE * sizeof *column)));
    cells next = (cells) {0, 1, 2, 3, 4, 5, 6, 7} * 256 + first;
    for (size_t i = 0; i < count; i += CELLS_AT_ONCE, next += CELLS_AT_ONCE * 256)
        memcpy(column + i, &next, sizeof next);
}

/* Symbols 0 and 1 are the digits of a run's length. They take the same path, with no branch. */
static nlectl_bzip2_status read_symbols(nlectl_bzip2_decoder *self, struct input *from)
{
    struct input input = *from;
    uint32_t *column = self->column;
    size_t size = self->size, capacity = self->capacity, end_symbol = self->end_symbol;
    size_t symbol_count = self->symbol_count, digits = self->run_digits;
    while (symbol_count / BZIP2_GROUP_SIZE < self->selector_count) {
        size_t group = symbol_count / BZIP2_GROUP_SIZE;
        const struct code *code = &self->codes[self->selectors[group]];
        for (; symbol_count < (group + 1) * BZIP2_GROUP_SIZE; symbol_count++) {
            uint64_t bits = peek(&input);
            unsigned entry = code->quick[bits >> (64 - QUICK_BITS)];
            entry = entry ? entry : long_symbol(code, bits >> (64 - LONGEST_CODE));
            size_t symbol = entry >> 5, length = entry & 31;
            input.bit += length;
            if (ran_out(&input) || symbol >= end_symbol) {
                self->size = size, self->symbol_count = symbol_count, self->run_digits = digits;
                from->bit = input.bit - (ran_out(&input) ? length : 0);
                return ran_out(&input)        ? NLECTL_BZIP2_WANTS_INPUT
                       : symbol == end_symbol ? NLECTL_BZIP2_BLOCK
                                              : NLECTL_BZIP2_DAMAGED;
            }
            size_t if_run = -(size_t) (symbol < 2), count = ((symbol & if_run) + 1)
                                                            << (digits & if_run);
            digits = (digits + 1) & if_run;
            if (count > capacity - size)
                return from->bit = input.bit, NLECTL_BZIP2_DAMAGED;
            uint8_t byte = move_to_front(self->recent, (symbol - 1) & ~if_run);
            add_cells(column + size, self->counts[byte] << 8 | byte, count);
            self->counts[byte] += count;
            size += count;
        }
    }
    return from->bit = input.bit, NLECTL_BZIP2_DAMAGED;
}

/* ---- From that column back to the text ---- */

/* The text back from one chosen row to the next. Every 256th is chosen, the origin among them. */
struct segment {
    uint32_t start, end, earlier;
};

/*
 * The lanes go in step, and each writes its segments backwards into its own `size` bytes of
 * `pieces`. One that has no segment left goes on, and notes that in the spare one after the last.
 */
static void follow_rows(const nlectl_bzip2_decoder *self, uint8_t *pieces, struct segment *segments)
{
    const uint32_t *column = self->column;
    size_t size = self->size, chosen = self->origin & SEGMENT_MASK, begun = 0, ended = 0;
    size_t count = (size - chosen + SEGMENT_MASK) >> SEGMENT_BITS;
    uint32_t first_rows[256], rows[LANES], numbers[LANES];
    for (uint32_t byte = 0, row = 0; byte < 256; row += self->counts[byte++])
        first_rows[byte] = row;
    for (size_t lane = 0; lane < LANES; lane++)
        rows[lane] = chosen, numbers[lane] = count;
    for (size_t place = size; ended < count;) {
        for (size_t lane = 0; lane < LANES; lane++) {
            if ((rows[lane] & SEGMENT_MASK) != chosen)
                continue;
            segments[numbers[lane]].start = lane * size + place;
            segments[numbers[lane]].earlier = rows[lane] >> SEGMENT_BITS;
            ended += numbers[lane] < count;
            numbers[lane] = begun;
            segments[begun].end = lane * size + place;
            if (begun < count)
                rows[lane] = begun++ << SEGMENT_BITS | chosen;
        }
        for (bool has_arrived = ended == count; !has_arrived;) {
            place--;
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++) {
                uint32_t cell = column[rows[lane]];
                pieces[lane * size + place] = cell;
                rows[lane] = first_rows[cell & 255] + (cell >> 8);
                has_arrived |= (rows[lane] & SEGMENT_MASK) == chosen;
            }
        }
    }
}

/* `text` may take the column's place. */
static bool unsort(const nlectl_bzip2_decoder *self, uint8_t *text)
{
    size_t size = self->size, most_segments = (size >> SEGMENT_BITS) + 2;
    struct segment *segments = malloc(most_segments * sizeof *segments + size * LANES);
    if (!segments)
        return false;
    uint8_t *pieces = (uint8_t *) (segments + most_segments);
    follow_rows(self, pieces, segments);
    /* A text that repeats itself goes round the same segments. */
    const struct segment *segment = &segments[self->origin >> SEGMENT_BITS];
    for (size_t length; size; size -= length, segment = &segments[segment->earlier]) {
        length = segment->end - segment->start < size ? segment->end - segment->start : size;
        memcpy(text + size - length, pieces + segment->end - length, length);
    }
    free(segments);
    return true;
}

static bool make_room(nlectl_bzip2_decoder *self, size_t size)
{
    if (size <= self->output_capacity)
        return true;
    uint8_t *output = realloc(self->output, size + size / 4);
    if (output)
        self->output = output, self->output_capacity = size + size / 4;
    return output;
}

/* After four equal bytes comes the number of further ones. */
static nlectl_bzip2_status expand_runs(nlectl_bzip2_decoder *self, const uint8_t *bytes)
{
    size_t size = self->size, made = 0;
    for (size_t at = 0; at < size;) {
        size_t run = at + bzip2_find_run(bytes + at, size - at);
        size_t end = run < size ? run + BZIP2_SHORTEST_RUN : size;
        if (run < size && end == size)
            return NLECTL_BZIP2_DAMAGED;
        size_t further = run < size ? bytes[end] : 0;
        if (!make_room(self, made + size - at + further))
            return NLECTL_BZIP2_NO_MEMORY;
        memcpy(self->output + made, bytes + at, end - at);
        made += end - at;
        if (further)
            memset(self->output + made, bytes[run], further);
        made += further, at = end + 1;
    }
    self->output_size = made;
    return NLECTL_BZIP2_BLOCK;
}

static nlectl_bzip2_status finish_block(nlectl_bzip2_decoder *self)
{
    if (self->origin >= self->size)
        return NLECTL_BZIP2_DAMAGED;
    uint8_t *text = (uint8_t *) self->column;
    nlectl_bzip2_status status =
        unsort(self, text) ? expand_runs(self, text) : NLECTL_BZIP2_NO_MEMORY;
    free(self->column); /* a dataset keeps hundreds of decoders waiting */
    self->column = NULL;
    if (status != NLECTL_BZIP2_BLOCK)
        return status;
    self->stream_checksum = bzip2_add_checksum(self->stream_checksum, self->block_checksum);
    self->stage = AT_BLOCK;
    bool is_sound = bzip2_checksum(self->output, self->output_size) == self->block_checksum;
    return is_sound ? NLECTL_BZIP2_BLOCK : NLECTL_BZIP2_DAMAGED;
}

/* ---- A stream ---- */

/* A header that is cut off is left unread. */
static nlectl_bzip2_status decode(nlectl_bzip2_decoder *self, struct input *input)
{
    if (self->stage == AT_START) {
        if (input->size < strlen(BZIP2_START))
            return memcmp(input->bytes, BZIP2_START, input->size) ? NLECTL_BZIP2_DAMAGED
                                                                  : NLECTL_BZIP2_WANTS_INPUT;
        size_t units = (take(input, 32) & 255) - '0';
        if (memcmp(input->bytes, BZIP2_START, 3) || units < 1 || units > 9)
            return NLECTL_BZIP2_DAMAGED;
        self->capacity = units * BLOCK_UNIT;
        self->stage = AT_BLOCK;
    }
    if (self->stage == AT_BLOCK) {
        size_t start = input->bit;
        uint64_t magic = take(input, 48);
        bool is_valid = magic == END_MAGIC ? take(input, 32) == self->stream_checksum
                                           : magic == BLOCK_MAGIC && read_header(self, input);
        if (ran_out(input))
            return input->bit = start, NLECTL_BZIP2_WANTS_INPUT;
        if (!is_valid || magic == END_MAGIC)
            return is_valid ? NLECTL_BZIP2_END : NLECTL_BZIP2_DAMAGED;
        if (!(self->column = malloc((self->capacity + CELLS_AT_ONCE) * sizeof *self->column)))
            return NLECTL_BZIP2_NO_MEMORY;
        self->stage = IN_BLOCK;
    }
    nlectl_bzip2_status status = read_symbols(self, input);
    return status == NLECTL_BZIP2_BLOCK ? finish_block(self) : status;
}

nlectl_bzip2_result nlectl_decode_bzip2(nlectl_bzip2_decoder *self, const uint8_t *bytes,
                                        size_t size)
{
    struct input input = {bytes, size, self->used_bits};
    nlectl_bzip2_status status = decode(self, &input);
    self->used_bits = input.bit % 8;
    size_t used = input.bit / 8 + (status == NLECTL_BZIP2_END && self->used_bits);
    size_t made = status == NLECTL_BZIP2_BLOCK ? self->output_size : 0;
    return (nlectl_bzip2_result) {status, used, self->output, made};
}

nlectl_bzip2_decoder *nlectl_create_bzip2_decoder(void)
{
    return calloc(1, sizeof(nlectl_bzip2_decoder));
}

void nlectl_destroy_bzip2_decoder(nlectl_bzip2_decoder *self)
{
    free(self->column);
    free(self->output);
    free(self);
}
