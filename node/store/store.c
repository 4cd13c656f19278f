#include "node/store/store.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/feed.h"
#include "node/store/lifetime.h"
#include "node/store/recorder.h"
#include "node/store/snapshot.h"
#include "node/store/values/string.h"
#include "node/store/values/value_kind.h"

struct store {
    struct store_options options;
    struct database *databases;
    struct libraries libraries;
    struct policies *policies; /* By database. */
    size_t policy_count;
    struct buffer postings;
    int64_t wall_offset_ms;
    uint64_t earliest_ms;
    size_t bytes;
    struct usage_rules usage_rules;
    bool is_recording;
    struct recorder recorder;
    struct snapshot_list snapshots;
    struct store_statistics statistics;
    struct recency recency;
};

static size_t bytes_of(const struct entry *entry) {
    return entry != NULL ? entry_bytes(entry) : 0;
}

/* Call after a database's table has changed, or an entry in it. */
static void recount(struct store *store, unsigned db, size_t old_entry_bytes, size_t new_entry_bytes) {
    struct database *database = &store->databases[db];
    store->bytes -= database->bytes;
    database->entry_bytes += new_entry_bytes - old_entry_bytes;
    database->bytes = database->entry_bytes + table_bytes(database->table);
    store->bytes += database->bytes;
}

static void create_database(struct store *store, unsigned db) {
    store->databases[db] = database_create(store->options.hasher, db);
    recount(store, db, 0, 0);
}

struct store *store_create(const struct store_options *options) {
    assert(options->database_count > 0 && options->database_count <= MAX_DATABASES);
    struct store *store = memory_allocate_zeroed(sizeof *store);
    store->options = *options;
    store->earliest_ms = DEADLINE_NONE;
    store->databases = memory_allocate(options->database_count * sizeof *store->databases);
    store->policies = memory_allocate_zeroed(options->database_count * sizeof *store->policies);
    for (unsigned db = 0; db < options->database_count; db++)
        create_database(store, db);
    return store;
}

struct store *store_create_staged(const struct store *store) {
    struct store_options options = store->options;
    options.observer = (struct store_observer){0};
    struct store *staged = store_create(&options);
    staged->usage_rules = store->usage_rules;
    return staged;
}

void store_destroy(struct store *store) {
    assert(LIST_EMPTY(&store->snapshots) && store->postings.size == 0);
    for (unsigned db = 0; db < store->options.database_count; db++) {
        database_release(&store->databases[db], store->options.reclaimer);
        policies_release(&store->policies[db]);
    }
    buffer_release(&store->postings);
    free(store->policies);
    recorder_release(&store->recorder);
    libraries_release(&store->libraries);
    free(store->databases);
    free(store);
}

void store_adopt(struct store *store, struct store *staged) {
    snapshots_abandon(&store->snapshots);
    struct database *replaced = store->databases;
    store->databases = staged->databases;
    store->wall_offset_ms = staged->wall_offset_ms;
    store->earliest_ms = staged->earliest_ms;
    store->bytes = staged->bytes;
    staged->databases = replaced;
    libraries_adopt(&store->libraries, &staged->libraries);
    struct policies *replaced_policies = store->policies;
    store->policies = staged->policies;
    store->policy_count = staged->policy_count;
    staged->policies = replaced_policies;
    store_destroy(staged);
}

struct database *store_database(const struct store *store, unsigned db) {
    assert(db < store->options.database_count);
    return &store->databases[db];
}

struct snapshot_list *store_snapshots(struct store *store) {
    return &store->snapshots;
}

struct buffer *store_postings(struct store *store) {
    return &store->postings;
}

const struct store_options *store_options(const struct store *store) {
    return &store->options;
}

unsigned store_database_count(const struct store *store) {
    return store->options.database_count;
}

struct database_summary store_summarize(const struct store *store, unsigned db, uint64_t now_ms) {
    return database_summarize(store_database(store, db), now_ms);
}

bool store_is_empty(const struct store *store) {
    for (unsigned db = 0; db < store->options.database_count; db++)
        if (table_count(store->databases[db].table) > 0)
            return false;
    return libraries_count(&store->libraries) == 0 && store->policy_count == 0;
}

size_t store_bytes(const struct store *store) {
    return store->bytes + store->libraries.bytes;
}

const struct libraries *store_libraries(const struct store *store) {
    return &store->libraries;
}

const struct policies *store_policies(const struct store *store, unsigned db) {
    return &store->policies[db];
}

bool store_has_policies(const struct store *store) {
    return store->policy_count > 0;
}

const struct usage_rules *store_usage_rules(const struct store *store) {
    return &store->usage_rules;
}

