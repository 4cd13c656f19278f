#include "node/server/metrics/http.h"

#include <assert.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

#include "node/base/buffer.h"
#include "node/base/memory.h"

enum {
    MAX_HEADER_BYTES = 8 * 1024,
    MAX_INPUT_BYTES = 32 * 1024, /* libevent's own limits miss some input, such as a chunk's size line. */
    VISIT_LIMIT_S = 10,          /* In all. libevent's timeout starts again with every byte. */
    REST_AFTER_ACCEPT_US = 2000, /* So that a flood of requests leaves the loop to its clients. */
    REST_AFTER_ERROR_US = 100000,
};

/* One connection. libevent does not tell when it has done with one, so this holds a reference of its own. */
struct visit {
    struct bufferevent *stream; /* NULL while the place is free. */
    struct event *ending;
    uint64_t number;
    size_t input_bytes;
};

struct http {
    struct evhttp *server;
    struct buffer listeners; /* Of struct evconnlistener *. The server owns them. */
    struct event *resumption;
    struct visit visits[HTTP_MAX_CONNECTIONS];
    uint64_t visit_count;
};

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *argument) {
    (void)input;
    struct visit *visit = argument;
    visit->input_bytes += change->n_added;
    if (visit->input_bytes > MAX_INPUT_BYTES)
        event_active(visit->ending, EV_TIMEOUT, 0);
}

static void end_visit(struct visit *visit) {
    if (visit->stream == NULL)
        return;
    event_del(visit->ending);
    evbuffer_remove_cb(bufferevent_get_input(visit->stream), on_input, visit);
    /* The server lets go of a connection that times out, if it has not already. */
    bufferevent_trigger_event(visit->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    bufferevent_decref(visit->stream);
    visit->stream = NULL;
}

static void on_ending(evutil_socket_t unused, short what, void *visit) {
    (void)unused;
    (void)what;
    end_visit(visit);
}

/* bufferevent_free() clears the callbacks. */
static bool is_over(const struct visit *visit) {
    bufferevent_event_cb on_event = NULL;
    if (visit->stream != NULL)
        bufferevent_getcb(visit->stream, NULL, NULL, &on_event, NULL);
    return on_event == NULL;
}

/* The oldest gives way, or a few idle connections could shut out every scrape. */
static struct visit *choose_place(struct http *http) {
    struct visit *oldest = http->visits;
    for (struct visit *visit = http->visits; visit < http->visits + HTTP_MAX_CONNECTIONS; visit++) {
        if (is_over(visit))
            return visit;
        if (visit->number < oldest->number)
            oldest = visit;
    }
    return oldest;
}

static void switch_listeners(struct http *http, int (*set)(struct evconnlistener *listener)) {
    for (size_t i = 0; i < BUFFER_COUNT(&http->listeners, struct evconnlistener *); i++)
        set(BUFFER_ITEMS(&http->listeners, struct evconnlistener *)[i]);
}

static void on_rested(evutil_socket_t unused, short what, void *http) {
    (void)unused;
    (void)what;
    switch_listeners(http, evconnlistener_enable);
}

static struct bufferevent *begin_visit(struct event_base *base, void *argument) {
    struct http *http = argument;
    switch_listeners(http, evconnlistener_disable);
    event_add(http->resumption, &(struct timeval){0, REST_AFTER_ACCEPT_US});

    struct visit *visit = choose_place(http);
    end_visit(visit);
    visit->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    assert(visit->stream != NULL);
    bufferevent_incref(visit->stream);
    visit->number = http->visit_count++;
    visit->input_bytes = 0;
    evbuffer_add_cb(bufferevent_get_input(visit->stream), on_input, visit);
    event_add(visit->ending, &(struct timeval){VISIT_LIMIT_S, 0});
    return visit->stream;
}

struct http *http_create(struct event_base *base, http_handler *handle, void *context) {
    struct http *http = memory_allocate(sizeof *http);
    *http = (struct http){.server = evhttp_new(base), .resumption = evtimer_new(base, on_rested, http)};
    assert(http->server != NULL);
    for (size_t i = 0; i < HTTP_MAX_CONNECTIONS; i++)
        http->visits[i].ending = evtimer_new(base, on_ending, &http->visits[i]);
    evhttp_set_allowed_methods(http->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http->server, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http->server, 0);
    evhttp_set_bevcb(http->server, begin_visit, http);
    evhttp_set_gencb(http->server, handle, context);
    return http;
}

void http_destroy(struct http *http) {
    for (size_t i = 0; i < HTTP_MAX_CONNECTIONS; i++) {
        end_visit(&http->visits[i]);
        event_free(http->visits[i].ending);
    }
    evhttp_free(http->server);
    event_free(http->resumption);
    buffer_release(&http->listeners);
    free(http);
}

static void on_recovered(evutil_socket_t unused, short what, void *listener) {
    (void)unused;
    (void)what;
    evconnlistener_enable(listener);
}

/* Out of descriptors, most likely, and trying again at once would spin. The argument is libevent's own. */
static void on_accept_error(struct evconnlistener *listener, void *argument) {
    (void)argument;
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_recovered, listener,
                    &(struct timeval){0, REST_AFTER_ERROR_US});
}

void http_listen(struct http *http, struct evconnlistener *listener) {
    evhttp_bind_listener(http->server, listener);
    evconnlistener_set_error_cb(listener, on_accept_error);
    *BUFFER_PUSH(&http->listeners, struct evconnlistener *) = listener;
}

void http_reply(struct evhttp_request *request, int status, const char *content_type, struct bytes body) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", content_type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) /* libevent would send it. */
        evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.size);
    evhttp_send_reply(request, status, NULL, NULL);
}
