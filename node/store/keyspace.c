#include "node/store/keyspace.h"

#include <assert.h>

#include "node/store/database.h"
#include "node/store/expiry.h"
#include "node/store/feed.h"
#include "node/store/key_list.h"
#include "node/store/lifetime.h"
#include "node/store/policing.h"

enum { RANDOM_TRIES = 4, RANDOM_CANDIDATES = 16 };

/* A scan hides any more due keys than this without expiring them, or it would do a mass expiry in one go. */
static const size_t max_scanned_due_bytes = 64 * KILOBYTE;

void keyspace_release(struct keyspace *keyspace) {
    buffer_release(&keyspace->met_due);
    buffer_release(&keyspace->untimed);
}

/* Whether the key is due, or any field of it. */
static bool has_due(const struct keyspace *keyspace, const struct entry *entry) {
    return deadline_is_due(entry_earliest_ms(entry), keyspace->now_ms);
}

static void meet_due(struct keyspace *keyspace, unsigned db, const struct entry *entry) {
    if (keyspace->may_expire)
        key_list_add(&keyspace->met_due, (struct listed_key){db, entry_key(entry)});
}

void keyspace_expire_met(struct keyspace *keyspace) {
    for (size_t at = 0; keyspace->may_expire && at < keyspace->met_due.size;) {
        struct listed_key met = key_list_next(&keyspace->met_due, &at);
        keyspace_find_in(keyspace, met.db, met.name, FIND_TO_WRITE);
        feed_deliver(keyspace->store, keyspace->now_ms);
    }
    buffer_release(&keyspace->met_due);
}

static void hide_due(struct keyspace *keyspace, struct key *key, enum find_flags flags) {
    if (flags & FIND_TO_WRITE) {
        assert(keyspace->may_expire);
        expire_met(keyspace->store, key, keyspace->now_ms);
    } else {
        meet_due(keyspace, key->db, key->entry);
        if (entry_is_due(key->entry, keyspace->now_ms)) {
            key->entry = NULL;
            keyspace->hidden_reads += (flags & FIND_COUNTED) != 0;
        }
    }
}

struct key keyspace_find_in(struct keyspace *keyspace, unsigned db, struct bytes name,
                            enum find_flags flags) {
    bool is_hashed = name.data == keyspace->hashed_name.data && name.size == keyspace->hashed_name.size;
    struct key key = store_find(keyspace->store, db, name,
                                is_hashed ? keyspace->hashed : store_hash(keyspace->store, name));
    if (keyspace->seen_mark != 0) {
        uint64_t mark = recency_of(store_recency(keyspace->store), key.hash);
        keyspace->seen_mark = mark > keyspace->seen_mark ? mark : keyspace->seen_mark;
    }
    if (key.entry != NULL && UNLIKELY(has_due(keyspace, key.entry)))
        hide_due(keyspace, &key, flags);
    if (key.entry != NULL) {
        keyspace->hits += (flags & FIND_COUNTED) != 0;
        if ((flags & FIND_TOUCH) && keyspace->touches)
            usage_touch(key.entry, store_usage_rules(keyspace->store), keyspace->now_ms, &keyspace->random);
    } else if (flags & FIND_COUNTED) {
        keyspace->misses++;
        store_report_miss(keyspace->store, &key);
    }
    return key;
}

struct key keyspace_find(struct keyspace *keyspace, struct bytes name, enum find_flags flags) {
    return keyspace_find_in(keyspace, keyspace->db, name, flags);
}

struct scan {
    struct keyspace *keyspace;
    keyspace_visitor *visit;
    void *context;
};

static void visit_if_live(void *context, void *entry) {
    struct scan *scan = context;
    if (!entry_is_due(entry, scan->keyspace->now_ms))
        scan->visit(scan->context, entry);
    else if (scan->keyspace->met_due.size < max_scanned_due_bytes)
        meet_due(scan->keyspace, scan->keyspace->db, entry);
}

uint32_t keyspace_scan(struct keyspace *keyspace, uint32_t cursor, size_t count, keyspace_visitor *visit,
                       void *context) {
    const struct table *table = store_database(keyspace->store, keyspace->db)->table;
    return table_scan_some(table, cursor, count, visit_if_live, &(struct scan){keyspace, visit, context});
}

struct draw {
    struct random *random;
    size_t candidates;
    const struct entry *chosen;
};

static void consider(void *context, const struct entry *entry) {
    struct draw *draw = context;
    if (random_below(draw->random, ++draw->candidates) == 0)
        draw->chosen = entry;
}

/* If most keys are due, it draws among a run of live ones: the first after a random position would favour
 * those after long gaps. */
