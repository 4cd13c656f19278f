#include "node/store/expiry.h"

#include <assert.h>

#include "node/base/buffer.h"
#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/feed.h"
#include "node/store/lifetime.h"

enum {
    EARLIEST_STEPS = 8,
    ENOUGH_FIELDS = 256,             /* After so many, a call starts on no further hash. */
    ENOUGH_POSTED_BYTES = 256 << 10, /* After so much for feeds, it starts on no further key. */
    SAMPLE_MAX_STEPS = 4096,         /* Bounds the search where few keys have deadlines. */
};

static void delete_key(struct store *store, struct key *key, enum cause cause, uint64_t now_ms) {
    if (UNLIKELY(store_has_policies(store)))
        feed_post(store, key, now_ms);
    struct change change = {.kind = CHANGE_DELETE, .cause = cause, .db = key->db, .key = key->name};
    store_apply(store, &change, key, now_ms);
}

void expire_key(struct store *store, struct key *key, enum expiry_way way, uint64_t now_ms) {
    store_statistics(store)->expired_here[way]++;
    delete_key(store, key, CAUSE_EXPIRED, now_ms);
}

/* The names are copied, since each removal may move the rest. */
static bool note_name(void *names, const struct field *field) {
    buffer_append_sized(names, field->name.text);
    return true;
}

/* Deletes a bounded number of due fields, as one event, and returns how many. They must not be the last, and
 * the key's name must not lie in its entry. */
static size_t expire_fields(struct store *store, struct key *key, uint64_t now_ms) {
    struct buffer names = {0};
    hash_take_due(key->entry, now_ms, note_name, &names);
    struct change change = {.kind = CHANGE_HASH_REMOVE, .db = key->db, .key = key->name};
    size_t count = 0;
    for (size_t at = 0; at < names.size;) {
        change.field = buffer_next_sized(&names, &at);
        change.cause = count++ == 0 ? CAUSE_HEXPIRED : CAUSE_HEXPIRED_MORE;
        store_apply(store, &change, key, now_ms);
    }
    buffer_release(&names);
    assert(!entry_is_empty(key->entry));
    return count;
}

void expire_met(struct store *store, struct key *key, uint64_t now_ms) {
    if (deadline_is_due(key->entry->deadline_ms, now_ms))
        expire_key(store, key, EXPIRED_LAZILY, now_ms);
    else if (hash_is_due(key->entry, now_ms))
        delete_key(store, key, CAUSE_HEXPIRED_ALL, now_ms);
    else
        expire_fields(store, key, now_ms);
}

/* One call's work in one database. */
struct pass {
    struct store *store;
    unsigned db;
    uint64_t now_ms;
    size_t field_count;
    bool left_work; /* A key that it took is still due, or has due fields. */
};

/* hash_is_due() may have to search, and would do so at every step. So it is asked only if this step could be
 * the last, or a feed might want the value whole. */
static bool goes_whole(const struct pass *pass, const struct entry *hash) {
    bool must_know = map_count(hash, NOTHING_DUE_MS) <= HASH_MAX_TAKEN ||
                     (store_has_policies(pass->store) && entry_bytes(hash) <= FEED_MAX_BYTES);
    return must_know ? hash_is_due(hash, pass->now_ms) : deadline_is_due(hash_latest_ms(hash), pass->now_ms);
}

static void work_on_hash(struct pass *pass, struct key *key) {
    if (goes_whole(pass, key->entry)) {
        delete_key(pass->store, key, CAUSE_HEXPIRED_ALL, pass->now_ms);
        return;
    }
    char *name = memory_copy_text(key->name);
    key->name.data = name;
    pass->field_count += expire_fields(pass->store, key, pass->now_ms);
    free(name);
}

static bool has_posted_enough(const struct pass *pass) {
    return feed_posted_bytes(pass->store) >= ENOUGH_POSTED_BYTES;
}

static void work_on_key(struct pass *pass, struct key *key) {
    if (deadline_is_due(key->entry->deadline_ms, pass->now_ms))
        expire_key(pass->store, key, EXPIRED_ACTIVELY, pass->now_ms);
    else if (pass->field_count < ENOUGH_FIELDS)
        work_on_hash(pass, key);
}

static void expire_entries(struct pass *pass, void *const *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct bytes name = entry_key(entries[i]);
        struct key key = {name, store_hash(pass->store, name), pass->db, entries[i]};
        if (!has_posted_enough(pass))
            work_on_key(pass, &key);
        if (key.entry != NULL) {
            table_hasten(store_database(pass->store, pass->db)->table, key.entry, key.hash);
            pass->left_work |= deadline_is_due(entry_earliest_ms(key.entry), pass->now_ms);
        }
    }
}

bool expire_earliest(struct store *store, uint64_t now_ms) {
    struct pass pass = {.store = store, .db = store_find_earliest(store), .now_ms = now_ms};
    struct table *table = store_database(store, pass.db)->table;
    for (int step = 0; step < EARLIEST_STEPS && pass.field_count < ENOUGH_FIELDS &&
                       !has_posted_enough(&pass) && deadline_is_due(table_earliest(table), now_ms);
         step++) {
        void *due[TABLE_MAX_DUE];
        expire_entries(&pass, due, table_take_due(table, now_ms, due));
    }
    feed_deliver(store, now_ms);
    return deadline_is_due(store_earliest_ms(store), now_ms);
}

struct sample {
    uint64_t now_ms;
    size_t timed_count;
    struct buffer due; /* of void * */
};

static void examine(void *context, void *item) {
    struct sample *sample = context;
    uint64_t earliest_ms = entry_earliest_ms(item);
    sample->timed_count += earliest_ms != DEADLINE_NONE;
    if (deadline_is_due(earliest_ms, sample->now_ms))
        *BUFFER_PUSH(&sample->due, void *) = item;
}

bool expire_sample(struct store *store, unsigned db, uint32_t *cursor, uint64_t now_ms) {
    const struct database *database = store_database(store, db);
    struct sample sample = {.now_ms = now_ms};
    uint32_t start = *cursor;
    for (int step = 0; step < SAMPLE_MAX_STEPS && database->timed_count + database->timed_hash_count > 0;
         step++) {
        *cursor = table_scan_timed(database->table, *cursor, examine, &sample);
        if (*cursor == 0 || sample.timed_count >= SAMPLE_KEYS) /* Going round again could meet a key twice. */
            break;
    }
    size_t due_count = BUFFER_COUNT(&sample.due, void *);
    struct pass pass = {.store = store, .db = db, .now_ms = now_ms};
    expire_entries(&pass, BUFFER_ITEMS(&sample.due, void *), due_count);
    buffer_release(&sample.due);
    feed_deliver(store, now_ms);
    if (pass.left_work)
        *cursor = start;
    return pass.left_work || due_count * 4 > sample.timed_count;
}
