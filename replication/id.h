/* The random name of a node, a history or an epoch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ID_BYTES = 20 };

struct id {
    uint8_t bytes[ID_BYTES];
};

static inline bool id_equals(struct id a, struct id b) {
    return memcmp(a.bytes, b.bytes, ID_BYTES) == 0;
}
