/* One attempt to reach a peer: resolves its name, then tries each address until a TLS handshake succeeds. */
#pragma once

#include <stdint.h>

#include "replication/tls.h"

struct event_base;
struct dialer;

struct dial_target {
    struct tls *tls;
    const char *host;
    uint16_t port;
    const char *peer_name;
    unsigned timeout_ms; /* For each step with each address. */
};

struct dial_result {
    const char *problem; /* The dialer's. If NULL, the callback takes over the socket and the stream. */
    int socket;
    struct tls_stream *stream;
};

/* Called once, from the loop. It may destroy the dialer. */
typedef void dialer_done_fn(void *owner, struct dial_result result);

/* Copies the target. The caller owns the result. */
struct dialer *dialer_start(struct event_base *home, const struct dial_target *target,
                            dialer_done_fn *on_done, void *owner);
/* At any stage. */
void dialer_destroy(struct dialer *dialer);
