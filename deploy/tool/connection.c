#include "deploy/tool/connection.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/escape.h"
#include "node/base/memory.h"

#define MAX_REPLY_BYTES (64 * MEGABYTE)

void connection_close(struct connection *connection) {
    if (connection->is_open) {
        SSL_free(connection->tls);
        ERR_clear_error(); /* Or this thread's next TLS call would take what is left for its own. */
        close(connection->socket);
        redisReaderFree(connection->reader);
        freeReplyObject(connection->reply);
    }
    buffer_release(&connection->output);
    connection->is_open = false;
}

bool connection_fail(struct connection *connection, const char *format, ...) {
    struct buffer raw = {0}, shown = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&raw, format, arguments);
    va_end(arguments);
    escape_terminal(&shown, buffer_bytes(&raw));
    snprintf(connection->failure, sizeof connection->failure, "%s", shown.data);
    buffer_release(&raw);
    buffer_release(&shown);
    connection_close(connection);
    return false;
}

static bool time_out(struct connection *connection) {
    return connection->is_open && connection_fail(connection, "no answer in %d ms", connection->timeout_ms);
}

static int64_t deadline_after(int wait_ms) {
    return monotonic_us() + wait_ms * US_PER_MS;
}

static bool wait_for(const struct connection *connection, short events, int64_t deadline_us) {
    int64_t left_us = deadline_us - monotonic_us();
    struct pollfd wanted = {.fd = connection->socket, .events = events};
    return left_us > 0 && poll(&wanted, 1, (int)(left_us / US_PER_MS) + 1) != 0;
}

/* After a read, write or handshake that got nowhere: waits until it is worth another try. */
static bool can_retry(struct connection *connection, ssize_t result, short events, int64_t deadline_us) {
    if (connection->tls == NULL) {
        if (result < 0 && errno == EAGAIN)
            return wait_for(connection, events, deadline_us);
        return connection_fail(connection, "%s", result < 0 ? strerror(errno) : "the connection was closed");
    }
    int error = SSL_get_error(connection->tls, (int)result);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
        return wait_for(connection, error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline_us);
    long verdict = SSL_get_verify_result(connection->tls);
    return connection_fail(connection, "TLS: %s",
                           verdict != X509_V_OK ? X509_verify_cert_error_string(verdict)
                                                : access_tls_failure());
}

static bool dial(struct connection *connection, const struct addrinfo *target) {
    int descriptor = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return connection_fail(connection, "%s", strerror(errno));
    *connection = (struct connection){.is_open = true,
                                      .socket = descriptor,
                                      .timeout_ms = connection->timeout_ms,
                                      .reader = redisReaderCreate()};
    assert(connection->reader != NULL);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int error = connect(descriptor, target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
        if (!wait_for(connection, POLLOUT, deadline_after(connection->timeout_ms)))
            return time_out(connection);
        getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getnameinfo(target->ai_addr, target->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        address_make(&connection->peer, bytes_from_text(host), bytes_from_text(port));
    return error == 0 || connection_fail(connection, "%s", strerror(error));
}

static bool start_tls(struct connection *connection, SSL_CTX *context, const char *name) {
    SSL *tls = connection->tls = SSL_new(context);
    if (tls == NULL || !SSL_set_fd(tls, connection->socket))
        return connection_fail(connection, "TLS: %s", access_tls_failure());
    bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), name);
    if (!is_address && !(SSL_set1_host(tls, name) && SSL_set_tlsext_host_name(tls, name)))
        return connection_fail(connection, "TLS: %s", access_tls_failure());
    int64_t deadline_us = deadline_after(connection->timeout_ms);
    for (int result; (result = SSL_connect(tls)) != 1;)
        if (!can_retry(connection, result, POLLIN, deadline_us))
            return time_out(connection);
    return true;
}

static bool authenticate(struct connection *connection, const struct access *access) {
    if (access->user != NULL)
        connection_queue(connection, "AUTH %s %s", access->user, access->password);
    else
        connection_queue(connection, "AUTH %s", access->password);
    return connection_receive(connection) != NULL;
}

bool connection_open(struct connection *connection, const struct address *address,
                     const struct access *access, int timeout_ms) {
    connection_close(connection);
    connection->timeout_ms = timeout_ms;
    struct addrinfo *targets;
    int error =
        getaddrinfo(address->host, address->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &targets);
    if (error != 0)
        return connection_fail(connection, "%s", error == EAI_SYSTEM ? strerror(errno) : gai_strerror(error));
    for (const struct addrinfo *target = targets; target != NULL && !dial(connection, target);)
        target = target->ai_next;
    freeaddrinfo(targets);
    const char *name = access->tls_name != NULL ? access->tls_name : address->host;
    return connection->is_open && (access->tls == NULL || start_tls(connection, access->tls, name)) &&
           (access->password == NULL || authenticate(connection, access));
}

