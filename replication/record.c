#include "replication/record.h"

#include <assert.h>
#include <endian.h>
#include <string.h>
#include <xxhash.h>

#include "replication/wire.h"

struct header {
    uint32_t checksum;
    uint8_t kind, zero[3];
    uint64_t payload_size, time_us, payload_checksum;
};
static_assert(sizeof(struct header) == RECORD_HEADER_BYTES, "the layout is a format");

static struct header load_header(const uint8_t *bytes) {
    struct header header;
    memcpy(&header, bytes, sizeof header);
    return header;
}

static uint32_t header_checksum(const struct header *header) {
    size_t skipped = sizeof header->checksum;
    return htole32((uint32_t)XXH3_64bits((const uint8_t *)header + skipped, sizeof *header - skipped));
}

void record_write_header(const struct record *record, uint8_t header[RECORD_HEADER_BYTES]) {
    struct header fields = {
        .kind = (uint8_t)record->kind,
        .payload_size = htole64(record->payload_size),
        .time_us = htole64(record->time_us),
        .payload_checksum = htole64(XXH3_64bits(record->payload, record->payload_size)),
    };
    fields.checksum = header_checksum(&fields);
    memcpy(header, &fields, sizeof fields);
}

enum record_check record_check(const uint8_t *bytes, size_t size) {
    if (size < RECORD_HEADER_BYTES)
        return RECORD_INCOMPLETE;
    struct header header = load_header(bytes);
    uint64_t time_us; /* A restart goes on from it, so it must fit a frame and a label. */
    if (header.kind == 0 || header.checksum != header_checksum(&header) ||
        !wire_take_number(le64toh(header.time_us), &time_us))
        return RECORD_DAMAGED;
    uint64_t payload_size = le64toh(header.payload_size);
    if (size - RECORD_HEADER_BYTES < payload_size)
        return RECORD_INCOMPLETE;
    return XXH3_64bits(bytes + RECORD_HEADER_BYTES, payload_size) == le64toh(header.payload_checksum)
               ? RECORD_SOUND
               : RECORD_DAMAGED;
}

struct record record_read(const uint8_t *bytes) {
    struct header header = load_header(bytes);
    return (struct record){.kind = header.kind,
                           .time_us = le64toh(header.time_us),
                           .payload = bytes + RECORD_HEADER_BYTES,
                           .payload_size = le64toh(header.payload_size)};
}

size_t record_size(const uint8_t header[RECORD_HEADER_BYTES]) {
    return RECORD_HEADER_BYTES + le64toh(load_header(header).payload_size);
}
