/* HyperLogLog sketches in Redis's string format, so that they can be moved between the two with GET and SET.
 *
 * A sketch is a 16-byte header ("HYLL", the layout, three spare bytes, and a little-endian cached count whose
 * top bit marks it stale), then 16384 registers. The dense layout packs them in six bits each, low bits
 * first. The sparse one is runs: 00nnnnnn and 01nnnnnn nnnnnnnn are n + 1 zeroes, and 1vvvvvnn is n + 1 times
 * v + 1. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

enum { SKETCH_REGISTERS = 1 << 14, SKETCH_STALE_BYTE = 15, SKETCH_STALE_BIT = 0x80 };

#define SKETCH_EMPTY BYTES("HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff")

struct registers {
    uint8_t ranks[SKETCH_REGISTERS];
};

/* What one element says of one register. */
struct sighting {
    unsigned index;
    uint8_t rank;
};

/* New bytes for a dense sketch. */
struct sketch_patch {
    size_t offset, size;
    char bytes[2];
};

struct sighting sighting_of(struct bytes element);

/* Whether it has a sketch's header. The other functions need that. */
bool sketch_is_well_headed(struct bytes sketch);
bool sketch_is_dense(struct bytes sketch);

/* Returns false if a dense sketch has seen as much already. */
bool sketch_patch_for(struct bytes dense, struct sighting sighting, struct sketch_patch *patch);

enum sparse_outcome {
    SPARSE_UNCHANGED,
    SPARSE_RAISED,
    SPARSE_UNFIT, /* It has outgrown the layout, or is corrupt: sketch_merge_into() tells which. */
};

/* If the sighting raises a register, replaces what out holds with the new sketch. */
enum sparse_outcome sketch_raise_sparse(struct bytes sparse, struct sighting sighting, struct buffer *out);

/* Raises the registers to the sketch's. Returns false if its runs do not add up. */
bool sketch_merge_into(struct bytes sketch, struct registers *registers);
/* Fills an empty buffer with the sketch that has these registers: a sparse one while that is small. */
void sketch_write(const struct registers *registers, struct buffer *out);

uint64_t registers_estimate(const struct registers *registers);
/* Returns false if its runs do not add up. */
bool sketch_estimate(struct bytes sketch, uint64_t *estimate);
