/* A run of bytes with spare room before and after it, so that it grows and shrinks cheaply at both ends.
 * It owns its block, and holds less than 4 GB. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct deque {
    char *block;
    uint32_t start, size, capacity;
};

static inline char *deque_data(const struct deque *deque) {
    return deque->block + deque->start;
}

/* Replaces removed bytes at the offset with added bytes, and returns those for the caller to fill. Growth
 * leaves no spare room past ample_bytes. A deque that is only ever spliced by multiples of eight bytes keeps
 * its data aligned to that. */
char *deque_splice(struct deque *deque, size_t offset, size_t removed, size_t added, size_t ample_bytes);
/* An empty one with about this much room, all of it before its data or all after. */
struct deque deque_create(size_t capacity, bool grows_at_front);
/* Gives back the spare room that the allocator can use. */
void deque_fit(struct deque *deque);
/* The caller owns the result. */
struct deque deque_copy(const struct deque *deque);
