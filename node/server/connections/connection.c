/* A connection's life: opening, being scheduled, and closing. connection_io.c moves its bytes. */
#include "node/server/connections/connection.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/acl/acl.h"
#include "node/server/blocking.h"
#include "node/server/clock.h"
#include "node/server/connections/address.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection_memory.h"
#include "node/server/connections/pushes.h"
#include "node/server/digester.h"
#include "node/server/insight/monitors.h"
#include "node/server/loops/stand_in.h"
#include "node/server/pubsub.h"
#include "node/server/replication_host.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/server/transaction.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "replication/tls.h"

void connection_schedule(struct connection *connection) {
    if (connection->is_scheduled)
        return;
    connection->is_scheduled = true;
    TAILQ_INSERT_TAIL(&connection->loop->agenda, connection, in_agenda);
    connection->loop->agenda_count++;
}

void connection_unschedule(struct connection *connection) {
    if (!connection->is_scheduled)
        return;
    connection->is_scheduled = false;
    TAILQ_REMOVE(&connection->loop->agenda, connection, in_agenda);
    connection->loop->agenda_count--;
}

void connection_schedule_in(struct connection *connection, uint64_t delay_ms) {
    const uint64_t longest_ms = UINT64_C(3600) * 1000;
    delay_ms = delay_ms < longest_ms ? delay_ms : longest_ms;
    event_add(connection->timer,
              &(struct timeval){(time_t)(delay_ms / 1000), (long)(delay_ms % 1000) * 1000});
}

static void on_event(evutil_socket_t socket, short what, void *argument) {
    (void)socket;
    struct connection *connection = argument;
    if (what & EV_WRITE)
        connection->is_write_blocked = false;
    /* TLS may have had to write before it could read on. */
    if ((what & EV_READ) || connection->tls != NULL)
        connection->is_readable = true;
    if (what & EV_TIMEOUT)
        connection->is_parked = false;
    connection_schedule(connection);
}

static void enrol(struct server *server, struct connection *connection) {
    struct client *client = &connection->client;
    pthread_mutex_lock(&server->clients_mutex);
    connection->is_spare = server->client_count >= server->limits->max_clients;
    server->client_count += !connection->is_spare;
    client->id = ++server->last_client_id;
    acl_log_out(client);
    TAILQ_INSERT_TAIL(&server->clients, client, in_server);
    pthread_mutex_unlock(&server->clients_mutex);
}

/* Returns the reply. */
static struct bytes note_no_room(struct loop *loop) {
    loop_count(loop, COUNT_REJECTED_CONNECTIONS, 1);
    log_recurring(&loop->server->logger,
                  "turned a connection away: there are %zu clients (hint: raise maxclients)",
                  (size_t)loop->server->limits->max_clients);
    return BYTES("-ERR max number of clients reached\r\n");
}

bool connection_reserve(struct loop *loop, int socket, bool is_on_tls_port) {
    struct client_limits *limits = loop->server->limits;
    if (limits->socket_count < limits->max_clients + SPARE_SOCKETS) {
        limits->socket_count++;
        return true;
    }
    struct bytes refusal = note_no_room(loop);
    if (!is_on_tls_port)
        send(socket, refusal.data, refusal.size, 0);
    close(socket);
    return false;
}

void connection_turn_away(struct connection *connection) {
    reply_raw(&connection->client.reply, note_no_room(connection->loop));
    connection->fate = CLOSES_WHEN_SENT;
}

