/* As much of libevent as replication uses. */
#include <event2/event.h>
#include <stdlib.h>

#include "replication/allocate.h"
#include "tests/sim/network.h"

struct event {
    struct timer timer;
    int socket;
    short what;
    uint64_t period_us;
    event_callback_fn callback;
    void *context;
};

static void on_ring(void *context) {
    struct event *event = context;
    bool is_input = event->what & EV_READ;
    if (!is_input && (event->what & EV_PERSIST))
        timer_set(&event->timer, event->period_us);
    event->callback(event->socket, is_input ? EV_READ : EV_TIMEOUT, event->context);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

struct event *event_new(struct event_base *base, evutil_socket_t socket, short what,
                        event_callback_fn callback, void *context) {
    (void)base;
    struct event *event = allocated(malloc(sizeof *event));
    *event = (struct event){.timer = {.node = world.running, .ring = on_ring, .context = event},
                            .socket = socket,
                            .what = what,
                            .callback = callback,
                            .context = context};
    return event;
}

int event_add(struct event *event, const struct timeval *delay) {
    if (event->what & EV_READ) {
        network_watch(event->socket, &event->timer);
    } else {
        event->period_us = (uint64_t)(delay->tv_sec * SECOND + delay->tv_usec);
        timer_set(&event->timer, event->period_us + random_between(1, 100));
    }
    return 0;
}

int event_del(struct event *event) {
    if (event->what & EV_READ)
        network_watch(event->socket, NULL);
    timer_cancel(&event->timer);
    return 0;
}

int event_pending(const struct event *event, short what, struct timeval *due) {
    (void)due;
    return event->timer.is_set ? what & EV_TIMEOUT : 0;
}

void event_free(struct event *event) {
    event_del(event);
    free(event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
