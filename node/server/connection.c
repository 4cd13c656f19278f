/* A connection's life: opening, being scheduled, and closing. connection_io.c moves its bytes. */
#include "node/server/connection.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/acl/acl.h"
#include "node/server/address.h"
#include "node/server/blocking.h"
#include "node/server/client_limits.h"
#include "node/server/clock.h"
#include "node/server/connection_memory.h"
#include "node/server/digester.h"
#include "node/server/insight/monitors.h"
#include "node/server/pubsub.h"
#include "node/server/pushes.h"
#include "node/server/replication_host.h"
#include "node/server/server.h"
#include "node/server/stand_in.h"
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

static bool enrol(struct server *server, struct client *client) {
    pthread_mutex_lock(&server->clients_mutex);
    bool has_room = server->client_count < server->limits->max_clients;
    if (has_room) {
        client->id = ++server->last_client_id;
        acl_log_out(client);
        TAILQ_INSERT_TAIL(&server->clients, client, in_server);
        server->client_count++;
    }
    pthread_mutex_unlock(&server->clients_mutex);
    return has_room;
}

static void turn_away(struct loop *loop, int socket, bool is_on_tls_port) {
    struct bytes refusal = BYTES("-ERR max number of clients reached\r\n");
    loop_count(loop, COUNT_REJECTED_CONNECTIONS, 1);
    log_recurring(&loop->server->logger,
                  "turned a connection away: there are %zu clients (hint: raise maxclients)",
                  (size_t)loop->server->limits->max_clients);
    if (!is_on_tls_port)
        send(socket, refusal.data, refusal.size, 0);
    close(socket);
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
    if (!enrol(loop->server, &connection->client)) {
        free(connection);
        turn_away(loop, socket, is_on_tls_port);
        return;
    }
    loop_count(loop, COUNT_CONNECTIONS, 1);
    connection->read_event = event_new(loop->base, socket, EV_READ | EV_PERSIST, on_event, connection);
    connection->write_event = event_new(loop->base, socket, EV_WRITE, on_event, connection);
    connection->timer = evtimer_new(loop->base, on_event, connection);
    event_add(connection->read_event, NULL);
    if (is_on_tls_port)
        connection_schedule(connection); /* Starts the handshake's time limit. */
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

static void withdraw(struct connection *connection) {
    struct client *client = &connection->client;
    struct server *server = client->server;
    blocking_forget(client);
    waiting_end(connection);
    client_drop_state(client);
    tracking_break_redirects(client);
    TAILQ_REMOVE(&server->clients, client, in_server);
    server->client_count--;
}

void connection_close(struct connection *connection) {
    struct client *client = &connection->client;
    struct server *server = client->server;
    connection->fate = CLOSES_NOW;
    if (!server->is_standing_in) {
        server_lock(server, LOCK_EXCLUSIVE);
        withdraw(connection);
        server_unlock(server, LOCK_EXCLUSIVE);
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
