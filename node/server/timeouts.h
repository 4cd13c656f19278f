/* The ends of waits, in a heap. Reads no clock and takes no lock. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

struct timeout {
    uint64_t ends_us;
    size_t place; /* In the heap. */
};

/* All zeroes is empty. */
struct timeouts {
    struct buffer heap;
};

void timeouts_release(struct timeouts *timeouts);
/* Borrows the timeout until it is removed. */
void timeouts_add(struct timeouts *timeouts, struct timeout *timeout);
void timeouts_remove(struct timeouts *timeouts, const struct timeout *timeout);
/* NULL if there is none. */
struct timeout *timeouts_earliest(const struct timeouts *timeouts);
