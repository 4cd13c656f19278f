/* A client's socket and buffers. Only its loop touches it. */
#pragma once

#include "node/resp/request.h"
#include "node/server/client.h"
#include "node/server/connections/holds.h"
#include "node/server/loops/loop.h"

struct event;
struct tls_stream;

enum connection_fate { STAYS_OPEN, CLOSES_WHEN_SENT, CLOSES_NOW };

/* Buffers are freed whenever they are empty, so an idle connection costs little. */
struct connection {
    struct client client;
    struct loop *loop;
    enum connection_fate fate;

    bool is_greeted;  /* Known to be a client, and past any TLS handshake. */
    bool is_readable; /* The socket, or the TLS stream, may have more. */
    bool is_write_blocked;
    bool has_input_ended;
    bool has_requests; /* The input may hold a whole request. */
    bool is_parked;    /* Its next request has run, and waits to run again. */
    bool is_scheduled;

    struct buffer input;
    size_t input_done, output_sent; /* At the front of input, and of client.reply.out. */
    size_t input_hint, output_hint; /* How much room the next buffers start with. */
    uint64_t output_dropped;        /* Sent, and no longer in client.reply.out. */
    struct holds holds;
    struct request_progress progress;
    struct tls_stream *tls; /* Or NULL. */

    TAILQ_ENTRY(connection) in_agenda, in_waiting, in_holding;
    struct event *read_event, *write_event;
    struct event *timer; /* Puts it on the agenda. */
    bool is_on_tls_port, is_local;
    bool is_spare;               /* It came beyond maxclients, and is turned away unless it is a peer. */
    bool is_peer;                /* Closing it hands its socket to replication. */
    uint64_t wait_ends_ms;       /* By steady_ms(), like the next. */
    uint64_t over_soft_limit_ms; /* Since when; 0 if it is not. */
    _Atomic size_t shown_input_bytes, shown_output_bytes, counted_bytes;
    _Atomic uint64_t shown_stalled_ms;
    _Atomic bool is_shown_as_stranger; /* It has yet to finish its handshake, or to give a password. */
};

/* Call on accepting, so that a flood cannot take the descriptors that the log and the links need. Returns
 * false if it has turned the socket away and closed it. */
bool connection_reserve(struct loop *loop, int socket, bool is_on_tls_port);
/* Takes over a reserved socket. Needs the server's lock in either way. */
void connection_open(struct loop *loop, int socket, bool is_on_tls_port);
/* Frees it. Without the server's lock, and not while it is in a turn. */
void connection_close(struct connection *connection);

/* Tells a spare connection that there is no room for it, and then closes it. */
void connection_turn_away(struct connection *connection);

void connection_schedule(struct connection *connection);
void connection_unschedule(struct connection *connection);
/* Schedules it after about this long, perhaps a little early. Replaces any earlier such call. */
void connection_schedule_in(struct connection *connection, uint64_t delay_ms);

/* The start of its part in a turn: reads, if it has use for more input. */
void connection_receive(struct connection *connection);
/* For a reply with loans. What the socket takes at once goes straight from the store; the rest is copied. */
void connection_send_loans(struct connection *connection);
/* The end: sends what the socket takes, then closes it, or schedules it if it has more to do. */
void connection_settle(struct connection *connection);

static inline struct bytes connection_input(const struct connection *connection) {
    return (struct bytes){connection->input.data + connection->input_done,
                          connection->input.size - connection->input_done};
}

static inline size_t connection_unsent_bytes(const struct connection *connection) {
    return connection->client.reply.out.size - connection->output_sent;
}

/* With this much unsent, it runs no more commands until the client has read some. */
size_t connection_backlog_limit(const struct connection *connection);
/* Whether its next request could run now. */
bool connection_can_run(const struct connection *connection);
bool connection_needs_password(const struct connection *connection);
