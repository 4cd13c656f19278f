/* libevent's HTTP server, with the bounds that it lacks: on connections, on their rate, and on the time and
 * the bytes of each. A connection carries one GET or HEAD. All on the base's thread. */
#pragma once

#include "node/base/bytes.h"

enum { HTTP_MAX_CONNECTIONS = 16 };

struct evconnlistener;
struct event_base;
struct evhttp_request;
struct http;

/* Must call http_reply() before it returns. */
typedef void http_handler(struct evhttp_request *request, void *context);

/* The caller owns the result. */
struct http *http_create(struct event_base *base, http_handler *handle, void *context);
void http_destroy(struct http *http);
/* Takes over the listener. */
void http_listen(struct http *http, struct evconnlistener *listener);

void http_reply(struct evhttp_request *request, int status, const char *content_type, struct bytes body);
