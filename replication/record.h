/* The unit of the log. The same bytes go to the backlog, the disk and every replica.
 *
 *    0  4  low half of the XXH3-64 of bytes 4 to 31
 *    4  1  kind
 *    5  3  zero
 *    8  8  size of the payload
 *   16  8  group time when it was appended, in microseconds
 *   24  8  XXH3-64 of the payload
 *   32     payload
 *
 * Numbers are little-endian. The header has its own checksum, so that a damaged size is never believed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { RECORD_HEADER_BYTES = 32 };

/* Kinds below 128 are for the log, and the others for the files around it. */
enum record_kind { RECORD_CHANGES = 1, RECORD_MEMBERS = 2, RECORD_LABEL = 128 };

struct record {
    enum record_kind kind;
    uint64_t time_us;
    const void *payload; /* Borrowed. */
    size_t payload_size;
};

enum record_check { RECORD_SOUND, RECORD_INCOMPLETE, RECORD_DAMAGED };

void record_write_header(const struct record *record, uint8_t header[RECORD_HEADER_BYTES]);
/* Checks the record that the bytes begin with, which may be of a kind that we do not know. */
enum record_check record_check(const uint8_t *bytes, size_t size);
/* Both trust the header. The size includes it. */
struct record record_read(const uint8_t *bytes);
size_t record_size(const uint8_t header[RECORD_HEADER_BYTES]);
