/* Clients that wait for a key, as in BLPOP. Whichever thread gives such a key a value runs their saved calls
 * again, oldest first and before any other command, and mails each reply to its client: see waiting.h.
 *
 * All of it needs the server's lock exclusively, unless it says otherwise. */
#pragma once

#include "node/commands/blocking.h"

struct blocking;
struct event_base;
struct server;

/* The caller owns the result. Timeouts ring on the base's thread. */
struct blocking *blocking_create(struct server *server, struct event_base *home);
/* Every client must be forgotten first. */
void blocking_destroy(struct blocking *blocking);

/* The server's side of call_block(). */
bool blocking_begin(struct call *call, const struct block_request *request);
/* Before each change: notes the keys that it may make ready. */
void blocking_observe(struct blocking *blocking, const struct change *change, const struct entry *entry);
/* When a full copy replaces all the data. */
void blocking_observe_copy(struct blocking *blocking);
/* After each command or transaction, and before the exclusive lock is released. So the lock may be shared,
 * since then no key is ready unless writes are held up. */
void blocking_serve(struct blocking *blocking, uint64_t now_ms);

/* The command and arguments of a client that waits for a key, until it no longer does. */
struct call blocking_saved_call(const struct client *client);
/* Ends any wait of the client's, for a key or not, with a reply that changed nothing. */
void blocking_dismiss(struct client *client, struct reply *reply);
/* Answers every client that waits to write with this error, or with a redirect if it takes one. A reader goes
 * on waiting, unless it is due a redirect. */
void blocking_interrupt_all(struct server *server, const char *error);
/* Ends its wait, if it has one, without a reply. */
void blocking_forget(struct client *client);

struct blocking_counts {
    size_t keys, needed_streams; /* The second are those whose loss would end a wait. */
};

/* Needs the lock in either way. */
struct blocking_counts blocking_counts(const struct blocking *blocking);
