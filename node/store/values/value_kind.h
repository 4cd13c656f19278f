/* What the store needs from each type of value. A value starts inside its entry, and moves outside, for good,
 * once it is too large. */
#pragma once

#include "node/base/hasher.h"
#include "node/store/entry.h"
#include "node/store/recorder.h"

struct table;

enum { SNAPSHOT_CHUNK_BYTES = 64 * 1024 };

struct value_context {
    const struct hasher *hasher; /* Outlives every value. */
    struct worker *reclaimer;
    uint64_t salt; /* For a new table. */
};

struct value_kind {
    const char *name, *inline_encoding, *outside_encoding;
    size_t large_bytes; /* From this size on, freeing an outside value is left to another thread. */

    /* Of outside values. A copy keeps the order that a cursor of record() relies on. */
    void (*destroy)(void *value);
    void *(*copy)(const void *value);
    size_t (*bytes)(const void *value);                /* In constant time. */
    const struct table *(*members)(const void *value); /* For prefetching; NULL if they are in no table. */

    bool (*is_empty)(const struct entry *entry); /* NULL if an empty value is still a value. */
    /* Whether edit() can take a change that came from elsewhere. The entry is NULL or of this type. NULL if
     * it can take any. */
    bool (*accepts)(const struct entry *entry, const struct change *change);
    /* Takes the entry over and returns it, perhaps at a new address. */
    struct entry *(*edit)(struct entry *entry, const struct change *change,
                          const struct value_context *context);

    /* For snapshots: records changes that build the next chunk of the value, under the db and key of to.
     * Returns the next cursor, which starts and ends at 0. The first chunk creates the key, and an inline
     * value is one chunk. */
    uint64_t (*record)(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder);
    /* Before an edit to a part-sent value: records what it does to the part that is sent, and returns the
     * cursor, never 0, for the value as it will be. NULL if the edit can be recorded as it is. */
    uint64_t (*follow)(const struct entry *entry, uint64_t cursor, const struct change *change,
                       struct recorder *recorder);
};

extern const struct value_kind string_kind, list_kind, set_kind, zset_kind, hash_kind, stream_kind;

static inline const struct value_kind *value_kind_of(enum value_type type) {
    static const struct value_kind *const kinds[VALUE_TYPE_COUNT] = {
        [VALUE_STRING] = &string_kind, [VALUE_LIST] = &list_kind, [VALUE_SET] = &set_kind,
        [VALUE_HASH] = &hash_kind,     [VALUE_ZSET] = &zset_kind, [VALUE_STREAM] = &stream_kind,
    };
    return kinds[type];
}
