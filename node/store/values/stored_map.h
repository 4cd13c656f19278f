/* A map as it is stored, in either layout and with its due fields. For the map's own files alone. */
#pragma once

#include "node/store/values/large_map.h"
#include "node/store/values/packed_map.h"

static inline size_t stored_map_count(const struct entry *entry) {
    const struct large_map *large = entry_outside(entry);
    return large != NULL ? table_count(large->table) : packed_map_count(entry);
}

/* Reads a packed field or a large map's item. */
static inline void stored_map_read(const struct entry *entry, const char *at, struct field *field) {
    if (entry->is_outside)
        large_map_read(entry_outside(entry), at, field);
    else
        packed_map_read(entry, at, field);
}
