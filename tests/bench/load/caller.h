/* One blocking connection to loopback, which counts replies without keeping them. Any failure, an error reply
 * included, ends the program. */
#pragma once

#include <openssl/types.h>

#include <stdint.h>

#include "node/base/buffer.h"

struct caller {
    int socket;
    SSL *tls;        /* Or NULL. */
    long values_due; /* The members of aggregates count too. */
    size_t skipped_bytes_due;
    struct buffer unfinished_line;
    uint64_t sent_count, sent_us, nil_count;
};

/* It speaks TLS unless that is NULL. */
void caller_open(struct caller *caller, uint16_t port, SSL_CTX *tls);
void caller_close(struct caller *caller);
void caller_send(struct caller *caller, struct bytes requests, long count);
/* Waits for some bytes, and returns whether all replies have then come. */
bool caller_receive(struct caller *caller);
