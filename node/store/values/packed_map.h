/* A small set or hash, inside its entry. For the map's own files alone.
 *
 *   count      16 bits; a map that has never held anything has no bytes at all
 *   fields     in the order of their arrival: a name as an element, and for a hash what field_tail.h says
 *   earliest   64 bits, only with entry->has_timed_fields: the earliest of the fields' deadlines
 *
 * It knows nothing of the time, so its due fields are fields like any other. */
#pragma once

#include "node/store/values/map.h"

enum { PACKED_MAP_MAX_FIELDS = 512 };

size_t packed_map_count(const struct entry *entry);
/* Needs entry->has_timed_fields. */
uint64_t packed_map_earliest_ms(const struct entry *entry);

/* A field is known by its address. */

const char *packed_map_first(const struct entry *entry);
/* NULL if there is none of that name. */
const char *packed_map_find(const struct entry *entry, struct bytes name);
/* Both return the address of the next field. */
const char *packed_map_read(const struct entry *entry, const char *at, struct field *field);
const char *packed_map_skip(const struct entry *entry, const char *at, uint64_t *deadline_ms);

/* Both may move the entry. */

/* For any change but a removal. Returns false if the map would no longer be small; it then holds what it did.
 */
bool packed_map_write(struct entry **entry, const struct change *change);
struct entry *packed_map_remove(struct entry *entry, struct bytes name);
