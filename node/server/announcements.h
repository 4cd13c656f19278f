/* What subscribers hear of the store, on every node alike: keyspace events, and messages from the log.
 * These are the store's observer's work, and run under the server's lock. */
#pragma once

#include "node/store/store.h"

struct server;

void announce_change(struct server *server, const struct change *change, const struct entry *entry);
void announce_miss(struct server *server, unsigned db, struct bytes name);
