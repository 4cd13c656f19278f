#include "node/base/histogram.h"

#include <assert.h>

enum { STEP_BITS = 4, STEPS = 1 << STEP_BITS };

static unsigned bin_of(uint64_t value) {
    unsigned shift = 63 - STEP_BITS - (unsigned)__builtin_clzll(value | STEPS);
    return shift * STEPS + (unsigned)(value >> shift);
}

static uint64_t largest_in(unsigned bin) {
    unsigned shift = bin < STEPS ? 0 : bin / STEPS - 1;
    return (((uint64_t)bin - (uint64_t)shift * STEPS + 1) << shift) - 1;
}

void histogram_add(struct histogram *histogram, uint64_t value) {
    histogram->bins[bin_of(value)]++;
    histogram->count++;
    histogram->sum += value;
    if (value > histogram->max)
        histogram->max = value;
}

uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t value) {
    unsigned last = bin_of(value);
    assert(largest_in(last) == value);
    uint64_t count = 0;
    for (unsigned bin = 0; bin <= last; bin++)
        count += histogram->bins[bin];
    return count;
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent) {
    uint64_t seen = 0;
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++) {
        seen += histogram->bins[bin];
        if (seen > 0 && (double)seen * 100 >= (double)histogram->count * percent)
            return largest_in(bin) < histogram->max ? largest_in(bin) : histogram->max;
    }
    return histogram->max;
}
