#include "node/store/lookahead.h"

#include "node/store/database.h"

enum { ITEM_DISTANCE = 8, BUCKET_DISTANCE = 16 };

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

/* Step i fetches the bucket of key i, and the item of a key whose bucket has had time to arrive. */
void lookahead_reach(struct lookahead *lookahead, const struct store *store, size_t end) {
    const struct coming_key *keys = BUFFER_ITEMS(&lookahead->keys, struct coming_key);
    size_t count = lookahead_count(lookahead);
    size_t step = lookahead->next;
    for (; step < end + BUCKET_DISTANCE; step++) {
        if (step < count)
            table_prefetch_bucket(store_database(store, keys[step].db)->table, keys[step].hash);
        size_t earlier = step - (BUCKET_DISTANCE - ITEM_DISTANCE); /* Wraps, at first, to above count. */
        if (earlier < count)
            table_prefetch_item(store_database(store, keys[earlier].db)->table, keys[earlier].hash);
    }
    lookahead->next = step;
}
