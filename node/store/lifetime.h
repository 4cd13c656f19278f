/* When a key, or a part of it, is due. Only a hash with timed fields has more to it than its own deadline. */
#pragma once

#include "node/store/values/hash.h"

/* The first deadline at which anything of it expires. */
static inline uint64_t entry_earliest_ms(const struct entry *entry) {
    uint64_t fields_ms = UNLIKELY(entry->has_timed_fields) ? hash_earliest_ms(entry) : DEADLINE_NONE;
    return fields_ms < entry->deadline_ms ? fields_ms : entry->deadline_ms;
}

/* The next deadline at which clients will see something of it go. */
static inline uint64_t entry_next_deadline_ms(const struct entry *entry, uint64_t now_ms) {
    if (deadline_is_due(entry->deadline_ms, now_ms))
        return DEADLINE_NONE;
    uint64_t fields_ms =
        UNLIKELY(entry->has_timed_fields) ? hash_next_deadline_ms(entry, now_ms) : DEADLINE_NONE;
    return fields_ms < entry->deadline_ms ? fields_ms : entry->deadline_ms;
}

/* Whether the key is absent to clients: it is due itself, or all its fields are. */
static inline bool entry_is_due(const struct entry *entry, uint64_t now_ms) {
    return deadline_is_due(entry->deadline_ms, now_ms) ||
           (UNLIKELY(entry->has_timed_fields) && hash_is_due(entry, now_ms));
}
