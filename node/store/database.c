#include "node/store/database.h"

#include "node/store/lifetime.h"

static struct bytes key_of(const void *entry) {
    return entry_key(entry);
}

static uint64_t deadline_of(const void *entry) {
    return entry_earliest_ms(entry);
}

static const struct table_kind entry_kind = {key_of, deadline_of};

struct database database_create(const struct hasher *hasher, unsigned db) {
    return (struct database){.table = table_create(&entry_kind, hasher, db)};
}

static void destroy_entry(void *entry) {
    entry_destroy(entry, NULL);
}

static void destroy_table(void *table) {
    table_destroy(table, destroy_entry);
}

void database_release(struct database *database, struct worker *reclaimer) {
    if (table_count(database->table) > 0)
        worker_submit(reclaimer, destroy_table, database->table);
    else
        destroy_table(database->table);
    *database = (struct database){0};
}

struct database_summary database_summarize(const struct database *database, uint64_t now_ms) {
    struct database_summary summary = {table_count(database->table), database->timed_count,
                                       database->timed_hash_count, 0};
    if (database->timed_count > 0) {
        uint64_t average_ms = (uint64_t)(database->deadline_sum_ms / database->timed_count);
        summary.average_ttl_ms = average_ms > now_ms ? average_ms - now_ms : 0;
    }
    return summary;
}

bool database_is_all_due(const struct database *database, uint64_t now_ms) {
    return database->timed_count == table_count(database->table) &&
           deadline_is_due(database->latest_ms, now_ms);
}

static void count_deadline(struct database *database, const struct entry *entry) {
    if (entry_has_deadline(entry)) {
        if (database->timed_count++ == 0 || entry->deadline_ms > database->latest_ms)
            database->latest_ms = entry->deadline_ms;
        database->deadline_sum_ms += entry->deadline_ms;
    }
}

static void discount_deadline(struct database *database, const struct entry *entry) {
    if (entry_has_deadline(entry)) {
        database->timed_count--;
        database->deadline_sum_ms -= entry->deadline_ms;
    }
}

void database_insert(struct database *database, struct key *key, struct entry *entry) {
    table_insert(database->table, entry, key->hash);
    count_deadline(database, entry);
    database->timed_hash_count += entry->has_timed_fields;
    key->entry = entry;
}

struct entry *database_remove(struct database *database, struct key *key) {
    struct entry *entry = key->entry;
    table_remove(database->table, entry, key->hash);
    discount_deadline(database, entry);
    database->timed_hash_count -= entry->has_timed_fields;
    key->entry = NULL;
    return entry;
}

void database_relocate(struct database *database, struct key *key, struct entry *entry,
                       bool had_timed_fields) {
    if (entry != key->entry)
        table_replace(database->table, key->entry, entry, key->hash);
    key->entry = entry;
    if (UNLIKELY(had_timed_fields))
        database->timed_hash_count--;
    if (UNLIKELY(entry->has_timed_fields)) {
        database->timed_hash_count++;
        table_hasten(database->table, entry, key->hash);
    }
}

void database_set_deadline(struct database *database, const struct key *key, uint64_t deadline_ms) {
    bool is_earlier = deadline_ms < key->entry->deadline_ms;
    discount_deadline(database, key->entry);
    key->entry->deadline_ms = deadline_ms;
    count_deadline(database, key->entry);
    if (is_earlier)
        table_hasten(database->table, key->entry, key->hash);
}
