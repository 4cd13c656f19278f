/* A client as commands know it. Its own loop changes it, under the server's lock held in either way, so a
 * command that holds the lock exclusively may read any client. connection.h has the socket's side. */
#pragma once

#include <sys/queue.h>

#include "node/commands/command.h"

enum { ADDRESS_TEXT_BYTES = 64 };

/* CLIENT REPLY. Dispatch moves SKIP_NEXT on to SKIP_THIS, and that to ON, as each command ends. */
enum reply_mode { REPLIES_ON, REPLIES_OFF, REPLIES_SKIP_NEXT, REPLIES_SKIP_THIS };

/* What a client's next command is waiting for. */
enum wait_reason {
    WAITS_FOR_NOTHING,
    WAITS_FOR_UNPAUSE,
    WAITS_FOR_LOG, /* To catch up. That needs nothing of the client, so its socket is left unread. */
    WAITS_FOR_REPLICAS,
    WAITS_FOR_POSITION,
    WAITS_FOR_KEY,
    WAIT_REASON_COUNT
};

struct client {
    struct server *server;
    struct connection *connection;
    struct reply reply; /* Only its protocol is for other threads to read. */
    unsigned db;
    const struct user *user; /* Borrowed. Whoever holds the lock exclusively may replace it. */
    bool authenticated;      /* It logged in, or connected while the default user needed no password. */
    bool no_touch, no_evict;
    bool takes_redirects, reads_replicas; /* CLIENT CAPA redirect, and READONLY */
    _Atomic bool closing;                 /* It runs no more commands. */
    bool killed; /* To other clients it is gone, though its loop has yet to close it. */
    enum reply_mode reply_mode;
    enum wait_reason waits_for;
    bool must_retry;  /* The command that just ran has not replied, and is to run again. */
    bool is_answered; /* Its waiting command has been given a reply, perhaps by another thread. */
    bool is_in_exec;
    bool is_monitor;
    bool has_had_redirects;             /* Another client has sent its invalidations here. */
    bool has_written;                   /* Since written_offset was last set. */
    const struct command *last_command; /* Or NULL. */
    uint64_t active_ms;                 /* By steady_ms(). */
    uint64_t written_offset;            /* The end of the log, at some time after a write of its own. */
    uint64_t awaited_snapshot;          /* While SAVE waits. */

    /* Each is NULL while the client has none, and belongs to the module of that name. */
    struct transaction *transaction;
    struct subscriber *subscriber;
    struct watcher *watcher;
    struct blocked *blocked;
    struct tracker *tracker;

    uint64_t id;
    uint64_t created_ms;                    /* By steady_ms(). */
    char *name, *library, *library_version; /* Owned, or NULL. */
    char address[ADDRESS_TEXT_BYTES], local_address[ADDRESS_TEXT_BYTES];
    int socket;
    TAILQ_ENTRY(client) in_server;
};

/* Its address is then the socket's absolute path. */
static inline bool client_is_on_unix_socket(const struct client *client) {
    return client->address[0] == '/';
}

/* A script's commands answer the script. */
static inline bool call_is_from_script(const struct call *call) {
    return call->reply != &call->client->reply;
}

/* A message for any number of clients, encoded once. Counts its references. */
struct push;

/* News of a change must not outrun the change, which a failover could still undo. */
enum push_timing { PUSH_AT_ONCE, PUSH_ONCE_CONFIRMED };

/* An array of bulk strings. The caller holds one reference. */
struct push *push_create(const struct bytes *parts, size_t count, enum push_timing timing);
/* Takes over two whole messages. A RESP3 client gets the first, a RESP2 subscriber the second, which may be
 * empty, and any other client nothing. */
struct push *push_create_notice(struct buffer resp3, struct buffer resp2);
/* Takes over a whole message, which is the same for every client. */
struct push *push_create_plain(struct buffer message);
void push_release(struct push *push);

/* From any thread, under the lock held in either way. Pushes arrive in the order that the lock gave them:
 * after the replies to the commands that have started, and before the replies to later ones. */
void client_push(struct client *client, struct push *push);

/* For the client's own commands: sends the replies so far, this one included, then closes. */
void client_quit(struct client *client);
/* For any other client, under the exclusive lock: closes, and drops its unsent replies. */
void client_kill(struct client *client);
/* Whichever of the two suits, as the client is or is not the one whose command this is. */
void client_dismiss(struct client *client, const struct client *caller);

/* Drops its transaction, watches, subscriptions, tracking and digest, without a reply. Needs the lock
 * exclusively. */
void client_drop_state(struct client *client);

struct client_buffers {
    size_t input_bytes, output_bytes; /* Waiting, as of the end of its last turn. */
    size_t memory_bytes;
    /* By steady_ms(), when a request or reply that is under way last moved. 0 if there is none, and
     * UINT64_MAX if it is the node that holds a reply back. */
    uint64_t stalled_ms;
};

/* From any thread, under the lock held in either way. */
struct client_buffers client_buffers(const struct client *client);
