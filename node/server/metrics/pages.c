#include "node/server/metrics/pages.h"

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <openssl/evp.h>
#include <strings.h>

#include "node/server/access.h"
#include "node/server/acl/acl.h"
#include "node/server/connections/address.h"
#include "node/server/connections/client_limits.h"
#include "node/server/metrics/http.h"
#include "node/server/metrics/readiness.h"
#include "node/server/report/exposition.h"
#include "node/server/server.h"

#define BASIC_SCHEME "Basic "

/* libevent has no names for these. */
enum { STATUS_UNAUTHORIZED = 401, STATUS_FORBIDDEN = 403 };

static void reply_line(struct evhttp_request *request, int status, const char *line) {
    struct buffer body = {0};
    buffer_printf(&body, "%s\n", line);
    http_reply(request, status, "text/plain; charset=utf-8", buffer_bytes(&body));
    buffer_release(&body);
}

static bool is_local(struct evhttp_request *request) {
    struct bufferevent *stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    char remote[ADDRESS_TEXT_BYTES], local[ADDRESS_TEXT_BYTES];
    return address_describe_ends(bufferevent_getfd(stream), remote, local);
}

/* Appends the "user:password" of an Authorization header, or nothing if it has none. */
static void decode_credentials(const char *header, struct buffer *out) {
    if (strncasecmp(header, BASIC_SCHEME, strlen(BASIC_SCHEME)) != 0)
        return;
    struct bytes encoded = bytes_from_text(header + strlen(BASIC_SCHEME));
    int size = EVP_DecodeBlock((unsigned char *)buffer_reserve(out, encoded.size),
                               (const unsigned char *)encoded.data, (int)encoded.size);
    /* OpenSSL counts the padding as data. */
    for (size_t end = encoded.size; size > 0 && encoded.data[end - 1] == '='; end--)
        size--;
    out->size += size > 0 ? (size_t)size : 0;
}

/* The page holds what INFO does, so it takes the same right. */
static bool may_read_metrics(struct evhttp_request *request, struct server *server) {
    const struct command *info = command_table_find(server->commands, BYTES("info"));
    const char *header = evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    if (header == NULL)
        return acl_admits(server->acl, BYTES(""), NULL, command_index(info));
    struct buffer decoded = {0};
    decode_credentials(header, &decoded);
    struct bytes both = buffer_bytes(&decoded);
    const char *colon = memchr(both.data, ':', both.size);
    bool is_admitted = false;
    if (colon != NULL) {
        struct bytes name = {both.data, (size_t)(colon - both.data)};
        struct password_digest digest =
            password_digest_of((struct bytes){colon + 1, both.size - name.size - 1});
        is_admitted = acl_admits(server->acl, name, &digest, command_index(info));
    }
    server->acl->denials.totals[DENIED_LOGIN] += !is_admitted;
    buffer_release(&decoded);
    return is_admitted;
}

static void serve_metrics(struct evhttp_request *request, struct server *server) {
    struct buffer page = {0};
    server_lock(server, LOCK_EXCLUSIVE);
    bool is_admitted = may_read_metrics(request, server);
    if (is_admitted)
        exposition_add(&page, server, server_now_ms(server));
    server_unlock(server, LOCK_EXCLUSIVE);
    if (is_admitted) {
        http_reply(request, HTTP_OK, EXPOSITION_CONTENT_TYPE, buffer_bytes(&page));
    } else {
        evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate",
                          BASIC_SCHEME "realm=\"lapse\"");
        reply_line(request, STATUS_UNAUTHORIZED, "give the name and password of a user that may run INFO");
    }
    buffer_release(&page);
}

static void serve_readiness(struct evhttp_request *request, struct server *server,
                            const char *(*find_obstacle)(const struct server *server)) {
    server_lock(server, LOCK_EXCLUSIVE);
    const char *obstacle = find_obstacle(server);
    server_unlock(server, LOCK_EXCLUSIVE);
    reply_line(request, obstacle == NULL ? HTTP_OK : HTTP_SERVUNAVAIL, obstacle == NULL ? "ready" : obstacle);
}

static bool asks_for(struct evhttp_request *request, const char *path) {
    const char *asked = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    return asked != NULL && strcmp(asked, path) == 0;
}

void pages_serve(struct evhttp_request *request, void *context) {
    struct server *server = context;
    if (server->limits->is_protected && !is_local(request))
        reply_line(request, STATUS_FORBIDDEN,
                   "lapse is running in protected mode: set requirepass or, on a network that you trust, set "
                   "protected-mode to no");
    else if (asks_for(request, "/metrics"))
        serve_metrics(request, server);
    else if (asks_for(request, "/ready"))
        serve_readiness(request, server, readiness_for_reads);
    else if (asks_for(request, "/ready/writes"))
        serve_readiness(request, server, readiness_for_writes);
    else
        reply_line(request, HTTP_NOTFOUND, "the pages are /metrics, /ready and /ready/writes");
}
