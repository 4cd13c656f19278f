/* One key in one allocation, with its deadline, its last access and its value, if that is small.
 * Commands read entries. Only store_apply() changes them. */
#pragma once

#include <stdatomic.h>

#include "node/base/bytes.h"
#include "node/base/worker.h"
#include "node/store/deadline.h"

enum value_type { VALUE_STRING };

enum { ENTRY_MAX_INLINE_BYTES = (1 << 12) - 1 };

struct entry {
    uint64_t deadline_ms;
    _Atomic uint32_t accessed_s; /* The one field that readers write, at most once a second. */
    uint32_t key_size;
    uint16_t inline_size : 12;
    uint16_t type : 3;
    uint16_t is_outside : 1; /* The inline bytes are the address of the value. */
    char bytes[];            /* The key, then the inline bytes. */
};

static inline struct bytes entry_key(const struct entry *entry) {
    return (struct bytes){entry->bytes, entry->key_size};
}

static inline bool entry_has_deadline(const struct entry *entry) {
    return entry->deadline_ms != DEADLINE_NONE;
}

/* Valid until the key next changes. */
struct bytes entry_string(const struct entry *entry);
/* As TYPE gives it. */
const char *entry_type_name(const struct entry *entry);
uint64_t entry_idle_seconds(const struct entry *entry, uint64_t now_ms);
void entry_touch(struct entry *entry, uint64_t now_ms);

/* The rest is for the store. A reclaimer, unless it is NULL, frees large values in the background. */

/* It has no deadline. The caller owns it. */
struct entry *entry_create_string(struct bytes key, struct bytes value);
void entry_destroy(struct entry *entry, struct worker *reclaimer);

/* Each of these takes an entry over and returns it, perhaps at a new address. */
struct entry *entry_set_string(struct entry *entry, struct bytes value, struct worker *reclaimer);
struct entry *entry_write_range(struct entry *entry, size_t offset, struct bytes value);
struct entry *entry_rename(struct entry *entry, struct bytes key);

/* The same value and deadline under another key. The caller owns it. */
struct entry *entry_copy(const struct entry *entry, struct bytes key);
