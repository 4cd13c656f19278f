/* A set is a map without values or deadlines, so map.h walks it and draws from it, at any now_ms. A member is
 * the name.text of a field. A NULL entry is an empty set. */
#pragma once

#include "node/store/values/map.h"

static inline size_t set_count(const struct entry *entry) {
    return map_count(entry, NOTHING_DUE_MS);
}

static inline bool set_contains(const struct entry *entry, struct bytes member) {
    struct field field;
    return map_find(entry, member, NOTHING_DUE_MS, &field);
}
