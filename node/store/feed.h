/* Expiry feeds: streams that get an item for each key that expires under a policy with FEED.
 *
 * The item is posted while the key still has its value, but delivered a little later: whoever expires a key
 * may hold lookups of others, the feed among them, which an append would make stale. Both happen under one
 * hold of the lock, so the item and the delete are in one record of the log.
 *
 * Only a primary calls this, with the right to change the store. */
#pragma once

#include "node/store/store.h"

/* A larger value is left out of its item, and a key with a longer name gets none. */
enum { FEED_MAX_BYTES = 1 << 20 };

/* For a key that is about to expire. Does nothing unless its policy has a feed, or it is one. */
void feed_post(struct store *store, const struct key *key, uint64_t now_ms);
/* How much waits to be delivered. It also serves as a mark. */
size_t feed_posted_bytes(struct store *store);
/* Takes back what has been posted since the mark. */
void feed_retract(struct store *store, size_t mark);
/* Appends all that is posted. Lookups are stale afterwards. It only reads if nothing is. */
void feed_deliver(struct store *store, uint64_t now_ms);

/* For a key that is about to be evicted: reports it, if its feed would have got it one day. */
void feed_note_eviction(struct store *store, const struct key *key);

/* The store keeps this for the functions above. Borrowed. */
struct buffer *store_postings(struct store *store);
