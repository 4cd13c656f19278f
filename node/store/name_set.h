/* A set of names, which it copies. */
#pragma once

#include "node/store/table.h"

/* As table_create(). The caller owns the result. */
struct table *name_set_create(const struct hasher *hasher, uint64_t salt);
/* Can be a worker's job. */
void name_set_destroy(void *set);

bool name_set_has(const struct table *set, struct bytes name);
/* Returns whether the name is new. */
bool name_set_add(struct table *set, struct bytes name);
/* What a copy of the name takes. */
size_t name_set_bytes_for(struct bytes name);
