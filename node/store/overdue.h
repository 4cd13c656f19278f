/* How far expiry is behind. Changes nothing. */
#pragma once

#include "node/store/store.h"

/* The stored keys that are due, or have a due field, in bounded time. It is an estimate if there are more
 * than a few hundred, or if the index has that many outdated bounds, as a replica's may. */
size_t overdue_count(const struct store *store, uint64_t now_ms);
