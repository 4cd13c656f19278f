/* Looks many members up in one set. A packed set is searched from end to end, so it first gets an index. */
#pragma once

#include "node/base/hasher.h"
#include "node/store/values/set.h"

struct set_finder {
    const struct entry *set;     /* Borrowed, and not to change meanwhile. */
    const struct hasher *hasher; /* Borrowed. */
    uint16_t *offsets;           /* Open addressing, with 0 for a free slot. NULL if there is no index. */
    size_t slot_mask;
};

/* For about so many lookups. The caller releases it. */
struct set_finder set_finder_for(const struct entry *set, size_t lookup_count, const struct hasher *hasher);
void set_finder_release(struct set_finder *finder);
bool set_finder_has(const struct set_finder *finder, struct bytes member);
