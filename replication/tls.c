#include "replication/tls.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/tls_explain.h"
#include "replication/tls_sharing.h"

/* As ALPN lists it: the length, then the name. */
static const unsigned char peer_protocol[] = "\x0c"
                                             "lapse-repl/1";

enum {
    PEER_PROTOCOL_BYTES = sizeof peer_protocol - 1,
    WRITE_BATCH_BYTES = 260 * 1024,
    PEER_BUFFER_BYTES = WRITE_BATCH_BYTES + 1024, /* A batch, once it is encrypted. */
    FAILURE_BYTES = 512,
};

struct tls {
    pthread_mutex_t mutex; /* Keeps the context from being replaced before a new stream has its reference. */
    SSL_CTX *context;
};

struct tls_stream {
    SSL *ssl;
    char *peer_name; /* Only if we dialled. */
    bool is_peer;
    enum { SHAKING_HANDS, OPEN, BROKEN } state; /* OpenSSL allows no more I/O once it is broken. */
    size_t batch_bytes;                         /* Of the write that is waiting for the socket. */
    bool is_batch_encrypted;
    char *failure;
};

static void set_failure(struct tls_stream *stream, const char *text) {
    if (stream->failure == NULL)
        stream->failure = allocated(strdup(text));
}

/* OpenSSL checks only the use at hand, which an application's client certificate would pass. */
static int verify_both_uses(int is_valid, X509_STORE_CTX *chain) {
    if (!is_valid)
        return 0;
    X509 *certificate = X509_STORE_CTX_get_current_cert(chain);
    int is_authority = X509_STORE_CTX_get_error_depth(chain) > 0;
    if (X509_check_purpose(certificate, X509_PURPOSE_SSL_SERVER, is_authority) > 0 &&
        X509_check_purpose(certificate, X509_PURPOSE_SSL_CLIENT, is_authority) > 0)
        return 1;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_INVALID_PURPOSE);
    return 0;
}

static void treat_as_peer(struct tls_stream *stream) {
    stream->is_peer = true;
    SSL_set_verify(stream->ssl, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, verify_both_uses);
}

static int on_protocols_offered(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                                const unsigned char *offered, unsigned offered_size, void *unused) {
    (void)unused;
    unsigned char *match = NULL;
    if (SSL_select_next_proto(&match, chosen_size, offered, offered_size, peer_protocol,
                              PEER_PROTOCOL_BYTES) != OPENSSL_NPN_NEGOTIATED)
        return SSL_TLSEXT_ERR_NOACK;
    struct tls_stream *stream = SSL_get_app_data(ssl);
    treat_as_peer(stream);
    if (SSL_version(ssl) < TLS1_3_VERSION) {
        set_failure(stream, "the other end's TLS is too old (hint: nodes need TLS 1.3)");
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    }
    *chosen = match;
    return SSL_TLSEXT_ERR_OK;
}

/* Without this OpenSSL would prompt on the terminal. */
// NOLINTNEXTLINE(readability-non-const-parameter): OpenSSL fixes the signature.
static int refuse_passphrase(char *room, int capacity, int is_writing, void *was_asked) {
    (void)room, (void)capacity, (void)is_writing;
    if (was_asked != NULL)
        *(bool *)was_asked = true;
    return -1;
}

static bool load_files(SSL_CTX *context, const struct tls_files *files, char *error, size_t error_size) {
    bool is_encrypted = false;
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
    SSL_CTX_set_default_passwd_cb_userdata(context, &is_encrypted);
    bool has_key = SSL_CTX_use_PrivateKey_file(context, files->key_file, SSL_FILETYPE_PEM) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);

    const char *hint = "(hint: `lapse certs DIR` writes a set of files)";
    if (is_encrypted)
        snprintf(error, error_size, "tls-key-file \"%s\" is encrypted (hint: decrypt it with `openssl pkey`)",
                 files->key_file);
    else if (!has_key)
        snprintf(error, error_size, "could not load tls-key-file \"%s\": %s %s", files->key_file,
                 tls_explain_file(), hint);
    else if (SSL_CTX_use_certificate_chain_file(context, files->cert_file) != 1)
        snprintf(error, error_size, "could not load tls-cert-file \"%s\": %s %s", files->cert_file,
                 tls_explain_file(), hint);
    else if (SSL_CTX_check_private_key(context) != 1)
        snprintf(error, error_size, "tls-key-file \"%s\" is not the key of tls-cert-file \"%s\" %s",
                 files->key_file, files->cert_file, hint);
    else if (SSL_CTX_load_verify_file(context, files->ca_cert_file) != 1)
        snprintf(error, error_size, "could not load tls-ca-cert-file \"%s\": %s %s", files->ca_cert_file,
                 tls_explain_file(), hint);
    else
        return true;
    return false;
}

