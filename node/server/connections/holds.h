/* Replies that may not leave until the log is safe up to some offset. Holding a reply holds those behind it,
 * but never the connection's next commands, so a pipeline waits once and not once per write. Held replies
 * count as unread, which bounds them. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

struct connection;
struct server;

/* All zeroes is empty. Places count a connection's reply bytes since it opened. */
struct holds {
    struct buffer list; /* of struct hold, oldest first */
    bool is_open;       /* From open_place on, replies wait for an offset that is not yet known. */
    uint64_t open_place, open_reign;
};

/* The replies from this reply_mark() on depend on the log as it will be when the server's lock is next let
 * go. The reign is that in which they were made. */
void holds_open(struct connection *connection, size_t mark, uint64_t reign);
/* Under the lock, once those changes are in the log. */
void holds_close(struct connection *connection);
/* Drops the holds that are over, and returns how many of the unsent bytes may leave. Where waiting
 * has failed, it puts an error in place of the held replies, and ends the connection. */
size_t holds_sendable_bytes(struct connection *connection);
void holds_release(struct connection *connection);

/* From any thread, when more of the log is safe. */
void holds_wake_all(struct server *server);
