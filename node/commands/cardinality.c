#include "node/commands/cardinality.h"

#include <math.h>

/* These two series correct for the registers that are still zero and for those that are full. */
static double sigma(double share) {
    double sum = share;
    double weight = 1;
    double before = -1;
    while (sum != before) {
        before = sum;
        share *= share;
        sum += share * weight;
        weight *= 2;
    }
    return sum;
}

static double tau(double share) {
    double sum = 1 - share;
    double weight = 1;
    double before = -1;
    while (share > 0 && sum != before) {
        before = sum;
        share = sqrt(share);
        weight /= 2;
        sum -= (1 - share) * (1 - share) * weight;
    }
    return share > 0 ? sum / 3 : 0;
}

uint64_t estimate_cardinality(const unsigned *counts, unsigned max_rank, unsigned register_count) {
    if (counts[0] == register_count)
        return 0;
    const double size = register_count;
    double sum = size * tau(1 - counts[max_rank] / size);
    unsigned rank = max_rank - 1;
    while (sum == 0 && rank > 0 && counts[rank] == 0)
        rank--;
    for (; rank > 0; rank--)
        sum = (sum + counts[rank]) / 2;
    double estimate = size * size / (2 * M_LN2 * (sum + size * sigma(counts[0] / size)));
    return estimate < 0x1p63 ? (uint64_t)llround(estimate) : INT64_MAX;
}
