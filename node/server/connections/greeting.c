#include "node/server/connections/greeting.h"

#include <errno.h>
#include <event2/event.h>
#include <sys/socket.h>

#include "node/server/clock.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/server.h"
#include "replication/tls.h"

enum {
    TLS_HANDSHAKE_RECORD = 0x16,
    HANDSHAKE_LIMIT_S = 10,
    /* A peer speaks as soon as it has connected, and the spare sockets are few. */
    SPARE_SILENCE_LIMIT_MS = 200,
    SPARE_HANDSHAKE_LIMIT_S = 2,
};

static void refuse(struct connection *connection, const char *reason) {
    const char *address = connection->client.address;
    const char *port =
        strrchr(address, ':'); /* It differs with each try, which would defeat log_recurring. */
    log_recurring(&connection->client.server->logger, "refused a TLS connection from %.*s: %s",
                  port != NULL ? (int)(port - address) : 0, address, reason);
    connection->fate = CLOSES_NOW;
}

static void welcome(struct connection *connection) {
    connection->is_greeted = connection->is_readable = true;
    if (connection->is_spare) {
        connection_turn_away(connection);
        return;
    }
    if (!connection->client.server->limits->is_protected || connection->is_local)
        return;
    reply_error(&connection->client.reply,
                "DENIED lapse is running in protected mode: no password is set, so it serves only clients on "
                "its own machine. To serve others, set requirepass or, on a network that you trust, set "
                "protected-mode to no.");
    loop_count(connection->loop, COUNT_REJECTED_CONNECTIONS, 1);
    connection->fate = CLOSES_WHEN_SENT;
}

static void finish_handshake(struct connection *connection) {
    event_del(connection->timer);
    if (tls_is_peer(connection->tls)) {
        connection->is_peer = true;
        connection->fate = CLOSES_NOW;
    } else if (connection->is_on_tls_port) {
        welcome(connection);
    } else {
        refuse(connection, "only other lapse nodes speak TLS on this port (hint: TLS clients use tls-port)");
    }
}

static void shake_hands(struct connection *connection) {
    enum tls_status status = tls_handshake(connection->tls);
    uint64_t now_ms = steady_ms();
    if (status == TLS_DONE) {
        finish_handshake(connection);
    } else if (status == TLS_FAILED) {
        refuse(connection, tls_failure(connection->tls));
    } else if (status == TLS_CLOSED) {
        connection->fate = CLOSES_NOW;
    } else if (now_ms >= connection->wait_ends_ms) {
        refuse(connection, "its handshake took too long");
    } else {
        connection_schedule_in(connection, connection->wait_ends_ms - now_ms);
        if (status == TLS_WANTS_WRITE)
            event_add(connection->write_event, NULL);
    }
}

static void start_handshake(struct connection *connection) {
    static const enum tls_client_auth client_auth[] = {
        [CERTIFICATES_NO] = TLS_CLIENT_AUTH_NO,
        [CERTIFICATES_YES] = TLS_CLIENT_AUTH_YES,
        [CERTIFICATES_OPTIONAL] = TLS_CLIENT_AUTH_OPTIONAL,
    };
    struct server *server = connection->client.server;
    if (server->tls == NULL) {
        refuse(connection, "this node has no certificates (hint: make some with \"lapse certs\", and set "
                           "tls-cert-file, tls-key-file and tls-ca-cert-file)");
        return;
    }
    /* GCC reads an atomic that is used directly as an index with a plain load. */
    enum client_certificates certificates = server->limits->certificates;
    connection->tls = tls_accept(server->tls, connection->client.socket,
                                 connection->is_on_tls_port ? client_auth[certificates] : TLS_CLIENT_AUTH_NO);
    uint64_t limit_s = connection->is_spare ? SPARE_HANDSHAKE_LIMIT_S : HANDSHAKE_LIMIT_S;
    connection->wait_ends_ms = steady_ms() + limit_s * 1000;
    shake_hands(connection);
}

static void bear_with_silence(struct connection *spare) {
    uint64_t waited_ms = steady_ms() - spare->client.created_ms;
    if (waited_ms < SPARE_SILENCE_LIMIT_MS)
        connection_schedule_in(spare, SPARE_SILENCE_LIMIT_MS - waited_ms);
    else
        welcome(spare);
}

static void peek(struct connection *connection) {
    char first;
    ssize_t result = recv(connection->client.socket, &first, 1, MSG_PEEK);
    if (result == 1 && first == TLS_HANDSHAKE_RECORD && !client_is_on_unix_socket(&connection->client))
        start_handshake(connection);
    else if (result == 1)
        welcome(connection);
    else if (result == 0 || errno != EAGAIN)
        connection->fate = CLOSES_NOW;
    else if (connection->is_spare)
        bear_with_silence(connection);
}

void greet(struct connection *connection) {
    connection->is_readable = false;
    if (connection->tls != NULL)
        shake_hands(connection);
    else if (connection->is_on_tls_port)
        start_handshake(connection);
    else
        peek(connection);
}
