/* Reads RDB's numbers and strings from bytes that nobody vouches for.
 *
 * The first fault sticks: every later read gives 0 or nothing, so a caller checks only before it acts on what
 * it has read. Every read takes at least a byte, so a loop that stops at a fault is bounded by the input,
 * whatever count that claims. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

struct rdb_input {
    struct bytes rest; /* Borrowed. After a fault, it starts where that was found. */
    const char *fault; /* A constant text, or NULL. */
    unsigned version;
};

static inline bool rdb_is_sound(const struct rdb_input *input) {
    return input->fault == NULL;
}

/* Sets the fault unless the condition holds. Returns whether the input is still sound. */
bool rdb_require(struct rdb_input *input, bool condition, const char *fault);

struct bytes rdb_read_bytes(struct rdb_input *input, uint64_t size);
/* Of 1 to 8 bytes. The first two start with the low byte. */
uint64_t rdb_read_unsigned(struct rdb_input *input, size_t size);
int64_t rdb_read_signed(struct rdb_input *input, size_t size);
uint64_t rdb_read_big_endian(struct rdb_input *input, size_t size);

static inline unsigned rdb_read_byte(struct rdb_input *input) {
    return (unsigned)rdb_read_unsigned(input, 1);
}

/* One whose first byte says how long it is. */
uint64_t rdb_read_number(struct rdb_input *input);
void rdb_skip_numbers(struct rdb_input *input, size_t count);
/* The result lies in the input or in room, which is overwritten. */
struct bytes rdb_read_string(struct rdb_input *input, struct buffer *room);
/* Overwrites room. */
struct bytes rdb_integer_text(int64_t integer, struct buffer *room);
