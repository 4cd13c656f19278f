/* How a handler waits for data, while knowing nothing of clients or threads. */
#pragma once

#include "node/commands/command.h"

/* Reads a timeout in seconds, which may have a fraction; 0 means none. Returns false after replying with
 * Redis's error. */
bool argument_timeout(struct call *call, size_t index, uint64_t *timeout_ms);

/* For a handler that has found nothing under its keys, and has not replied. The
 * call runs again, in order of arrival, when one of those arguments names a value of the type. If its time
 * runs out first, the reply is a null array. Returns false where waiting is not allowed, as inside EXEC: the
 * handler then replies itself. A write that waits for a stream also runs again when it loses that or a group.
 */
bool call_block(struct call *call, size_t first_key, size_t key_count, enum value_type type,
                uint64_t timeout_ms);

/* What call_block() asks of the server. Borrows its keys. */
struct block_request {
    const struct bytes *keys;
    size_t key_count;
    enum value_type type;
    uint64_t timeout_ms;
};
