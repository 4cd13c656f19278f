#include "node/store/lookahead.h"

#include "node/store/database.h"

enum { BURST_KEYS = 32, MAX_FETCHED_BYTES = 2048 };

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

static size_t burst_size(const struct lookahead *lookahead, size_t first) {
    size_t count = lookahead_count(lookahead);
    return first >= count ? 0 : count - first < BURST_KEYS ? count - first : BURST_KEYS;
}

static void fetch_buckets(const struct lookahead *lookahead, const struct store *store, size_t first) {
    const struct coming_key *keys = BUFFER_ITEMS(&lookahead->keys, struct coming_key);
    for (size_t i = first; i < first + burst_size(lookahead, first); i++)
        table_prefetch_bucket(store_database(store, keys[i].db)->table, keys[i].hash);
}

/* An entry's first line says how many more it has. */
static void fetch_rest(const struct entry *entry) {
    size_t size = offsetof(struct entry, bytes) + entry->key_size + entry->inline_size;
    size += (uintptr_t)entry % CACHE_LINE_BYTES;
    for (size_t at = CACHE_LINE_BYTES; at < size && at < MAX_FETCHED_BYTES; at += CACHE_LINE_BYTES)
        prefetch((const char *)entry + at);
}

static void fetch_entries(const struct lookahead *lookahead, const struct store *store, size_t first) {
    const struct coming_key *keys = BUFFER_ITEMS(&lookahead->keys, struct coming_key) + first;
    const struct entry *entries[BURST_KEYS];
    size_t count = burst_size(lookahead, first);
    for (size_t i = 0; i < count; i++)
        entries[i] = table_prefetch_item(store_database(store, keys[i].db)->table, keys[i].hash);
    for (size_t i = 0; i < count; i++)
        if (entries[i] != NULL)
            fetch_rest(entries[i]);
}

/* A prefetch that misses the TLB holds the processor up, and only those close together overlap. So they go in
 * bursts: the buckets of the next burst's keys, then the entries of this one's. */
void lookahead_reach(struct lookahead *lookahead, const struct store *store, size_t end) {
    for (; lookahead->next < end; lookahead->next += BURST_KEYS) {
        if (lookahead->next == 0)
            fetch_buckets(lookahead, store, 0);
        fetch_buckets(lookahead, store, lookahead->next + BURST_KEYS);
        fetch_entries(lookahead, store, lookahead->next);
    }
}
