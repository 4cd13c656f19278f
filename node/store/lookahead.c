#include "node/store/lookahead.h"

#include "node/store/database.h"
#include "node/store/values/value_kind.h"

enum { BURST_KEYS = 32, MAX_FETCHED_BYTES = 2048 };

struct coming_key {
    uint64_t hash;
    const char *member;
    uint32_t member_size;
    unsigned db;
};

struct coming_member {
    const struct table *table;
    uint64_t hash;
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

void lookahead_add(struct lookahead *lookahead, unsigned db, uint64_t hash, struct bytes member) {
    *BUFFER_PUSH(&lookahead->keys, struct coming_key) =
        (struct coming_key){hash, member.data, (uint32_t)member.size, db};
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

/* Returns whether the member lies in a table, whose bucket is then on its way. */
static bool fetch_outside(const struct entry *entry, const struct coming_key *key,
                          struct coming_member *member) {
    const struct value_kind *kind = value_kind_of(entry->type);
    if (key->member_size == 0 || kind->members == NULL) {
        prefetch(entry_outside(entry));
        return false;
    }
    member->table = kind->members(entry_outside(entry));
    member->hash = table_hash(member->table, (struct bytes){key->member, key->member_size});
    table_prefetch_bucket(member->table, member->hash);
    return true;
}

static void fetch_entries(const struct lookahead *lookahead, const struct store *store, size_t first) {
    const struct coming_key *keys = BUFFER_ITEMS(&lookahead->keys, struct coming_key) + first;
    const struct entry *entries[BURST_KEYS];
    size_t count = burst_size(lookahead, first);
    for (size_t i = 0; i < count; i++)
        entries[i] = table_prefetch_item(store_database(store, keys[i].db)->table, keys[i].hash);
    struct coming_member members[BURST_KEYS];
    size_t member_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i] != NULL && entries[i]->is_outside)
            member_count += fetch_outside(entries[i], &keys[i], &members[member_count]);
        else if (entries[i] != NULL)
            fetch_rest(entries[i]);
    }
    for (size_t i = 0; i < member_count; i++)
        table_prefetch_item(members[i].table, members[i].hash);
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
