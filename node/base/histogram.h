/* Counts values in log-linear bins: exact below 32, and within a sixteenth above. All zeroes is empty. */
#pragma once

#include <stdint.h>

enum { HISTOGRAM_BINS = 61 * 16 };

struct histogram {
    uint64_t count, max;
    uint64_t bins[HISTOGRAM_BINS];
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* A value that the given percentage of those added do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);
