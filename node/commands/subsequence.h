/* The longest common subsequence of two strings. Of several, it finds the one that Redis does. */
#pragma once

#include "node/base/buffer.h"

/* A stretch of the subsequence that is unbroken in both strings. */
struct common_run {
    size_t a_offset, b_offset, size;
};

/* Appends a struct common_run for each stretch, the last first, and returns the sum of their sizes. Takes
 * a word of memory and a few steps for each byte of a and each 64 bytes of b. */
size_t subsequence_find(struct bytes a, struct bytes b, struct buffer *runs);
