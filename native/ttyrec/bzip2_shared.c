/* What bzip2's encoder and decoder both need: its checksums, and finding runs. */
#include <pthread.h>
#include <string.h>

#include "bzip2.h"

static uint32_t crc_tables[8][256];

static void fill_crc_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (int bit = 0; bit < 64; bit++) {
            crc = crc << 1 ^ (crc >> 31 ? 0x04c11db7 : 0);
            crc_tables[bit / 8][byte] = crc;
        }
    }
}

uint32_t bzip2_checksum(const uint8_t *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_tables);
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, bytes += 8) {
        uint32_t later = crc_tables[3][bytes[4]] ^ crc_tables[2][bytes[5]] ^ crc_tables[1][bytes[6]]
                         ^ crc_tables[0][bytes[7]];
        crc = later ^ crc_tables[7][crc >> 24 ^ bytes[0]]
              ^ crc_tables[6][(crc >> 16 & 255) ^ bytes[1]]
              ^ crc_tables[5][(crc >> 8 & 255) ^ bytes[2]] ^ crc_tables[4][(crc & 255) ^ bytes[3]];
    }
    while (size--)
        crc = crc << 8 ^ crc_tables[0][crc >> 24 ^ *bytes++];
    return ~crc;
}

uint32_t bzip2_add_checksum(uint32_t of_stream, uint32_t of_block)
{
    return (of_stream << 1 | of_stream >> 31) ^ of_block;
}

size_t bzip2_find_run(const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (; at + 8 + BZIP2_SHORTEST_RUN <= size; at += 8) {
        uint64_t here = eight_at(bytes + at), differences = 0;
        for (size_t ahead = 1; ahead < BZIP2_SHORTEST_RUN; ahead++)
            differences |= here ^ eight_at(bytes + at + ahead);
        if (first_zero(differences) < 8)
            return at + first_zero(differences);
    }
    for (; at + BZIP2_SHORTEST_RUN <= size; at++)
        if (!memcmp(bytes + at, bytes + at + 1, BZIP2_SHORTEST_RUN - 1))
            return at;
    return size;
}
