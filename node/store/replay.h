/* Applies the changes that another store recorded. */
#pragma once

#include "node/store/store.h"

/* Both expire nothing, and need a store that is not recording. They return NULL, or why they stopped; the
 * store is then no longer a copy of the other. */

/* For a store that is being loaded. That needs husks_delete() before commands may see it. */
const char *replay(struct store *store, struct bytes payload, uint64_t now_ms);
/* For a store in use, and the changes of whole commands. Commands may see the store whatever the result. */
const char *replay_commands(struct store *store, struct bytes payload, uint64_t now_ms);
