/* One key in one allocation, with its deadline, its last access and its value, if that is small.
 * Commands read entries, through the headers in values/. Only store_apply() changes them. */
#pragma once

#include <stdatomic.h>

#include "node/base/bytes.h"
#include "node/base/worker.h"
#include "node/store/change.h"
#include "node/store/deadline.h"

enum { ENTRY_MAX_INLINE_BYTES = (1 << 13) - 1 };

struct entry {
    uint64_t deadline_ms;
    _Atomic uint32_t usage; /* The one field that readers write: see usage.h. */
    uint32_t key_size : 30;
    uint32_t is_outside : 1;       /* The inline bytes are the address of the value. */
    uint32_t has_timed_fields : 1; /* It is a hash, and a field of it has a deadline. */
    uint16_t inline_size : 13;
    uint16_t type : 3;
    char bytes[]; /* The key, then the inline bytes. */
};

static inline struct bytes entry_key(const struct entry *entry) {
    return (struct bytes){entry->bytes, entry->key_size};
}

static inline bool entry_has_deadline(const struct entry *entry) {
    return entry->deadline_ms != DEADLINE_NONE;
}

/* As TYPE and OBJECT ENCODING give them. */
const char *entry_type_name(const struct entry *entry);
const char *entry_encoding_name(const struct entry *entry);
/* Whether it is a collection with no elements. */
bool entry_is_empty(const struct entry *entry);
/* The memory that it and its value take. Constant time. */
size_t entry_bytes(const struct entry *entry);

/* The rest is for the store and its value types. */

static inline struct bytes entry_inline(const struct entry *entry) {
    return (struct bytes){entry->bytes + entry->key_size, entry->inline_size};
}

static inline char *entry_inline_room(struct entry *entry) {
    return entry->bytes + entry->key_size;
}

/* NULL if the value is inline. */
static inline void *entry_outside(const struct entry *entry) {
    void *value = NULL;
    if (entry->is_outside)
        memcpy(&value, entry_inline(entry).data, sizeof value);
    return value;
}

/* It has no deadline. The caller owns it, and fills the inline bytes. With none, the value is empty. */
struct entry *entry_create(struct bytes key, enum value_type type, size_t inline_size);
/* A reclaimer, unless it is NULL, frees a large value in the background. */
void entry_destroy(struct entry *entry, struct worker *reclaimer);
void entry_release_outside(struct entry *entry, struct worker *reclaimer);
/* The same value and deadline under another key. The caller owns it. */
struct entry *entry_copy(const struct entry *entry, struct bytes key);

/* Each of these takes an entry over and returns it, perhaps at a new address. */

/* Keeps as many of the inline bytes as fit. */
struct entry *entry_resize_inline(struct entry *entry, size_t inline_size);
/* Replaces removed bytes at the offset with added bytes, which the caller fills. The result must fit. */
struct entry *entry_splice_inline(struct entry *entry, size_t offset, size_t removed, size_t added);
/* Takes over the value. Does not free an earlier one. */
struct entry *entry_set_outside(struct entry *entry, void *value);
struct entry *entry_rename(struct entry *entry, struct bytes key);
