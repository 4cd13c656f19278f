#include "node/store/lookahead.h"

#include "node/store/database.h"

enum { BURST_KEYS = 32 };

struct coming_key {
    uint64_t hash;
    unsigned db;
};

void lookahead_release(struct lookahead *lookahead) {
    buffer_release(&lookahead->keys);
}

void lookahead_clear(struct lookahead *lookahead) {
    buffer_reset(&lookahead->keys, MEGABYTE);
    lookahead->next = 0;
}

size_t lookahead_count(const struct lookahead *lookahead) {
    return BUFFER_COUNT(&lookahead->keys, struct coming_key);
}

void lookahead_add(struct lookahead *lookahead, unsigned db, uint64_t hash) {
    *BUFFER_PUSH(&lookahead->keys, struct coming_key) = (struct coming_key){hash, db};
}

uint64_t lookahead_hash(const struct lookahead *lookahead, size_t index) {
    return BUFFER_ITEMS(&lookahead->keys, struct coming_key)[index].hash;
}

static inline void fetch_burst(const struct lookahead *lookahead, const struct store *store, size_t first,
                               void (*prefetch)(const struct table *, uint64_t)) {
    const struct coming_key *keys = BUFFER_ITEMS(&lookahead->keys, struct coming_key);
    size_t count = lookahead_count(lookahead);
    for (size_t i = first; i < first + BURST_KEYS && i < count; i++)
        prefetch(store_database(store, keys[i].db)->table, keys[i].hash);
}

/* A prefetch that misses the TLB holds the processor up, and only those close together overlap. So they go in
 * bursts: the buckets of the next burst's keys, then the items of this one's. */
void lookahead_reach(struct lookahead *lookahead, const struct store *store, size_t end) {
    for (; lookahead->next < end; lookahead->next += BURST_KEYS) {
        if (lookahead->next == 0)
            fetch_burst(lookahead, store, 0, table_prefetch_bucket);
        fetch_burst(lookahead, store, lookahead->next + BURST_KEYS, table_prefetch_bucket);
        fetch_burst(lookahead, store, lookahead->next, table_prefetch_item);
    }
}
