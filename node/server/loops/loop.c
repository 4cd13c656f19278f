#include "node/server/loops/loop.h"

#include <assert.h>
#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/scripting/catalog.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/pushes.h"
#include "node/server/loops/turn.h"
#include "node/server/server.h"

struct errand {
    loop_errand *run;
    void *argument;
};

static void on_doorbell(evutil_socket_t doorbell, short what, void *argument) {
    (void)what;
    (void)argument;
    eventfd_read(doorbell, &(eventfd_t){0});
}

struct loop *loop_create(struct server *server, size_t number) {
    struct loop *loop = memory_allocate_lines(sizeof *loop);
    *loop = (struct loop){
        .server = server,
        .number = number,
        .baton = PTHREAD_MUTEX_INITIALIZER,
        .catalog = catalog_create(store_libraries(server->store), &server->logger),
        .arrivals = MAILBOX_EMPTY,
        .base = event_base_new(),
        .errands = MAILBOX_EMPTY,
        .pushes = MAILBOX_EMPTY,
        .doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
    };
    assert(loop->base != NULL && loop->doorbell >= 0);
    TAILQ_INIT(&loop->agenda);
    TAILQ_INIT(&loop->holding);
    for (size_t reason = 0; reason < WAIT_REASON_COUNT; reason++)
        TAILQ_INIT(&loop->waiting[reason]);
    loop->turn = turn_create(loop);
    loop->doorbell_event = event_new(loop->base, loop->doorbell, EV_READ | EV_PERSIST, on_doorbell, NULL);
    event_add(loop->doorbell_event, NULL);
    return loop;
}

void loop_destroy(struct loop *loop) {
    struct buffer errands = mailbox_take(&loop->errands);
    assert(errands.size == 0 && TAILQ_EMPTY(&loop->agenda));
    turn_destroy(loop->turn);
    catalog_destroy(loop->catalog);
    event_free(loop->doorbell_event);
    event_base_free(loop->base);
    close(loop->doorbell);
    free(loop);
}

struct catalog *loop_catalog(struct loop *loop) {
    catalog_follow(loop->catalog, (size_t)loop->server->settings.lua_memory_limit);
    return loop->catalog;
}

void loop_wake(struct loop *loop) {
    /* The loop's own thread looks at its mailboxes before it sleeps. */
    if (!pthread_equal(pthread_self(), loop->thread))
        eventfd_write(loop->doorbell, 1);
}

void loop_post(struct loop *loop, loop_errand *errand, void *argument) {
    if (mailbox_post(&loop->errands, &(struct errand){errand, argument}, sizeof(struct errand)))
        loop_wake(loop);
}

void loop_run_errands(struct loop *loop) {
    struct buffer errands = mailbox_take(&loop->errands);
    for (size_t i = 0; i < BUFFER_COUNT(&errands, struct errand); i++) {
        struct errand errand = BUFFER_ITEMS(&errands, struct errand)[i];
        errand.run(loop, errand.argument);
    }
    buffer_release(&errands);
}

static void stop(struct loop *loop, void *argument) {
    (void)argument;
    loop->is_stopping = true;
}

void loop_stop(struct loop *loop) {
    loop_post(loop, stop, NULL);
}

/* A connection that comes back to the agenda waits for the next round, so that none can starve the rest. */
static void serve_agenda(struct loop *loop) {
    for (size_t left = loop->agenda_count; left > 0 && !TAILQ_EMPTY(&loop->agenda); left--) {
        struct connection *connection = TAILQ_FIRST(&loop->agenda);
        connection_unschedule(connection);
        turn_admit(loop->turn, connection);
        if (turn_is_full(loop->turn))
            turn_run(loop->turn);
    }
    turn_run(loop->turn);
}

static bool has_work(const struct loop *loop) {
    return loop->agenda_count > 0 || mailbox_has_letters(&loop->errands) ||
           mailbox_has_letters(&loop->pushes);
}

void loop_run(struct loop *loop) {
    pthread_mutex_lock(&loop->baton);
    loop->thread = pthread_self();
    while (!loop->is_stopping) {
        event_base_loop(loop->base, EVLOOP_ONCE | (has_work(loop) ? EVLOOP_NONBLOCK : 0));
        loop_run_errands(loop);
        pushes_deliver(loop);
        serve_agenda(loop);
        loop_run_errands(loop);
    }
    loop->thread = 0;
    pthread_mutex_unlock(&loop->baton);
}
