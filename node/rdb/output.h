/* Appends what input.h reads. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

/* Of 1 to 8 bytes. The first starts with the low byte. */
void rdb_write_unsigned(struct buffer *out, uint64_t number, size_t size);
void rdb_write_big_endian(struct buffer *out, uint64_t number, size_t size);

static inline void rdb_write_byte(struct buffer *out, uint64_t byte) {
    rdb_write_unsigned(out, byte, 1);
}

void rdb_write_number(struct buffer *out, uint64_t number);
void rdb_write_string(struct buffer *out, struct bytes text);
