#include "node/server/loops/stand_in.h"

#include <poll.h>
#include <sys/socket.h>

#include "node/server/access.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/listeners.h"
#include "node/server/loops/turn.h"
#include "node/server/scripts.h"
#include "node/server/server.h"

static void wait_for_lock(struct loop *loop, void *argument) {
    (void)argument;
    server_lock(loop->server, LOCK_EXCLUSIVE);
    server_unlock(loop->server, LOCK_EXCLUSIVE);
}

void stand_in_halt_others(struct loop *own) {
    struct server *server = own->server;
    for (size_t i = 0; i < server->loop_count; i++)
        if (server->loops[i] != own)
            loop_post(server->loops[i], wait_for_lock, NULL);
}

/* In order, since scripts that only read can run on several loops at once. */
static void take_batons(struct loop *own) {
    pthread_mutex_unlock(&own->baton);
    for (size_t i = 0; i < own->server->loop_count; i++)
        pthread_mutex_lock(&own->server->loops[i]->baton);
}

static void return_batons(struct loop *own) {
    for (size_t i = 0; i < own->server->loop_count; i++)
        if (own->server->loops[i] != own)
            pthread_mutex_unlock(&own->server->loops[i]->baton);
}

static bool is_free(const struct connection *connection) {
    enum wait_reason reason = connection->client.waits_for;
    return connection->fate != CLOSES_NOW && reason == WAITS_FOR_NOTHING && !connection->holds.is_open &&
           !turn_is_running(connection->loop->turn, connection);
}

static void list_free_connections(struct server *server, struct buffer *connections, struct buffer *sockets) {
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server) {
        struct connection *connection = client->connection;
        if (!is_free(connection))
            continue;
        *BUFFER_PUSH(connections, struct connection *) = connection;
        *BUFFER_PUSH(sockets, struct pollfd) = (struct pollfd){
            .fd = client->socket, .events = connection->is_write_blocked ? POLLIN | POLLOUT : POLLIN};
    }
}

static void serve_connection(struct connection *connection, short events) {
    connection->is_readable |= events != 0;
    connection->is_write_blocked &= !(events & POLLOUT);
    if (!connection->is_readable && !connection->has_requests && connection_unsent_bytes(connection) == 0)
        return;
    connection_schedule(connection); /* Its loop finishes whatever this leaves. */
    turn_run_standing_in(connection);
}

static void serve_connections(struct server *server) {
    struct buffer connections = {0};
    struct buffer sockets = {0};
    list_free_connections(server, &connections, &sockets);
    size_t count = BUFFER_COUNT(&sockets, struct pollfd);
    poll(BUFFER_ITEMS(&sockets, struct pollfd), count, 0);
    for (size_t i = 0; i < count; i++)
        serve_connection(BUFFER_ITEMS(&connections, struct connection *)[i],
                         BUFFER_ITEMS(&sockets, struct pollfd)[i].revents);
    buffer_release(&connections);
    buffer_release(&sockets);
}

void stand_in_serve(struct loop *own) {
    struct server *server = own->server;
    take_batons(own);
    server->is_standing_in = true;
    for (size_t i = 0; i < server->loop_count; i++)
        turn_give_back(server->loops[i]->turn);
    listeners_accept_now(server->listeners);
    serve_connections(server);
    server->is_standing_in = false;
    return_batons(own);
}

/* Pushes may be waiting for one that is older than the script, and a peer belongs to the home loop. */
bool stand_in_defers_close(struct connection *connection) {
    if (!connection->is_peer && !turn_has(connection->loop->turn, connection) &&
        connection->client.created_ms > scripts_find_overdue(connection->client.server)->started_ms)
        return false;
    if (!connection->is_peer)
        shutdown(connection->client.socket, SHUT_RDWR);
    return true;
}
