/* A husk is a collection with no elements. Commands leave none and can deal with none, but changes from
 * elsewhere may: for a while in a snapshot, when all that was sent of a value is removed, and for good when
 * the copies have diverged. They are counted, so that a store without any is never searched. */
#pragma once

#include "node/store/store.h"

/* store_apply() for a change to a key that comes from elsewhere. Returns whether it leaves a husk. */
bool husks_apply(struct store *store, const struct change *change, struct key *key, uint64_t now_ms);
/* Deletes them, and returns whether there were any. */
bool husks_delete(struct store *store, uint64_t now_ms);
