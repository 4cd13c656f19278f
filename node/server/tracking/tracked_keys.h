/* The keys that one loop's clients have read, each with the serials of their trackers. As in Redis, a name
 * stands for the keys of that name in all databases. Takes no lock. */
#pragma once

#include "node/base/buffer.h"
#include "node/base/hasher.h"
#include "node/base/worker.h"

struct tracked_keys;

/* What the table asks of its owner. Neither callback may change the table. */
struct tracked_keys_owner {
    void *context;
    bool (*is_present)(void *context, uint64_t serial);
    /* A key is leaving the table, for this reason. */
    void (*dropping)(void *context, struct bytes name, const uint64_t *serials, size_t count,
                     bool has_changed);
};

/* The caller owns the result. It borrows the hasher and the reclaimer. */
struct tracked_keys *tracked_keys_create(const struct hasher *hasher, struct worker *reclaimer,
                                         struct tracked_keys_owner owner);
void tracked_keys_destroy(struct tracked_keys *keys);

/* The hash is the hasher's of the name. A key keeps the earliest deadline that it is given. Returns whether
 * it is new. */
bool tracked_keys_add(struct tracked_keys *keys, struct bytes name, uint64_t hash, uint64_t serial,
                      uint64_t deadline_ms);
/* Does not mind if there is no such key. */
void tracked_keys_drop_changed(struct tracked_keys *keys, struct bytes name, uint64_t hash);
/* The table is not empty. */
void tracked_keys_drop_random(struct tracked_keys *keys);
/* Drops some of those that are due. Returns whether there may be more. */
bool tracked_keys_drop_due(struct tracked_keys *keys, uint64_t now_ms);
/* Drops them all in constant time, and does not tell the owner. */
void tracked_keys_clear(struct tracked_keys *keys);

/* No key's deadline is earlier. */
uint64_t tracked_keys_earliest_ms(const struct tracked_keys *keys);

/* These two are for any thread. An item is one serial under one key. */
size_t tracked_keys_count(const struct tracked_keys *keys);
size_t tracked_keys_item_count(const struct tracked_keys *keys);
