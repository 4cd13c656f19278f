/* What policies do to the commands of a primary. Replicas get only the changes that result. */
#pragma once

#include "node/store/keyspace.h"

/* Both are for the keyspace's database. */
void policing_put(struct keyspace *keyspace, const struct policy *policy);
void policing_remove(struct keyspace *keyspace, struct bytes pattern);

/* What to add to a relative TTL for a key in the keyspace's database: a fresh draw, or 0. */
uint64_t policing_jitter_ms(struct keyspace *keyspace, struct bytes name, uint64_t ttl_ms);

/* For keyspace_change(): makes the change, and notes a key that it leaves without a deadline. */
void policing_apply(struct keyspace *keyspace, const struct change *change, struct key *key);
/* For policing_settle(). */
void policing_finish(struct keyspace *keyspace);

/* Gives the noted keys their default TTLs, unless they have got deadlines since, and delivers to the feeds.
 * Call it when a whole command, transaction or script has ended, and before its changes are logged. Lookups
 * are stale afterwards. It only reads the store, unless the keyspace has changed that. */
static inline void policing_settle(struct keyspace *keyspace) {
    if (UNLIKELY(store_has_policies(keyspace->store)))
        policing_finish(keyspace);
}
