#include "replication/dialer.h"

#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/frame.h"
#include "replication/machine.h"
#include "replication/resolver.h"

#define NOT_A_NODE_HINT "(hint: check that it is a running lapse node with certificates)"

struct dialer {
    struct event_base *home;
    struct tls *tls;
    char *peer_name;
    struct timeval timeout;
    dialer_done_fn *on_done;
    void *owner;

    struct resolution resolution;
    size_t next_address;
    int socket; /* To the resolver, and then to each address. */
    struct tls_stream *stream;
    struct event *event;

    char problem[REASON_BYTES];
    bool has_reached_host; /* What went wrong then says more than another address's refusal. */
};

static void try_next_address(struct dialer *dialer);

static void await(struct dialer *dialer, short what, event_callback_fn then, const struct timeval *timeout) {
    event_del(dialer->event);
    event_assign(dialer->event, dialer->home, dialer->socket, what, then, dialer);
    event_add(dialer->event, timeout);
}

static void hang_up(struct dialer *dialer) {
    event_del(dialer->event);
    tls_close(dialer->stream);
    dialer->stream = NULL;
    if (dialer->socket >= 0)
        close(dialer->socket);
    dialer->socket = -1;
}

static void fail_handshake(struct dialer *dialer, const char *problem) {
    snprintf(dialer->problem, sizeof dialer->problem, "%s", problem);
    dialer->has_reached_host = true;
    try_next_address(dialer);
}

static void on_handshake_ready(evutil_socket_t socket, short what, void *context) {
    struct dialer *dialer = context;
    if (!(what & (EV_READ | EV_WRITE))) {
        fail_handshake(dialer, "it does not answer the TLS handshake " NOT_A_NODE_HINT);
        return;
    }
    enum tls_status status = tls_handshake(dialer->stream);
    if (status == TLS_DONE) {
        struct dial_result result = {.socket = socket, .stream = dialer->stream};
        dialer->socket = -1;
        dialer->stream = NULL;
        dialer->on_done(dialer->owner, result);
    } else if (status == TLS_CLOSED) {
        fail_handshake(dialer, "it closed the connection during the TLS handshake " NOT_A_NODE_HINT);
    } else if (status == TLS_FAILED) {
        fail_handshake(dialer, tls_failure(dialer->stream));
    } else {
        await(dialer, status == TLS_WANTS_READ ? EV_READ : EV_WRITE, on_handshake_ready, &dialer->timeout);
    }
}

static void note_connect_error(struct dialer *dialer, int error) {
    if (!dialer->has_reached_host)
        snprintf(dialer->problem, sizeof dialer->problem,
                 "could not connect: %s (hint: check that it runs and binds that address)", strerror(error));
}

static void on_connected(evutil_socket_t socket, short what, void *context) {
    struct dialer *dialer = context;
    int error = ETIMEDOUT;
    if (what & EV_WRITE)
        getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error != 0) {
        note_connect_error(dialer, error);
        try_next_address(dialer);
        return;
    }
    dialer->stream = tls_dial(dialer->tls, socket, dialer->peer_name);
    on_handshake_ready(socket, what, dialer);
}

static void try_next_address(struct dialer *dialer) {
    while (dialer->next_address < dialer->resolution.address_count) {
        hang_up(dialer);
        const struct resolved_address *address = &dialer->resolution.addresses[dialer->next_address++];
        dialer->socket = socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (dialer->socket >= 0 &&
            (connect(dialer->socket, (const struct sockaddr *)&address->storage, address->size) == 0 ||
             errno == EINPROGRESS)) {
            await(dialer, EV_WRITE, on_connected, &dialer->timeout);
            return;
        }
        note_connect_error(dialer, errno);
    }
    dialer->on_done(dialer->owner, (struct dial_result){.problem = dialer->problem});
}

static void on_resolved(evutil_socket_t socket, short what, void *context) {
    struct dialer *dialer = context;
    if (what & EV_READ)
        resolver_read(socket, &dialer->resolution);
    if (dialer->resolution.address_count == 0)
        snprintf(dialer->problem, sizeof dialer->problem,
                 "could not resolve its name: %s (hint: check the name, or give an address)",
                 dialer->resolution.problem);
    try_next_address(dialer);
}

struct dialer *dialer_start(struct event_base *home, const struct dial_target *target,
                            dialer_done_fn *on_done, void *owner) {
    struct dialer *dialer = allocated(malloc(sizeof *dialer));
    *dialer = (struct dialer){
        .home = home,
        .tls = target->tls,
        .peer_name = allocated(strdup(target->peer_name)),
        .timeout = timeval_of_ms(target->timeout_ms),
        .on_done = on_done,
        .owner = owner,
        .event = allocated(evtimer_new(home, on_resolved, dialer)),
    };
    dialer->socket = resolver_start(target->host, target->port);
    if (dialer->socket >= 0) {
        await(dialer, EV_READ, on_resolved, NULL); /* The system's resolver has its own timeouts. */
    } else {
        snprintf(dialer->resolution.problem, sizeof dialer->resolution.problem, "%s", strerror(errno));
        evtimer_add(dialer->event, &(struct timeval){0});
    }
    return dialer;
}

void dialer_destroy(struct dialer *dialer) {
    hang_up(dialer);
    event_free(dialer->event);
    free(dialer->peer_name);
    free(dialer);
}
