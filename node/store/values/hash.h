/* A hash is read through map.h. These are for the expiry of its fields, and need entry->has_timed_fields. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/values/map.h"

/* The earliest of its fields' deadlines. Constant time. */
uint64_t hash_earliest_ms(const struct entry *entry);
/* Whether every field is due, in which case the key is absent. */
bool hash_is_due(const struct entry *entry, uint64_t now_ms);