void connection_open(struct loop *loop, int socket, bool is_on_tls_port) {
    struct connection *connection = memory_allocate(sizeof *connection);
    uint64_t now_ms = steady_ms();
    *connection = (struct connection){
        .client = {.server = loop->server,
                   .connection = connection,
                   .reply = {.protocol = RESP2, .max_bytes = SIZE_MAX},
                   .active_ms = now_ms,
                   .created_ms = now_ms,
                   .socket = socket},
        .loop = loop,
        .is_on_tls_port = is_on_tls_port,
    };
    connection->is_local =
        address_describe_ends(socket, connection->client.address, connection->client.local_address);
    enrol(loop->server, connection);
    loop_count(loop, COUNT_CONNECTIONS, !connection->is_spare);
    connection->read_event = event_new(loop->base, socket, EV_READ | EV_PERSIST, on_event, connection);
    connection->write_event = event_new(loop->base, socket, EV_WRITE, on_event, connection);
    connection->timer = evtimer_new(loop->base, on_event, connection);
    event_add(connection->read_event, NULL);
    if (is_on_tls_port || connection->is_spare)
        connection_schedule(connection); /* Starts the greeting's time limit. */
}

void client_drop_state(struct client *client) {
    transaction_discard(client);
    watches_forget(client->server->watches, client);
    pubsub_forget(client->server->pubsub, client);
    tracking_stop(client);
    digester_forget(client->server->digester, client);
    monitors_forget(client);
}

void client_quit(struct client *client) {
    client->closing = true;
    if (client->connection->fate == STAYS_OPEN)
        client->connection->fate = CLOSES_WHEN_SENT;
}

static void delist(struct connection *connection) {
    struct server *server = connection->client.server;
    waiting_end(connection);
    transaction_discard(&connection->client);
    pthread_mutex_lock(&server->clients_mutex);
    TAILQ_REMOVE(&server->clients, &connection->client, in_server);
    server->client_count -= !connection->is_spare;
    pthread_mutex_unlock(&server->clients_mutex);
}

static void withdraw(struct connection *connection) {
    blocking_forget(&connection->client);
    client_drop_state(&connection->client);
    tracking_break_redirects(&connection->client);
    delist(connection);
}

/* Whether withdraw() has more to do than delist(). */
static bool is_known_elsewhere(const struct client *client) {
    return client->blocked != NULL || client->watcher != NULL || client->subscriber != NULL ||
           client->tracker != NULL || client->has_had_redirects || client->is_monitor ||
           digester_state(client->server->digester, client) != DIGESTER_IDLE;
}

/* Most clients leave under the shared lock, so that their coming and going does not hold up reads. */
static void lock_and_withdraw(struct connection *connection) {
    struct server *server = connection->client.server;
    server_lock(server, LOCK_SHARED);
    bool is_known = is_known_elsewhere(&connection->client);
    if (!is_known)
        delist(connection);
    server_unlock(server, LOCK_SHARED);
    if (!is_known)
        return;
    server_lock(server, LOCK_EXCLUSIVE);
    withdraw(connection);
    server_unlock(server, LOCK_EXCLUSIVE);
}

void connection_close(struct connection *connection) {
    struct client *client = &connection->client;
    struct server *server = client->server;
    connection->fate = CLOSES_NOW;
    if (!server->is_standing_in) {
        lock_and_withdraw(connection);
        pushes_deliver(connection->loop);
    } else if (stand_in_defers_close(connection)) {
        return;
    } else {
        withdraw(connection);
    }

    connection_unschedule(connection);
    holds_release(connection);
    connection_release_buffers(connection);
    event_free(connection->read_event);
    event_free(connection->write_event);
    event_free(connection->timer);
    if (connection->is_peer) {
        replication_host_accept(server, client->socket, connection->tls);
    } else {
        if (connection->tls != NULL)
            tls_close(connection->tls);
        close(client->socket);
    }
    server->limits->socket_count--;
    free(client->name);
    free(client->library);
    free(client->library_version);
    free(connection);
}

bool connection_needs_password(const struct connection *connection) {
    return !connection->client.authenticated && connection->client.server->limits->requires_password;
}

size_t connection_backlog_limit(const struct connection *connection) {
    return connection_needs_password(connection) ? 16 * KILOBYTE : MEGABYTE;
}

bool connection_can_run(const struct connection *connection) {
    return connection->has_requests && connection->fate == STAYS_OPEN && !connection->is_parked &&
           connection_unsent_bytes(connection) < connection_backlog_limit(connection);
}
