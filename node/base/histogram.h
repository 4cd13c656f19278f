/* Counts values in log-linear bins: exact below 32, and within a sixteenth above. All zeroes is empty. */
#pragma once

#include <stdint.h>

enum { HISTOGRAM_BINS = 61 * 16 };

struct histogram {
    uint64_t count, sum, max;
    uint64_t bins[HISTOGRAM_BINS];
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* How many values are at most this one, which must be the largest of its bin. */
uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t value);
/* A value that the given percentage of those added do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);
