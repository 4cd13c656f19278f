/* Moving in from Redis: its snapshot becomes a store, and then a snapshot of lapse's own. */
#pragma once

#include "node/store/store.h"
#include "replication/replication.h"

struct server;

/* The host's copy_import. Fills a staged store, which nobody else uses, so it takes no lock. */
bool import_from_redis(struct server *server, struct store *staged, uint64_t now_ms,
                       const struct import_request *request);
