/* One numbered database: its entries, and the counts that follow their deadlines. For node/store alone. */
#pragma once

#include "node/store/store.h"
#include "node/store/table.h"

/* Owns its entries. */
struct database {
    struct table *table;
    size_t timed_count, timed_hash_count;
    size_t entry_bytes; /* The store keeps these two. */
    size_t bytes;       /* Of the entries and the table. */
    size_t husk_count;  /* See husks.h. */
    unsigned __int128 deadline_sum_ms;
    uint64_t latest_ms; /* No key's deadline is later, while any has one. */
};

/* Borrowed. Only store_apply() adds, removes or changes its entries. */
struct database *store_database(const struct store *store, unsigned db);

struct database database_create(const struct hasher *hasher, unsigned db);
/* Frees the entries in the background. */
void database_release(struct database *database, struct worker *reclaimer);
struct database_summary database_summarize(const struct database *database, uint64_t now_ms);
/* Whether every key is known to be due. False does not mean that one is live. */
bool database_is_all_due(const struct database *database, uint64_t now_ms);

/* The key is absent. Takes over the entry, and updates the key. */
void database_insert(struct database *database, struct key *key, struct entry *entry);

/* For the rest, the key is present. */

/* The caller owns the entry that was the key's. */
struct entry *database_remove(struct database *database, struct key *key);
/* The key's value has been changed, and its entry has perhaps moved to this address. */
void database_relocate(struct database *database, struct key *key, struct entry *entry,
                       bool had_timed_fields);
void database_set_deadline(struct database *database, const struct key *key, uint64_t deadline_ms);
