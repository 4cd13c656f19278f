/* Otmar Ertl's estimator, from "New cardinality estimation algorithms for HyperLogLog sketches". */
#pragma once

#include <stdint.h>

/* Takes how many registers have each rank from 0 to max_rank. */
uint64_t estimate_cardinality(const unsigned *counts, unsigned max_rank, unsigned register_count);
