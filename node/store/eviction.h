/* Choosing and deleting keys to make room. Only a primary whose writes are not paused calls this, with the
 * right to change the store. */
#pragma once

#include "node/store/store.h"

enum eviction_order {
    EVICT_NOTHING,
    EVICT_LEAST_USED, /* By usage_rank(). */
    EVICT_RANDOM,
    EVICT_NEAREST_DEADLINE,
};

struct eviction_rules {
    enum eviction_order order;
    bool needs_deadline; /* Keys without one are never evicted. */
    size_t sample_count; /* Keys to examine for each eviction. */
};

struct eviction;

/* The caller owns the result, which evicts nothing until it has rules. The store must outlive it. */
struct eviction *eviction_create(struct store *store, uint64_t seed);
void eviction_destroy(struct eviction *eviction);
void eviction_configure(struct eviction *eviction, struct eviction_rules rules);

/* A small, bounded amount of work: deletes some of what is due, or else searches for one key and evicts it.
 * Returns false if there is nothing that it may delete. */
bool eviction_step(struct eviction *eviction, uint64_t now_ms);
