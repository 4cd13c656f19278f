#include "node/server/connections/listeners.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/unix_socket.h"
#include "node/server/metrics/http.h"
#include "node/server/metrics/pages.h"
#include "node/server/server.h"

enum { REST_AFTER_ERROR_US = 100000, KEEPALIVE_PROBES = 3 };

enum port_use { FOR_PLAIN_CLIENTS, FOR_TLS_CLIENTS, FOR_METRICS };

struct listener {
    struct listeners *all;
    struct evconnlistener *socket;
    struct event *resumption;
    bool is_tls;
};

struct listeners {
    struct server *server;
    struct buffer list;   /* of struct listener * */
    struct http *metrics; /* Has its own listeners. NULL without metrics-port. */
    size_t next_loop;
    bool has_socket_file;
};

struct arrival {
    int socket;
    bool is_tls;
};

static void set_option(int socket, int level, int name, int value) {
    setsockopt(socket, level, name, &value, sizeof value);
}

static void tune(int socket, int keepalive_s) {
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    /* libevent turns it on for the listener, and the socket inherits that. */
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, keepalive_s != 0);
    if (keepalive_s == 0)
        return;
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_s);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, (keepalive_s + KEEPALIVE_PROBES - 1) / KEEPALIVE_PROBES);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
}

static void open_arrivals(struct loop *loop) {
    struct buffer arrivals = mailbox_take(&loop->arrivals);
    for (size_t i = 0; i < BUFFER_COUNT(&arrivals, struct arrival); i++) {
        const struct arrival *arrival = &BUFFER_ITEMS(&arrivals, struct arrival)[i];
        tune(arrival->socket, loop->server->limits->keepalive_s);
        connection_open(loop, arrival->socket, arrival->is_tls);
    }
    buffer_release(&arrivals);
}

/* They stay in the mailbox until the lock is had, where a script that stands in for the loop can find them.
 */
static void adopt(struct loop *loop, void *argument) {
    (void)argument;
    server_lock(loop->server, LOCK_SHARED);
    open_arrivals(loop);
    server_unlock(loop->server, LOCK_SHARED);
}

static void on_accept(struct evconnlistener *source, evutil_socket_t socket, struct sockaddr *address,
                      int size, void *argument) {
    (void)source;
    (void)address;
    (void)size;
    struct listener *listener = argument;
    struct server *server = listener->all->server;
    if (!connection_reserve(server->loops[0], socket, listener->is_tls))
        return;
    struct loop *loop = server->loops[listener->all->next_loop++ % server->loop_count];
    if (mailbox_post(&loop->arrivals, &(struct arrival){socket, listener->is_tls}, sizeof(struct arrival)))
        loop_post(loop, adopt, NULL);
}

void listeners_accept_now(struct listeners *listeners) {
    for (size_t i = 0; i < BUFFER_COUNT(&listeners->list, struct listener *); i++) {
        struct listener *listener = BUFFER_ITEMS(&listeners->list, struct listener *)[i];
        int socket =
            accept4(evconnlistener_get_fd(listener->socket), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0)
            on_accept(listener->socket, socket, NULL, 0, listener);
    }
    for (size_t i = 0; i < listeners->server->loop_count; i++)
        open_arrivals(listeners->server->loops[i]);
}

/* The connection stays in the kernel's queue, so trying again at once would spin. */
static void on_accept_error(struct evconnlistener *source, void *argument) {
    struct listener *listener = argument;
    log_recurring(
        &listener->all->server->logger,
        "cannot accept connections for now: %s (hint: raise the limit of open files, or lower maxclients)",
        strerrordesc_np(errno));
    evconnlistener_disable(source);
    event_add(listener->resumption, &(struct timeval){0, REST_AFTER_ERROR_US});
}

static void on_rested(evutil_socket_t unused, short what, void *argument) {
    (void)unused;
    (void)what;
    evconnlistener_enable(((struct listener *)argument)->socket);
}

static void enlist(struct listeners *listeners, struct evconnlistener *socket, bool is_tls) {
    struct listener *listener = memory_allocate(sizeof *listener);
    *listener = (struct listener){listeners, socket,
                                  evtimer_new(evconnlistener_get_base(socket), on_rested, listener), is_tls};
    evconnlistener_set_cb(socket, on_accept, listener);
    evconnlistener_set_error_cb(socket, on_accept_error);
    *BUFFER_PUSH(&listeners->list, struct listener *) = listener;
}

