/* Deleting keys and hash fields that are due. Only a primary whose writes are not paused calls any of this.
 * Each call does a small, bounded amount of work, and needs the right to change the store. The first two
 * leave feed_deliver() to their callers. */
#pragma once

#include "node/store/store.h"

/* The one way in which a key expires, lazily or actively. */
void expire_key(struct store *store, struct key *key, enum expiry_way way, uint64_t now_ms);

/* For a key in which a command has met something due. Deletes the key if it is due, or all its fields are.
 * Otherwise deletes due fields, of which a large hash may keep some. */
void expire_met(struct store *store, struct key *key, uint64_t now_ms);

/* The "deadline" strategy: deletes some due keys, earliest first. Returns whether there may be more. */
bool expire_earliest(struct store *store, uint64_t now_ms);

enum { SAMPLE_KEYS = 20 };

/* The "sample" strategy: examines the next SAMPLE_KEYS keys with deadlines after the cursor, an order that is
 * random to clients, and deletes the due ones. Returns whether over a quarter were, or one needs more
 * work, in which case the cursor stays. */
bool expire_sample(struct store *store, unsigned db, uint32_t *cursor, uint64_t now_ms);
