/* The deadlines of a hash's fields, taken together. The fields themselves are read through map.h. */
#pragma once

#include "node/base/macros.h"
#include "node/store/values/map.h"

/* These four need entry->has_timed_fields. */

/* The earliest of the fields' deadlines. Constant time. */
uint64_t hash_earliest_ms(const struct entry *entry);
/* The earliest of those that are not due. Takes a little time for each that is. */
uint64_t hash_next_deadline_ms(const struct entry *entry, uint64_t now_ms);
/* No field lives longer. Bounded time. */
uint64_t hash_latest_ms(const struct entry *entry);
/* Whether every field is due. */
bool hash_is_due(const struct entry *entry, uint64_t now_ms);

/* For an entry of any type. */
static inline bool hash_has_due_fields(const struct entry *entry, uint64_t now_ms) {
    return UNLIKELY(entry->has_timed_fields) && deadline_is_due(hash_earliest_ms(entry), now_ms);
}

enum { HASH_MAX_TAKEN = 256 }; /* From a large hash, by one hash_take_due(). */

/* For expiry: visits all the due fields of a packed hash, or the earliest hundred or so of a large one. The
 * caller must then remove every one of them. */
void hash_take_due(struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context);