const struct entry *keyspace_random(struct keyspace *keyspace) {
    struct draw draw = {.random = &keyspace->random};
    const struct database *database = store_database(keyspace->store, keyspace->db);
    size_t key_count = table_count(database->table);
    if (key_count > RANDOM_CANDIDATES && database_is_all_due(database, keyspace->now_ms))
        return NULL;
    for (int i = 0; i < RANDOM_TRIES && key_count > 0; i++) {
        visit_if_live(&(struct scan){keyspace, consider, &draw},
                      table_random(database->table, &keyspace->random));
        if (draw.chosen != NULL)
            return draw.chosen;
    }
    uint32_t start = key_count <= RANDOM_CANDIDATES ? 0 : (uint32_t)random_next(&keyspace->random);
    uint32_t cursor = start;
    bool has_wrapped = false;
    for (int run = 0; run < 2 || draw.chosen == NULL; run++) {
        cursor = keyspace_scan(keyspace, cursor, RANDOM_CANDIDATES / 2, consider, &draw);
        if (cursor == 0 && (has_wrapped || start == 0))
            break;
        has_wrapped |= cursor == 0;
    }
    return draw.chosen;
}

uint64_t keyspace_deadline_from_unix(const struct keyspace *keyspace, int64_t unix_ms) {
    int64_t offset_ms = store_wall_offset_ms(keyspace->store);
    return unix_ms > offset_ms ? (uint64_t)unix_ms - (uint64_t)offset_ms : 0;
}

int64_t keyspace_unix_from_deadline(const struct keyspace *keyspace, uint64_t deadline_ms) {
    return store_unix_from_deadline(keyspace->store, deadline_ms);
}

void keyspace_change(struct keyspace *keyspace, struct key *key, struct change *change) {
    change->db = key->db;
    change->key = key->name;
    if (UNLIKELY(store_has_policies(keyspace->store)))
        policing_apply(keyspace, change, key);
    else
        store_apply(keyspace->store, change, key, keyspace->now_ms);
}

void keyspace_set_string(struct keyspace *keyspace, struct key *key, struct bytes value, uint64_t deadline_ms,
                         enum cause cause) {
    bool is_over = cause == CAUSE_SET_AND_EXPIRE && deadline_ms <= keyspace->now_ms;
    keyspace_change(keyspace, key,
                    &(struct change){.kind = CHANGE_SET_STRING,
                                     .cause = cause,
                                     .value = value,
                                     .number = is_over ? keyspace->now_ms : deadline_ms});
    if (is_over)
        expire_key(keyspace->store, key, EXPIRED_LAZILY, keyspace->now_ms);
}

void keyspace_write_range(struct keyspace *keyspace, struct key *key, size_t offset, struct bytes value,
                          enum cause cause) {
    assert(offset + value.size <= MAX_STRING_BYTES);
    keyspace_change(
        keyspace, key,
        &(struct change){.kind = CHANGE_WRITE_RANGE, .cause = cause, .value = value, .number = offset});
}

void keyspace_set_deadline(struct keyspace *keyspace, struct key *key, uint64_t deadline_ms) {
    if (deadline_ms <= keyspace->now_ms) {
        expire_key(keyspace->store, key, EXPIRED_LAZILY, keyspace->now_ms);
        return;
    }
    enum cause cause = deadline_ms == DEADLINE_NONE ? CAUSE_PERSIST : CAUSE_EXPIRE;
    keyspace_change(keyspace, key,
                    &(struct change){.kind = CHANGE_SET_DEADLINE, .cause = cause, .number = deadline_ms});
}

void keyspace_delete(struct keyspace *keyspace, struct key *key) {
    keyspace_change(keyspace, key, &(struct change){.kind = CHANGE_DELETE, .cause = CAUSE_DEL});
}

void keyspace_delete_if_empty(struct keyspace *keyspace, struct key *key) {
    if (key->entry != NULL && entry_is_empty(key->entry))
        keyspace_delete(keyspace, key);
}

void keyspace_clear_target(struct keyspace *keyspace, struct key *key, bool result_is_empty) {
    if (key->entry != NULL)
        keyspace_change(
            keyspace, key,
            &(struct change){.kind = CHANGE_DELETE, .cause = result_is_empty ? CAUSE_DEL : CAUSE_NONE});
}

void keyspace_move(struct keyspace *keyspace, struct key *source, const struct key *target,
                   enum cause cause) {
    keyspace_change(
        keyspace, source,
        &(struct change){.kind = CHANGE_MOVE, .cause = cause, .field = target->name, .number = target->db});
}

void keyspace_copy(struct keyspace *keyspace, struct key *source, const struct key *target) {
    keyspace_change(
        keyspace, source,
        &(struct change){
            .kind = CHANGE_COPY, .cause = CAUSE_COPY, .field = target->name, .number = target->db});
}

void keyspace_flush(struct keyspace *keyspace, unsigned db) {
    store_apply(keyspace->store, &(struct change){.kind = CHANGE_FLUSH, .db = db}, NULL, keyspace->now_ms);
}

void keyspace_swap(struct keyspace *keyspace, unsigned db, unsigned other_db) {
    policing_settle(keyspace); /* While the keys are still in the databases under which they were noted. */
    struct change change = {.kind = CHANGE_SWAP, .db = db, .number = other_db};
    store_apply(keyspace->store, &change, NULL, keyspace->now_ms);
}

void keyspace_publish(struct keyspace *keyspace, struct bytes channel, struct bytes message,
                      enum cause cause) {
    struct change change = {.kind = CHANGE_PUBLISH, .cause = cause, .key = channel, .value = message};
    store_apply(keyspace->store, &change, NULL, keyspace->now_ms);
}
