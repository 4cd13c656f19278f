/* Taking the server's lock, and what must happen before others may see a change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "node/base/fair_lock.h"

struct server;

void server_lock(struct server *server, enum lock_mode mode);
/* Ending an exclusive hold evicts to make up for its changes, logs them as one record, and sets the expiry
 * alarm for them. */
void server_unlock(struct server *server, enum lock_mode mode);

/* These two need the lock exclusively. */

/* Logs the changes so far. Never call it inside a transaction that may go on changing the store. */
void server_commit(struct server *server);
/* Call after the role changes. */
void server_follow_role(struct server *server);

/* These two need it in either way. */

uint64_t server_now_ms(const struct server *server);
/* Whether this node deletes due keys: it is a primary that takes writes. */
bool server_may_expire(const struct server *server);
