/* The databases, and the one function that changes them. Reads no clock and takes no lock: the owner lets
 * either one thread change the store, or any number read it. Commands go through keyspace.h. */
#pragma once

#include "node/base/hasher.h"
#include "node/base/histogram.h"
#include "node/base/worker.h"
#include "node/store/change.h"
#include "node/store/entry.h"
#include "node/store/libraries.h"
#include "node/store/policies.h"
#include "node/store/recency.h"
#include "node/store/usage.h"

struct store;

/* A name that has been looked up. It stays right through changes that are made with it, and through changes
 * to other keys. */
struct key {
    struct bytes name; /* Borrowed. */
    uint64_t hash;
    unsigned db;
    struct entry *entry; /* Borrowed from the store; NULL if there is no such key. */
};

/* No callback may change the store. */
struct store_observer {
    void *context;
    /* Before each change, on every node. The entry is the one under change->key, or NULL. */
    void (*changing)(void *context, const struct change *change, const struct entry *entry);
    /* When a read finds nothing; from several threads at once. */
    void (*missed)(void *context, unsigned db, struct bytes name);
    /* When a feed lacks an expiry or its value. The complaint is a sentence about it, without the subject. */
    void (*feed_failed)(void *context, unsigned db, struct bytes feed, const char *complaint);
};

struct store_options {
    unsigned database_count;
    const struct hasher *hasher;    /* Borrowed. */
    struct worker *reclaimer;       /* Borrowed: frees large values and flushed databases. */
    struct store_observer observer; /* Its callbacks may be NULL. */
    /* For feeds: a collection as it was at that moment, as a payload for RESTORE. The caller owns it. */
    struct buffer (*dump)(const struct entry *entry, uint64_t moment_ms);
};

/* By a command, or by a search for due keys. */
enum expiry_way { EXPIRED_LAZILY, EXPIRED_ACTIVELY, EXPIRY_WAY_COUNT };

struct store_statistics {
    uint64_t expired_fields, expired_keys, evicted_keys;
    uint64_t expired_here[EXPIRY_WAY_COUNT]; /* Leaves out the expiries that were replayed. */
    uint64_t feed_entries, feed_dropped, feed_oversize;
    struct histogram expiry_lag_ms; /* From a deadline to its deletion here. */
};

struct database_summary {
    size_t key_count, timed_count; /* Both include keys that are due but not yet deleted. */
    size_t timed_hash_count;       /* Hashes in which a field has a deadline. */
    uint64_t average_ttl_ms;
};

/* The caller owns the result. */
struct store *store_create(const struct store_options *options);
/* An empty store with the same options but no observer, to fill for store_adopt(). The caller owns it. */
struct store *store_create_staged(const struct store *store);
/* The keys are freed in the background. */
void store_destroy(struct store *store);
/* Replaces all data with that of a staged store, and destroys that. The observer is not told. Open
 * snapshots are abandoned. */
void store_adopt(struct store *store, struct store *staged);

/* Borrowed. */
const struct store_options *store_options(const struct store *store);
unsigned store_database_count(const struct store *store);
struct database_summary store_summarize(const struct store *store, unsigned db, uint64_t now_ms);
bool store_is_empty(const struct store *store);
/* The memory that the entries, their values and the tables take. Constant time. */
size_t store_bytes(const struct store *store);
/* Borrowed. */
const struct usage_rules *store_usage_rules(const struct store *store);
void store_set_usage_rules(struct store *store, struct usage_rules rules);
/* Borrowed for the life of the store. */
const struct libraries *store_libraries(const struct store *store);
/* Borrowed until the next change. They stay with the database's number when it is flushed or swapped. */
const struct policies *store_policies(const struct store *store, unsigned db);
/* In any database. */
bool store_has_policies(const struct store *store);
/* Unix time less group time. */
int64_t store_wall_offset_ms(const struct store *store);
int64_t store_unix_from_deadline(const struct store *store, uint64_t deadline_ms);
/* Borrowed. Whoever may change the store may reset them. */
struct store_statistics *store_statistics(struct store *store);
struct recency *store_recency(struct store *store);

/* For a table that a command fills with what clients chose. */
const struct hasher *store_hasher(const struct store *store);
uint64_t store_hash(const struct store *store, struct bytes name);
/* Finds due keys too. */
struct key store_find(const struct store *store, unsigned db, struct bytes name, uint64_t hash);
/* The same, for a name whose hash is not at hand. */
struct key store_look_up(const struct store *store, unsigned db, struct bytes name);
/* For a change that has a target. */
struct key store_find_target(const struct store *store, const struct change *change);
/* Tells the observer that a read found nothing. */
void store_report_miss(const struct store *store, const struct key *key);

/* Makes the change, tells the observer, and records it for the log and for open snapshots. For a change to a
 * key, key is its lookup, and is kept up to date; otherwise it is NULL. */
void store_apply(struct store *store, const struct change *change, struct key *key, uint64_t now_ms);

/* Changes are recorded only while something keeps a log. */
void store_set_recording(struct store *store, bool recording);
/* The changes recorded since the last call, as a payload for replay(); perhaps an empty one. It is valid
 * until the next call. */
struct bytes store_take_recorded(struct store *store);
/* Whether that would give any. It changes nothing. */
bool store_has_recorded(const struct store *store);

/* No deadline of a key or a field is earlier than this. */
uint64_t store_earliest_ms(const struct store *store);
/* Brings store_earliest_ms() up to date, and returns the database that it stands for. */
unsigned store_find_earliest(struct store *store);
