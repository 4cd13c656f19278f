/* Commands that cannot finish yet. Such a command stays in its client's input, and simply runs again when
 * what it waits for may have happened, or when its time is up. */
#pragma once

#include "node/server/client.h"

#define ERROR_DEMOTED                                                                                        \
    "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
#define ERROR_POSITION_TIMEOUT "TIMEOUT This node has not reached the token in time. Read from the primary."

/* For a command that has not replied. Returns false if it must reply now: its time is up, or it is inside
 * EXEC. The timeout counts from the first call; 0 means none. */
bool client_wait(struct client *client, enum wait_reason reason, uint64_t timeout_ms);

/* Like client_wait(), but only client_answer() ends the wait, and the handler does not run again. */
void client_await_answer(struct client *client);
/* An empty reply to fill for client_answer(). */
struct reply answer_for(const struct client *client);
/* From any thread, under the exclusive lock: takes the reply over, as that of the client's waiting command.
 * That of a write waits for the log. */
void client_answer(struct client *client, struct reply *reply, bool is_write);
/* Whether it has a command that waits and has no answer yet. */
bool client_is_waiting(const struct client *client);
/* For dispatch: deals with the client's next command, and returns true, if that has or awaits an answer. */
bool waiting_takes_over(struct client *client);

/* For its loop, under the server's lock, once the command has replied or the client has gone. */
void waiting_end(struct connection *connection);
/* From any thread, with or without the lock. */
void waiting_wake_all(struct server *server, enum wait_reason reason);