struct tls *tls_create(const struct tls_files *files, char *error, size_t error_size) {
    SSL_CTX *context = allocated(SSL_CTX_new(TLS_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_ciphersuites(context,
                             "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION |
                                     SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_TICKET);
    /* No resumption: a client could resume its session as a peer, and skip the check of its certificate. */
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_alpn_select_cb(context, on_protocols_offered, NULL);

    bool is_loaded = load_files(context, files, error, error_size);
    if (is_loaded)
        tls_prepare_to_share(context);
    ERR_clear_error();
    if (!is_loaded) {
        SSL_CTX_free(context);
        return NULL;
    }
    struct tls *tls = allocate_zeroed(sizeof *tls);
    pthread_mutex_init(&tls->mutex, NULL);
    tls->context = context;
    return tls;
}

void tls_replace(struct tls *tls, struct tls *successor) {
    pthread_mutex_lock(&tls->mutex);
    SSL_CTX *old = tls->context;
    tls->context = successor->context;
    pthread_mutex_unlock(&tls->mutex);
    successor->context = old;
    tls_destroy(successor);
}

void tls_destroy(struct tls *tls) {
    if (tls == NULL)
        return;
    SSL_CTX_free(tls->context);
    free(tls);
}

static struct tls_stream *create_stream(struct tls *tls, int socket) {
    struct tls_stream *stream = allocate_zeroed(sizeof *stream);
    pthread_mutex_lock(&tls->mutex);
    stream->ssl = allocated(SSL_new(tls->context));
    pthread_mutex_unlock(&tls->mutex);
    BIO *transport = allocated(BIO_new_socket(socket, BIO_NOCLOSE));
    SSL_set_bio(stream->ssl, transport, transport);
    SSL_set_app_data(stream->ssl, stream);
    return stream;
}

struct tls_stream *tls_accept(struct tls *tls, int socket, enum tls_client_auth client_auth) {
    static const int verify_modes[] = {
        [TLS_CLIENT_AUTH_NO] = SSL_VERIFY_NONE,
        [TLS_CLIENT_AUTH_YES] = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
        [TLS_CLIENT_AUTH_OPTIONAL] = SSL_VERIFY_PEER,
    };
    struct tls_stream *stream = create_stream(tls, socket);
    SSL_set_verify(stream->ssl, verify_modes[client_auth], NULL);
    SSL_set_accept_state(stream->ssl);
    return stream;
}

struct tls_stream *tls_dial(struct tls *tls, int socket, const char *peer_name) {
    struct tls_stream *stream = create_stream(tls, socket);
    stream->peer_name = allocated(strdup(peer_name));
    treat_as_peer(stream);
    SSL_set_min_proto_version(stream->ssl, TLS1_3_VERSION);
    SSL_set_connect_state(stream->ssl);
    /* An empty name would switch the check off. */
    if (peer_name[0] == '\0' || SSL_set1_host(stream->ssl, peer_name) != 1 ||
        SSL_set_alpn_protos(stream->ssl, peer_protocol, PEER_PROTOCOL_BYTES) != 0)
        set_failure(stream, "no certificate can be checked against that name (hint: set tls-peer-name)");
    return stream;
}

void tls_close(struct tls_stream *stream) {
    if (stream == NULL)
        return;
    if (stream->state == OPEN)
        SSL_shutdown(stream->ssl);
    ERR_clear_error();
    SSL_free(stream->ssl);
    free(stream->peer_name);
    free(stream->failure);
    free(stream);
}

static enum tls_status status_of_ended(const struct tls_stream *stream) {
    return stream->failure != NULL ? TLS_FAILED : TLS_CLOSED;
}

/* The error queue is cleared after each failure and handshake, which spares clearing it before each call. */
static enum tls_status status_of_failed_call(struct tls_stream *stream, int result) {
    int error = SSL_get_error(stream->ssl, result);
    if (error == SSL_ERROR_WANT_READ)
        return TLS_WANTS_READ;
    if (error == SSL_ERROR_WANT_WRITE)
        return TLS_WANTS_WRITE;
    /* An end that has only closed its own side still takes our bytes, and waits for our close_notify. */
    if (error != SSL_ERROR_ZERO_RETURN)
        stream->state = BROKEN;
    if (error == SSL_ERROR_SSL) {
        char text[FAILURE_BYTES];
        tls_explain_connection(stream->ssl, stream->peer_name, text, sizeof text);
        set_failure(stream, text);
    }
    ERR_clear_error();
    return status_of_ended(stream);
}

/* Lets one system call carry many TLS records. OpenSSL's own read-ahead would move all that it holds to the
 * front of its buffer for each record. */
static void add_buffers(struct tls_stream *stream) {
    BIO *buffers = allocated(BIO_new(BIO_f_buffer()));
    if (stream->is_peer)
        BIO_set_buffer_size(buffers, PEER_BUFFER_BYTES);
    else
        SSL_set_mode(stream->ssl, SSL_MODE_RELEASE_BUFFERS);
    BIO_push(buffers, allocated(BIO_new_socket(SSL_get_fd(stream->ssl), BIO_NOCLOSE)));
    /* Freeing a chain stops at a link that is still referred to, so both directions can share one. */
    SSL_set_bio(stream->ssl, buffers, buffers);
}

enum tls_status tls_handshake(struct tls_stream *stream) {
    if (stream->failure != NULL || stream->state == BROKEN)
        return status_of_ended(stream);
    if (stream->state == OPEN)
        return TLS_DONE;
    int result = SSL_do_handshake(stream->ssl);
    if (result != 1)
        return status_of_failed_call(stream, result);
    ERR_clear_error();

    const unsigned char *protocol = NULL;
    unsigned protocol_size = 0;
    SSL_get0_alpn_selected(stream->ssl, &protocol, &protocol_size);
    if (stream->is_peer &&
        (protocol_size != peer_protocol[0] || memcmp(protocol, peer_protocol + 1, protocol_size) != 0)) {
        set_failure(stream,
                    "the other end speaks TLS but is not a lapse node (hint: check the host and port)");
        return TLS_FAILED;
    }
    add_buffers(stream);
    stream->state = OPEN;
    return TLS_DONE;
}

bool tls_is_peer(const struct tls_stream *stream) {
    return stream->is_peer;
}

enum tls_status tls_read(struct tls_stream *stream, void *room, size_t capacity, size_t *moved) {
    assert(capacity > 0);
    *moved = 0;
    if (stream->state == BROKEN)
        return status_of_ended(stream);
    return SSL_read_ex(stream->ssl, room, capacity, moved) == 1 ? TLS_DONE : status_of_failed_call(stream, 0);
}

enum tls_status tls_write(struct tls_stream *stream, const void *bytes, size_t size, size_t *moved) {
    assert(size > 0 && size >= stream->batch_bytes);
    *moved = 0;
    if (stream->state == BROKEN)
        return status_of_ended(stream);
    /* OpenSSL wants a write repeated at the same length, whatever has been added since. */
    if (stream->batch_bytes == 0)
        stream->batch_bytes = MIN(size, WRITE_BATCH_BYTES);
    if (!stream->is_batch_encrypted &&
        SSL_write_ex(stream->ssl, bytes, stream->batch_bytes, &(size_t){0}) != 1)
        return status_of_failed_call(stream, 0);
    stream->is_batch_encrypted = true;
    BIO *output = SSL_get_wbio(stream->ssl);
    if (BIO_flush(output) <= 0)
        return BIO_should_retry(output) ? TLS_WANTS_WRITE : TLS_CLOSED;
    *moved = stream->batch_bytes;
    stream->batch_bytes = 0;
    stream->is_batch_encrypted = false;
    return TLS_DONE;
}

bool tls_has_buffered_input(const struct tls_stream *stream) {
    return SSL_pending(stream->ssl) > 0 || BIO_pending(SSL_get_rbio(stream->ssl)) > 0;
}

const char *tls_failure(const struct tls_stream *stream) {
    assert(stream->failure != NULL);
    return stream->failure;
}
