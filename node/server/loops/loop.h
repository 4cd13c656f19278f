/* One thread, its event base and its connections. Other threads reach them only through its mailboxes.
 *
 * Events only put connections on the agenda. The loop then serves the agenda in turns: see turn.h. */
#pragma once

#include <sys/queue.h>

#include "node/server/client.h"
#include "node/server/insight/meter.h"
#include "node/server/loops/mailbox.h"

TAILQ_HEAD(connection_list, connection);

enum loop_counter {
    COUNT_COMMANDS,
    COUNT_ERROR_REPLIES,
    COUNT_HITS,
    COUNT_MISSES,
    COUNT_HIDDEN_READS,
    COUNT_CONNECTIONS,
    COUNT_REJECTED_CONNECTIONS,
    COUNT_INPUT_BYTES,
    COUNT_OUTPUT_BYTES,
    COUNT_INPUT_LIMIT_DISCONNECTIONS,
    COUNT_OUTPUT_LIMIT_DISCONNECTIONS,
    COUNT_EVICTED_CLIENTS,
    LOOP_COUNTER_COUNT
};

struct loop {
    struct server *server;
    size_t number;
    pthread_mutex_t baton; /* Whoever holds it is "its thread": see stand_in.h. */
    struct catalog *catalog;
    struct running_script *script; /* Or NULL. */
    struct event_base *base;
    struct turn *turn;
    struct connection_list agenda;
    size_t agenda_count;
    struct connection_list waiting[WAIT_REASON_COUNT];
    struct connection_list holding; /* Those with held replies. */
    bool is_stopping;
    _Atomic uint64_t counters[LOOP_COUNTER_COUNT]; /* They only grow, and only this thread writes them. */
    struct meter meter;

    _Alignas(CACHE_LINE_BYTES) struct mailbox errands;
    struct mailbox arrivals; /* Accepted sockets: see listeners.c. */
    struct mailbox pushes;   /* See pushes.h. */
    _Atomic size_t waiting_counts[WAIT_REASON_COUNT], holding_count;
    _Atomic bool is_woken_for_holds;
    uint64_t counters_at_reset[LOOP_COUNTER_COUNT]; /* Under the server's lock. */
    _Atomic pthread_t thread;
    int doorbell;
    struct event *doorbell_event;
};

/* Runs on the loop's thread, without the server's lock. */
typedef void loop_errand(struct loop *loop, void *argument);

/* The caller owns the result. */
struct loop *loop_create(struct server *server, size_t number);
/* Its connections must be closed, and its errands run. */
void loop_destroy(struct loop *loop);
/* Makes the calling thread the loop's, and returns after loop_stop(). */
void loop_run(struct loop *loop);
void loop_run_errands(struct loop *loop);
/* Its functions, up to date. Needs the lock in either way. */
struct catalog *loop_catalog(struct loop *loop);

/* From any thread. */
void loop_post(struct loop *loop, loop_errand *errand, void *argument);
void loop_wake(struct loop *loop);
void loop_stop(struct loop *loop);

static inline void loop_count(struct loop *loop, enum loop_counter counter, uint64_t amount) {
    uint64_t count = atomic_load_explicit(&loop->counters[counter], memory_order_relaxed);
    atomic_store_explicit(&loop->counters[counter], count + amount, memory_order_relaxed);
}
