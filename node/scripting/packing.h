/* Numbers as bytes, for cmsgpack and struct. A size is from 1 to 8, and 4 or 8 for a real. */
#pragma once

#include "node/scripting/state.h"

enum byte_order { ORDER_LITTLE, ORDER_BIG };

/* Adds to the scratch buffer. */
static inline void put_bits(lua_State *lua, uint64_t bits, size_t size, enum byte_order order) {
    char *at = scratch_extend(lua, size);
    for (size_t i = 0; i < size; i++, bits >>= 8)
        at[order == ORDER_BIG ? size - 1 - i : i] = (char)bits;
}

static inline void put_bytes(lua_State *lua, struct bytes bytes) {
    memcpy(scratch_extend(lua, bytes.size), bytes.data, bytes.size);
}

static inline uint64_t bits_at(const char *at, size_t size, enum byte_order order) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)at[order == ORDER_BIG ? i : size - 1 - i];
    return bits;
}

static inline double signed_from_bits(uint64_t bits, size_t size) {
    size_t spare = (64 - 8 * size) % 64;
    return (double)((int64_t)(bits << spare) >> spare);
}

union real_bits {
    float single;
    uint32_t single_bits;
    double full;
    uint64_t full_bits;
};

static inline uint64_t bits_of_real(double real, size_t size) {
    return size == sizeof(float) ? (union real_bits){.single = (float)real}.single_bits
                                 : (union real_bits){.full = real}.full_bits;
}

static inline double real_from_bits(uint64_t bits, size_t size) {
    return size == sizeof(float) ? (union real_bits){.single_bits = (uint32_t)bits}.single
                                 : (union real_bits){.full_bits = bits}.full;
}
