/* Non-blocking TLS for peers and clients alike. A connection that offers the ALPN name lapse-repl/1 is a
 * peer: it must speak TLS 1.3 and show a certificate that is valid for both server and client use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A node's certificate and the authorities that it trusts. Any thread may make streams from it. */
struct tls;
/* One connection, used by one thread at a time. It borrows its socket. */
struct tls_stream;

enum tls_client_auth { TLS_CLIENT_AUTH_NO, TLS_CLIENT_AUTH_YES, TLS_CLIENT_AUTH_OPTIONAL };

struct tls_files {
    const char *cert_file, *key_file, *ca_cert_file;
};

enum tls_status { TLS_DONE, TLS_WANTS_READ, TLS_WANTS_WRITE, TLS_CLOSED, TLS_FAILED };

/* The caller owns the result. On failure returns NULL, and writes the cause and the way out to error. */
struct tls *tls_create(const struct tls_files *files, char *error, size_t error_size);
/* From any thread. Takes over the successor, whose files then serve every new stream. */
void tls_replace(struct tls *tls, struct tls *successor);
/* Streams may outlive it. */
void tls_destroy(struct tls *tls);

/* The caller owns the result. client_auth applies if the other end turns out not to be a peer. */
struct tls_stream *tls_accept(struct tls *tls, int socket, enum tls_client_auth client_auth);
/* As a peer. The other end's certificate must name peer_name, a host name or an address. */
struct tls_stream *tls_dial(struct tls *tls, int socket, const char *peer_name);
/* Leaves the socket open. */
void tls_close(struct tls_stream *stream);

enum tls_status tls_handshake(struct tls_stream *stream);
/* Whether the other end asked to be a peer. It is one once the handshake is done. */
bool tls_is_peer(const struct tls_stream *stream);

/* Both set *moved, which is above 0 just when they return TLS_DONE. A write that must wait is repeated with
 * the same bytes, and perhaps more after them, at any address. */
enum tls_status tls_read(struct tls_stream *stream, void *room, size_t capacity, size_t *moved);
enum tls_status tls_write(struct tls_stream *stream, const void *bytes, size_t size, size_t *moved);
/* Whether a read may give more although the socket shows nothing. */
bool tls_has_buffered_input(const struct tls_stream *stream);

/* After TLS_FAILED: the cause and the way out, for the operator. The stream owns the text. */
const char *tls_failure(const struct tls_stream *stream);
