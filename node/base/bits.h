/* A string as an array of bits. Bit 0 is the highest of the first byte, and all past the end are 0. */
#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

/* The bits from first up to, but not including, end. */
struct bit_range {
    uint64_t first, end;
};

enum bit_operation { BITS_AND, BITS_OR, BITS_XOR };

enum { BITS_MAX_WIDTH = 64, BITS_MAX_PATCH_BYTES = 9 };

/* The bytes that hold some bits, as they are to be. */
struct bit_patch {
    size_t offset, size;
    char data[BITS_MAX_PATCH_BYTES];
};

/* For these two, the range spans from 1 to BITS_MAX_WIDTH bits, of which the last is the lowest. */
uint64_t bits_read(struct bytes string, struct bit_range range);
/* Takes as many of the value's low bits as the range holds. */
struct bit_patch bits_patch(struct bytes string, struct bit_range range, uint64_t value);

/* For these two, the range lies within the string. */
uint64_t bits_count(struct bytes string, struct bit_range range);
/* The first position that holds the bit, or the end of the range. */
uint64_t bits_find(struct bytes string, struct bit_range range, bool bit);

/* Works on as many bytes of the target as the operand has. */
void bits_combine(char *restrict target, struct bytes operand, enum bit_operation operation);
void bits_invert(char *target, size_t size);
