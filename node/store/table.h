/* A hash table of borrowed items that also knows which of them fall due first.
 *
 * Functions that take a const table change nothing, so any number of threads may call them at once.
 * Every hash argument is table_hash() of the item's key. table_layout.h explains the structure. */
#pragma once

#include "node/base/bytes.h"
#include "node/base/hasher.h"
#include "node/base/random.h"
#include "node/store/deadline.h"

struct table;

struct table_kind {
    struct bytes (*key)(const void *item);
    uint64_t (*deadline)(const void *item); /* NULL if no item ever has one. */
};

/* The caller owns the result. The kind and the hasher must outlive it. Tables with different salts order
 * their items differently, so that copying one into another does not crowd a corner of it. */
struct table *table_create(const struct table_kind *kind, const struct hasher *hasher, uint64_t salt);
/* An empty table for the same kind of item. The caller owns it. */
struct table *table_create_like(const struct table *table);
/* A table of copies of the items, in the same order. The caller owns it. */
struct table *table_copy(const struct table *table, void *(*copy)(void *context, const void *item),
                         void *context);
/* Calls release, unless it is NULL, on each item. */
void table_destroy(struct table *table, void (*release)(void *item));

/* What the table itself takes, without its items. */
size_t table_bytes(const struct table *table);
size_t table_count(const struct table *table);
uint64_t table_hash(const struct table *table, struct bytes key);

void *table_find(const struct table *table, struct bytes key, uint64_t hash);
/* Whether an item lies at this address. Does not read it, so it may have been freed. */
bool table_holds(const struct table *table, const void *item, uint64_t hash);
/* No item with this key may be in the table. */
void table_insert(struct table *table, void *item, uint64_t hash);
/* These two do not read the old item, which may be freed already. */
void table_remove(struct table *table, const void *item, uint64_t hash);
void table_replace(struct table *table, const void *old_item, void *new_item, uint64_t hash);

/* The two steps of a lookup that miss the cache. Call each well before the next. */
void table_prefetch_bucket(const struct table *table, uint64_t hash);
/* Returns the item that probably has the key, or NULL. */
const void *table_prefetch_item(const struct table *table, uint64_t hash);

/* Must not change the table. */
typedef void table_visitor(void *context, void *item);

/* Visits the next few items and returns the next cursor. A scan starts and ends at 0. It visits exactly once
 * each item that is present throughout, however the table changes between calls. */
uint32_t table_scan(const struct table *table, uint32_t cursor, table_visitor *visit, void *context);
/* Takes steps of a scan until it has visited about count items. A count that covers them all ends it. */
uint32_t table_scan_some(const struct table *table, uint32_t cursor, size_t count, table_visitor *visit,
                         void *context);
/* Like table_scan, but leaps over stretches in which no item has a deadline. */
uint32_t table_scan_timed(const struct table *table, uint32_t cursor, table_visitor *visit, void *context);
/* A scan that has returned a cursor above this has passed the key, whether or not it was present. */
uint32_t table_position(const struct table *table, uint64_t hash);

/* Visits every item, faster than a scan, until the visitor makes *stop true. */
void table_each(const struct table *table, table_visitor *visit, void *context, const bool *stop);
/* Each item is as likely as any other. The table is not empty. */
void *table_random(const struct table *table, struct random *random);

/* Call after an item's deadline moves earlier. One that moves later needs no call. */
void table_hasten(struct table *table, const void *item, uint64_t hash);
/* If this is called whenever an item's deadline moves later, and with DEADLINE_NONE before a timed item goes,
 * then table_earliest() is exact. */
void table_tighten(struct table *table, const void *item, uint64_t hash, uint64_t old_ms, uint64_t new_ms);
/* Takes time in proportion to its result, if the table is kept tight. */
size_t table_count_due(const struct table *table, uint64_t now_ms);
/* The earliest deadline that is not due, under the same condition and in about the same time. */
uint64_t table_next_deadline(const struct table *table, uint64_t now_ms);
/* Counts the due items of any table, in time proportional to effort. That is exact if fewer buckets and
 * segments than that have due bounds, and is otherwise estimated from as many buckets. */
size_t table_estimate_due(const struct table *table, uint64_t now_ms, size_t effort);
/* No item's deadline is earlier than this. DEADLINE_NONE means that none has one. */
uint64_t table_earliest(const struct table *table);

enum { TABLE_MAX_DUE = 128 };

/* Examines the part of the table with the earliest bound, and stores its due items, which may be none, in
 * due. The caller must remove or hasten each of them. Repeat while table_earliest() is due. */
size_t table_take_due(struct table *table, uint64_t now_ms, void *due[TABLE_MAX_DUE]);
