/* The keys that are about to be looked up, in order. Fetching them into the cache some way ahead of their
 * turn lets the misses overlap, where lookups one by one would wait for each. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/store.h"

/* All zeroes is empty. */
struct lookahead {
    struct buffer keys;
    size_t next; /* The first key whose item has not been fetched. */
};

void lookahead_release(struct lookahead *lookahead);
void lookahead_clear(struct lookahead *lookahead);
size_t lookahead_count(const struct lookahead *lookahead);
/* Needs no access to the store. The member, which is borrowed and may be empty, will probably be looked
 * for in the key's value. A wrong db or member costs only time. */
void lookahead_add(struct lookahead *lookahead, unsigned db, uint64_t hash, struct bytes member);
uint64_t lookahead_hash(const struct lookahead *lookahead, size_t index);
/* Call before looking up the keys below end. */
void lookahead_reach(struct lookahead *lookahead, const struct store *store, size_t end);
