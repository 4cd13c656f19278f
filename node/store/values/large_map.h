/* A set or hash that has outgrown its entry: a table of items. For the map's own files alone.
 *
 * An item is one allocation: the size of its name (one byte, or a mark and four), the name, and for a hash
 * what field_tail.h says. The table is also the index of the fields' deadlines. Its bounds are kept exact,
 * because on a replica nothing else would ever raise them, and counting the due fields would visit all the
 * others.
 *
 * Ids and digests are often 16, 32 or 64 bytes long, and a byte for the size would cost them 16. So a set's
 * member of one to seven times 16 bytes is bare: it has no size, and its item points that many bytes into it.
 */
#pragma once

#include "node/store/table.h"
#include "node/store/values/map.h"

/* Owns its items. */
struct large_map {
    struct table *table;
    bool has_tails;
    size_t item_bytes;
    size_t timed_count;
    uint64_t latest_ms;  /* No deadline is later. */
    size_t latest_count; /* The fields that have just that deadline; perhaps none any more. */
};

/* The caller owns the result of these two. */
struct large_map *large_map_create(enum value_type type, const struct hasher *hasher, uint64_t salt);
void *large_map_copy(const void *value);
void large_map_destroy(void *value);
size_t large_map_bytes(const void *value);

/* The item, or NULL. */
const char *large_map_find(const struct large_map *map, struct bytes name);
void large_map_read(const struct large_map *map, const char *item, struct field *field);

/* For any change but a removal. */
void large_map_write(struct large_map *map, const struct change *change);
void large_map_remove(struct large_map *map, struct bytes name);
