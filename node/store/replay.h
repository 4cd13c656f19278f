/* Applies the changes that another store recorded. */
#pragma once

#include "node/store/store.h"

/* Expires nothing. Returns NULL, or why it stopped; the store is then sound, but no longer a copy of the
 * other. The store must not be recording. */
const char *replay(struct store *store, struct bytes payload, uint64_t now_ms);
