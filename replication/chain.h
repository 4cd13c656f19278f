/* The nodes through which the log reaches a replica. No I/O. */
#pragma once

#include <stddef.h>

#include "replication/id.h"

enum { CHAIN_MAX_NODES = 16 };

/* All zeroes is empty. */
struct chain {
    size_t count;
    struct id ids[CHAIN_MAX_NODES]; /* The nearest first. The last is the primary, if every link is up. */
};

bool chain_contains(const struct chain *chain, struct id id);
/* What a node with that chain above it gives its own replicas. It ends before a ring would come round. */
struct chain chain_below(const struct chain *above, struct id own_id);