void store_set_usage_rules(struct store *store, struct usage_rules rules) {
    store->usage_rules = rules;
}

int64_t store_wall_offset_ms(const struct store *store) {
    return store->wall_offset_ms;
}

int64_t store_unix_from_deadline(const struct store *store, uint64_t deadline_ms) {
    int64_t unix_ms;
    return __builtin_add_overflow(deadline_ms, store->wall_offset_ms, &unix_ms) ? INT64_MAX : unix_ms;
}

struct store_statistics *store_statistics(struct store *store) {
    return &store->statistics;
}

const struct hasher *store_hasher(const struct store *store) {
    return store->options.hasher;
}

struct recency *store_recency(struct store *store) {
    return &store->recency;
}

uint64_t store_hash(const struct store *store, struct bytes name) {
    return hasher_hash(store->options.hasher, name);
}

struct key store_find(const struct store *store, unsigned db, struct bytes name, uint64_t hash) {
    return (struct key){name, hash, db, table_find(store_database(store, db)->table, name, hash)};
}

struct key store_look_up(const struct store *store, unsigned db, struct bytes name) {
    return store_find(store, db, name, store_hash(store, name));
}

struct key store_find_target(const struct store *store, const struct change *change) {
    return store_look_up(store, (unsigned)change->number, change->field);
}

void store_report_miss(const struct store *store, const struct key *key) {
    if (store->options.observer.missed != NULL)
        store->options.observer.missed(store->options.observer.context, key->db, key->name);
}

static void set_string(struct store *store, struct key *key, struct bytes value, uint64_t deadline_ms) {
    struct database *database = &store->databases[key->db];
    if (key->entry != NULL) {
        bool had_timed_fields = key->entry->has_timed_fields;
        database_relocate(database, key, string_set(key->entry, value, store->options.reclaimer),
                          had_timed_fields);
        database_set_deadline(database, key, deadline_ms);
    } else {
        struct entry *entry = string_create(key->name, value);
        entry->deadline_ms = deadline_ms;
        database_insert(database, key, entry);
    }
}

static void edit(struct store *store, const struct change *change, struct key *key, uint64_t now_ms) {
    struct database *database = &store->databases[key->db];
    enum value_type type = change_shape(change->kind).type;
    if (key->entry == NULL)
        database_insert(database, key, entry_create(key->name, type, 0));
    assert(key->entry->type == type);
    struct value_context context = {store->options.hasher, store->options.reclaimer, key->hash + now_ms};
    bool had_timed_fields = key->entry->has_timed_fields;
    database_relocate(database, key, value_kind_of(type)->edit(key->entry, change, &context),
                      had_timed_fields);
}

static void delete_key(struct store *store, struct key *key) {
    entry_destroy(database_remove(&store->databases[key->db], key), store->options.reclaimer);
}

static void count_expiry(struct store_statistics *statistics, const struct entry *entry, uint64_t now_ms) {
    statistics->expired_keys++;
    /* A key that was given a deadline in the past never waited. */
    if (deadline_is_due(entry->deadline_ms, now_ms))
        histogram_add(&statistics->expiry_lag_ms, now_ms - entry->deadline_ms);
}

static void transfer(struct store *store, const struct change *change, struct key *source, uint64_t now_ms) {
    struct key target = store_find_target(store, change);
    assert(target.entry != source->entry);
    size_t replaced_bytes = bytes_of(target.entry);
    if (target.entry != NULL)
        delete_key(store, &target);
    struct entry *entry =
        change->kind == CHANGE_COPY
            ? entry_copy(source->entry, target.name)
            : entry_rename(database_remove(&store->databases[source->db], source), target.name);
    usage_touch(entry, &store->usage_rules, now_ms, NULL);
    database_insert(&store->databases[target.db], &target, entry);
    recount(store, target.db, replaced_bytes, entry_bytes(entry));
}

static void flush(struct store *store, unsigned db) {
    store->bytes -= store->databases[db].bytes;
    database_release(&store->databases[db], store->options.reclaimer);
    create_database(store, db);
}

static void swap(struct store *store, unsigned db, unsigned other_db) {
    struct database database = store->databases[db];
    store->databases[db] = store->databases[other_db];
    store->databases[other_db] = database;
}

