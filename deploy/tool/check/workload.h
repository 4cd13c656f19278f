/* Chooses the writes. The same seed gives the same ones, until a term ends. */
#pragma once

#include "deploy/tool/check/history.h"
#include "node/base/random.h"

/* No TTL lies between the longest short one and the long one, which outlasts any run. */
enum { LONGEST_SHORT_TTL_MS = 600, LONG_TTL_MS = 24 * 3600 * 1000 };

struct workload {
    struct random random;
    uint32_t key_count;
    uint32_t first_key;   /* Of the term. Earlier keys are not written again. */
    uint32_t recent_keys; /* How many of the newest are renewed. */
};

/* Gives a write's kind, key and number. */
struct operation workload_next(struct workload *workload);
