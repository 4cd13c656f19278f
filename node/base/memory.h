/* Allocation that never returns NULL: a node that runs out of memory says so and stops.
 * The caller owns every result and releases it with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "node/base/bytes.h"

#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

RETURNS_MEMORY void *memory_allocate(size_t size);
RETURNS_MEMORY void *memory_allocate_zeroed(size_t size);
/* Starts on a cache line. The size is a whole number of lines. */
RETURNS_MEMORY void *memory_allocate_lines(size_t size);
RETURNS_MEMORY void *memory_resize(void *block, size_t size);
/* As free(), but spares the allocator looking up the size, which is the one that the block was allocated
 * with. */
void memory_free_sized(void *block, size_t size);
/* A copy with a NUL after it. */
RETURNS_MEMORY char *memory_copy_text(struct bytes bytes);

/* What the allocator really sets aside for a size: steps of 16 bytes, then four steps per doubling. */
static inline size_t memory_rounded(size_t size) {
    size_t step = size <= 128 ? 16 : (size_t)1 << (61 - __builtin_clzl(size - 1));
    return (size + step - 1) & ~(step - 1);
}

struct memory_usage {
    size_t allocated_bytes; /* 0 in a sanitizer build, whose allocator does not say. */
    size_t resident_bytes;
    const char *allocator;
};

/* Of the whole process. */
struct memory_usage memory_usage(void);