/* Returns 0 or an errno. */
static int add_listener(struct listeners *listeners, const struct addrinfo *address, enum port_use use) {
    struct server *server = listeners->server;
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
                     (address->ai_family == AF_INET6 ? LEV_OPT_BIND_IPV6ONLY : 0);
    int backlog = (int)MAX(server->settings.tcp_backlog, 1); /* With 0, libevent would not listen. */
    struct evconnlistener *socket = evconnlistener_new_bind(
        server->loops[0]->base, NULL, NULL, flags, backlog, address->ai_addr, (int)address->ai_addrlen);
    if (socket == NULL)
        return errno;
    if (use == FOR_METRICS)
        http_listen(listeners->metrics, socket);
    else
        enlist(listeners, socket, use == FOR_TLS_CLIENTS);
    return 0;
}

static bool listen_on_path(struct listeners *listeners, const char *path) {
    struct server *server = listeners->server;
    int bound = unix_socket_bind(path, (mode_t)server->settings.unixsocketperm);
    listeners->has_socket_file = bound >= 0;
    if (bound < 0 || listen(bound, (int)server->settings.tcp_backlog) != 0) {
        log_line(&server->logger, LOG_WARNING,
                 "cannot listen on %s: %m (hint: give unixsocket a free path of under 108 bytes, in a "
                 "folder that this user can write to)",
                 path);
        if (bound >= 0)
            close(bound);
        return false;
    }
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
    enlist(listeners, evconnlistener_new(server->loops[0]->base, NULL, NULL, flags, 0, bound), false);
    return true;
}

static const char *hint_for(int failure) {
    if (failure == EADDRINUSE)
        return "stop the program that has the port, or choose another port";
    return failure == EACCES ? "choose a port above 1023" : "check the addresses in \"bind\"";
}

static bool listen_on(struct listeners *listeners, const char *bind, int64_t port, enum port_use use) {
    if (port == 0)
        return true;
    struct logger *logger = &listeners->server->logger;
    bool is_optional = bind[0] == '-';
    const char *host = bind + is_optional;
    if (strcmp(host, "*") == 0 || strcmp(host, "::*") == 0)
        host = host[0] == '*' ? "0.0.0.0" : "::";
    char service[24];
    snprintf(service, sizeof service, "%" PRId64, port);
    struct addrinfo *address;
    int failure = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address);
    if (failure != 0) {
        log_line(logger, LOG_WARNING, "cannot listen on %s: %s (hint: %s)", host, gai_strerror(failure),
                 hint_for(0));
        return is_optional;
    }
    failure = add_listener(listeners, address, use);
    freeaddrinfo(address);
    if (failure == 0 || (is_optional && (failure == EADDRNOTAVAIL || failure == EAFNOSUPPORT)))
        return true;
    log_line(logger, LOG_WARNING, "cannot listen on %s port %s: %s (hint: %s)", host, service,
             strerrordesc_np(failure), hint_for(failure));
    return false;
}

static bool listen_on_all(struct listeners *listeners) {
    const struct settings *settings = &listeners->server->settings;
    char *binds = memory_copy_text(bytes_from_text(settings->bind));
    char *rest = NULL;
    bool has_all = true;
    for (const char *bind = strtok_r(binds, " ", &rest); bind != NULL && has_all;
         bind = strtok_r(NULL, " ", &rest))
        has_all = listen_on(listeners, bind, settings->port, FOR_PLAIN_CLIENTS) &&
                  listen_on(listeners, bind, settings->tls_port, FOR_TLS_CLIENTS) &&
                  listen_on(listeners, bind, settings->metrics_port, FOR_METRICS);
    free(binds);
    if (has_all && settings->unixsocket[0] != '\0')
        has_all = listen_on_path(listeners, settings->unixsocket);
    if (has_all && listeners->list.size == 0)
        log_line(&listeners->server->logger, LOG_WARNING, "there is no address to listen on (hint: %s)",
                 hint_for(0));
    return has_all && listeners->list.size > 0;
}

struct listeners *listeners_open(struct server *server) {
    struct listeners *listeners = memory_allocate(sizeof *listeners);
    *listeners = (struct listeners){.server = server};
    if (server->settings.metrics_port != 0)
        listeners->metrics = http_create(server->loops[0]->base, pages_serve, server);
    if (listen_on_all(listeners))
        return listeners;
    listeners_close(listeners);
    return NULL;
}

void listeners_close(struct listeners *listeners) {
    for (size_t i = 0; i < BUFFER_COUNT(&listeners->list, struct listener *); i++) {
        struct listener *listener = BUFFER_ITEMS(&listeners->list, struct listener *)[i];
        evconnlistener_free(listener->socket);
        event_free(listener->resumption);
        free(listener);
    }
    if (listeners->metrics != NULL)
        http_destroy(listeners->metrics);
    if (listeners->has_socket_file)
        unlink(listeners->server->settings.unixsocket);
    buffer_release(&listeners->list);
    free(listeners);
}