static void queue_encoded(struct connection *connection, char *command, long long size) {
    assert(size > 0);
    if (connection->is_open)
        buffer_append(&connection->output, (struct bytes){command, (size_t)size});
    redisFreeCommand(command);
}

void connection_queue(struct connection *connection, const char *format, ...) {
    char *command;
    va_list arguments;
    va_start(arguments, format);
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    queue_encoded(connection, command, size);
}

void connection_queue_words(struct connection *connection, size_t count, const char **words) {
    char *command;
    long long size = redisFormatCommandArgv(&command, (int)count, words, NULL);
    queue_encoded(connection, command, size);
}

void connection_queue_bytes(struct connection *connection, size_t count, const struct bytes *words) {
    const char **texts = (const char **)memory_allocate(count * sizeof *texts);
    size_t *sizes = memory_allocate(count * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        texts[i] = words[i].data;
        sizes[i] = words[i].size;
    }
    char *command;
    long long size = redisFormatCommandArgv(&command, (int)count, texts, sizes);
    queue_encoded(connection, command, size);
    free((void *)texts);
    free(sizes);
}

static bool flush(struct connection *connection) {
    struct buffer *output = &connection->output;
    assert(output->size <= INT_MAX);
    int64_t deadline_us = deadline_after(connection->timeout_ms);
    for (size_t sent = 0; sent < output->size;) {
        ssize_t result = connection->tls != NULL
                             ? SSL_write(connection->tls, output->data + sent, (int)(output->size - sent))
                             : write(connection->socket, output->data + sent, output->size - sent);
        if (result > 0)
            sent += (size_t)result;
        else if (!can_retry(connection, result, POLLOUT, deadline_us))
            return time_out(connection);
    }
    output->size = 0;
    return true;
}

static bool read_more(struct connection *connection, int64_t deadline_us) {
    char chunk[16 * KILOBYTE];
    ssize_t result = connection->tls != NULL ? SSL_read(connection->tls, chunk, sizeof chunk)
                                             : read(connection->socket, chunk, sizeof chunk);
    if (result <= 0)
        return can_retry(connection, result, POLLIN, deadline_us);
    if ((connection->unanswered_bytes += (size_t)result) > MAX_REPLY_BYTES)
        return connection_fail(connection, "a reply is longer than %zu MB", MAX_REPLY_BYTES / MEGABYTE);
    redisReaderFeed(connection->reader, chunk, (size_t)result); /* The reader keeps any error. */
    return true;
}

const redisReply *connection_poll(struct connection *connection, int wait_ms) {
    if (!connection->is_open || !flush(connection))
        return NULL;
    freeReplyObject(connection->reply);
    connection->reply = NULL;
    int64_t deadline_us = deadline_after(wait_ms);
    do {
        void *reply;
        if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK) {
            connection_fail(connection, "%s", connection->reader->errstr);
            return NULL;
        }
        if (reply != NULL) {
            connection->unanswered_bytes = 0;
            return connection->reply = reply;
        }
    } while (read_more(connection, deadline_us));
    return NULL;
}

const redisReply *connection_receive(struct connection *connection) {
    const redisReply *reply = connection_poll(connection, connection->timeout_ms);
    if (reply == NULL)
        time_out(connection);
    else if (reply->type == REDIS_REPLY_ERROR)
        connection_fail(connection, "%s", reply->str);
    return connection->is_open ? reply : NULL;
}

const redisReply *connection_expect(struct connection *connection, int type) {
    const redisReply *reply = connection_receive(connection);
    if (reply != NULL && reply->type != type)
        connection_fail(connection, "a reply is of the wrong type");
    return connection->is_open ? reply : NULL;
}

const redisReply *connection_ask_info(struct connection *connection) {
    connection_queue(connection, "INFO");
    return connection_expect(connection, REDIS_REPLY_STRING);
}

struct bytes reply_bytes(const redisReply *reply) {
    return reply->str != NULL ? (struct bytes){reply->str, reply->len} : BYTES("");
}

const redisReply *reply_element(const redisReply *reply, size_t index) {
    static const redisReply nil = {.type = REDIS_REPLY_NIL};
    return index < reply->elements ? reply->element[index] : &nil;
}

const redisReply *reply_value(const redisReply *reply, const char *name) {
    size_t index = 0;
    while (index < reply->elements && !bytes_is_word(reply_bytes(reply->element[index]), name))
        index += 2;
    return reply_element(reply, index + 1);
}
