/* Finds the records in a ttyrec's bytes. */
#include "grid.h"

enum { MICROSECONDS = 1000000, PLAIN_HEADER_SIZE = 12 };

size_t nlectl_find_records(const uint8_t *bytes, size_t size, bool has_channels,
                           nlectl_record *records)
{
    size_t count = 0, header_size = PLAIN_HEADER_SIZE + has_channels;
    for (size_t place = 0; size - place >= header_size; count++) {
        const uint8_t *header = bytes + place;
        uint32_t seconds = read_int32(header), microseconds = read_int32(header + 4);
        uint32_t length = read_int32(header + 8);
        place += header_size;
        if (microseconds > MICROSECONDS || length > least(size - place, NLECTL_MAX_RECORD_SIZE))
            break;
        records[count] = (nlectl_record) {
            .time = (int64_t) seconds * MICROSECONDS + microseconds,
            .start = place,
            .size = length,
            .channel = has_channels ? header[PLAIN_HEADER_SIZE] : NLECTL_OUTPUT,
        };
        place += length;
    }
    return count;
}
