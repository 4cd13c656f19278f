/* Commands that cannot finish yet. Such a command stays in its client's input, and simply runs again when
 * what it waits for may have happened, or when its time is up. */
#pragma once

#include "node/server/client.h"

/* For a command that has not replied. Returns false if it must reply now: its time is up, or it is inside
 * EXEC. The timeout counts from the first call; 0 means none. */
bool client_wait(struct client *client, enum wait_reason reason, uint64_t timeout_ms);

/* For its loop, under the server's lock, once the command has replied or the client has gone. */
void waiting_end(struct connection *connection);
/* From any thread, with or without the lock. */
void waiting_wake_all(struct server *server, enum wait_reason reason);
