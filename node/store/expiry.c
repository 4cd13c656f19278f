#include "node/store/expiry.h"

#include "node/base/buffer.h"
#include "node/store/database.h"

enum {
    EARLIEST_STEPS = 8,
    SAMPLE_MAX_STEPS = 4096, /* Bounds the search where few keys have deadlines. */
};

void expire_key(struct store *store, struct key *key, uint64_t now_ms) {
    struct change change = {.kind = CHANGE_DELETE, .cause = CAUSE_EXPIRED, .db = key->db, .key = key->name};
    store_apply(store, &change, key, now_ms);
}

static void expire_entries(struct store *store, unsigned db, void *const *entries, size_t count,
                           uint64_t now_ms) {
    for (size_t i = 0; i < count; i++) {
        struct bytes name = entry_key(entries[i]);
        expire_key(store, &(struct key){name, store_hash(store, name), db, entries[i]}, now_ms);
    }
}

bool expire_earliest(struct store *store, uint64_t now_ms) {
    unsigned db = store_find_earliest(store);
    struct table *table = store_database(store, db)->table;
    for (int step = 0; step < EARLIEST_STEPS && deadline_is_due(table_earliest(table), now_ms); step++) {
        void *due[TABLE_MAX_DUE];
        expire_entries(store, db, due, table_take_due(table, now_ms, due), now_ms);
    }
    return deadline_is_due(store_earliest_ms(store), now_ms);
}

struct sample {
    uint64_t now_ms;
    size_t timed_count;
    struct buffer due; /* of void * */
};

static void examine(void *context, void *item) {
    struct sample *sample = context;
    const struct entry *entry = item;
    sample->timed_count += entry_has_deadline(entry);
    if (deadline_is_due(entry->deadline_ms, sample->now_ms))
        *BUFFER_PUSH(&sample->due, void *) = item;
}

bool expire_sample(struct store *store, unsigned db, uint32_t *cursor, uint64_t now_ms) {
    const struct database *database = store_database(store, db);
    struct sample sample = {.now_ms = now_ms};
    for (int step = 0; step < SAMPLE_MAX_STEPS && database->timed_count > 0; step++) {
        *cursor = table_scan_timed(database->table, *cursor, examine, &sample);
        if (*cursor == 0 || sample.timed_count >= SAMPLE_KEYS) /* Going round again could meet a key twice. */
            break;
    }
    size_t due_count = BUFFER_COUNT(&sample.due, void *);
    expire_entries(store, db, BUFFER_ITEMS(&sample.due, void *), due_count, now_ms);
    buffer_release(&sample.due);
    return due_count * 4 > sample.timed_count;
}