static void apply_to_key(struct store *store, const struct change *change, struct key *key, uint64_t now_ms) {
    switch (change->kind) {
    case CHANGE_SET_STRING:
        set_string(store, key, change->value, change->number);
        break;
    case CHANGE_SET_DEADLINE:
        database_set_deadline(&store->databases[key->db], key, change->number);
        break;
    case CHANGE_DELETE:
        if (change->cause == CAUSE_EXPIRED)
            count_expiry(&store->statistics, key->entry, now_ms);
        else if (change->cause == CAUSE_EVICTED)
            store->statistics.evicted_keys++;
        else if (change->cause == CAUSE_HEXPIRED_ALL && key->entry->type == VALUE_HASH)
            store->statistics.expired_fields += map_count(key->entry, NOTHING_DUE_MS);
        delete_key(store, key);
        break;
    case CHANGE_MOVE:
    case CHANGE_COPY:
        transfer(store, change, key, now_ms);
        break;
    case CHANGE_HASH_REMOVE:
        store->statistics.expired_fields += cause_expires_field(change->cause);
        edit(store, change, key, now_ms);
        break;
    default:
        edit(store, change, key, now_ms);
    }
}

static void change_key(struct store *store, const struct change *change, struct key *key, uint64_t now_ms) {
    size_t old_bytes = bytes_of(key->entry);
    apply_to_key(store, change, key, now_ms);
    recount(store, key->db, old_bytes, bytes_of(key->entry));
    if (key->entry != NULL) {
        if (old_bytes == 0)
            usage_start(key->entry, &store->usage_rules, now_ms);
        else
            usage_touch(key->entry, &store->usage_rules, now_ms, NULL);
        uint64_t earliest_ms = entry_earliest_ms(key->entry);
        if (earliest_ms < store->earliest_ms)
            store->earliest_ms = earliest_ms;
    }
}

static void change_policies(struct store *store, const struct change *change) {
    struct policies *policies = &store->policies[change->db];
    struct policy policy = policy_of_change(change);
    store->policy_count -= policies_count(policies);
    if (change->kind == CHANGE_POLICY_PUT)
        policies_put(policies, &policy);
    else
        policies_remove(policies, change->field);
    store->policy_count += policies_count(policies);
}

static void change_store(struct store *store, const struct change *change) {
    switch (change->kind) {
    case CHANGE_FLUSH:
        flush(store, change->db);
        break;
    case CHANGE_SWAP:
        swap(store, change->db, (unsigned)change->number);
        break;
    case CHANGE_WALL_OFFSET:
        store->wall_offset_ms = (int64_t)change->number;
        break;
    case CHANGE_LIBRARY_PUT:
        libraries_put(&store->libraries, change->field, change->value);
        break;
    case CHANGE_LIBRARY_REMOVE:
        libraries_remove(&store->libraries, change->field);
        break;
    case CHANGE_POLICY_PUT:
    case CHANGE_POLICY_REMOVE:
        change_policies(store, change);
        break;
    default:
        assert(change->kind == CHANGE_PUBLISH);
    }
}

static void note_recency(struct store *store, const struct change *change, const struct key *key) {
    if (key != NULL)
        recency_note_key(&store->recency, key->hash);
    else if (change->kind != CHANGE_PUBLISH)
        recency_note_all(&store->recency);
    if (change_has_target(change->kind))
        recency_note_key(&store->recency, store_hash(store, change->field));
}

void store_apply(struct store *store, const struct change *change, struct key *key, uint64_t now_ms) {
    /* All who need the change get it first: its key may lie in the entry that it deletes. */
    const struct store_observer *observer = &store->options.observer;
    if (observer->changing != NULL)
        observer->changing(observer->context, change, key != NULL ? key->entry : NULL);
    if (store->is_recording)
        recorder_add(&store->recorder, change);
    if (store->recency.next_mark != 0)
        note_recency(store, change, key);
    if (!LIST_EMPTY(&store->snapshots))
        snapshots_follow(&store->snapshots, change, key);

    if (key != NULL)
        change_key(store, change, key, now_ms);
    else
        change_store(store, change);
}

void store_set_recording(struct store *store, bool recording) {
    store->is_recording = recording;
}

struct bytes store_take_recorded(struct store *store) {
    assert(store->postings.size == 0); /* Or an expiry would be logged without its feed's item. */
    return recorder_take(&store->recorder);
}

bool store_has_recorded(const struct store *store) {
    return recorder_size(&store->recorder) > 0;
}

uint64_t store_earliest_ms(const struct store *store) {
    return store->earliest_ms;
}

unsigned store_find_earliest(struct store *store) {
    unsigned earliest_db = 0;
    store->earliest_ms = DEADLINE_NONE;
    for (unsigned db = 0; db < store->options.database_count; db++) {
        uint64_t earliest_ms = table_earliest(store->databases[db].table);
        if (earliest_ms < store->earliest_ms) {
            store->earliest_ms = earliest_ms;
            earliest_db = db;
        }
    }
    return earliest_db;
}
