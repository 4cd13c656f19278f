/* A small sorted set, inside its entry. The functions mean what their namesakes in zset.h do. */
#pragma once

#include "node/store/values/zset.h"

enum { ZSET_MAX_PACKED_MEMBERS = 128 };

size_t zset_packed_count(const struct entry *entry);
bool zset_packed_rank(const struct entry *entry, struct bytes member, size_t *rank, double *score);
size_t zset_packed_count_before(const struct entry *entry, const struct zset_place *place);
void zset_packed_visit(const struct entry *entry, struct zset_span span, zset_visitor *visit, void *context);

/* Both take the entry over, and may move it. */

/* Returns false, having changed nothing, if the set would be too large. */
bool zset_packed_put(struct entry **entry, struct bytes member, double score);
/* The member may point into the entry. */
void zset_packed_remove(struct entry **entry, struct bytes member);
