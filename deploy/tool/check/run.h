/* What the threads of a running check share.
 *
 *   main thread     conductor.c   starts and ends the others; signals, marks and progress
 *   one thread      writer.c      the workload, then audit.c
 *   two per node    observer.c    its role, and reads
 *                   listener.c    its `expired` events
 *   per Sentinel    sentinel.c    who the primary is */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "deploy/tool/check/options.h"
#include "deploy/tool/connection.h"

enum { TIMEOUT_MS = 1000, RETRY_MS = 20, NO_NODE = -1 };

/* In order. The phase only ever advances. */
enum phase { PHASE_MEETING, PHASE_WORKING, PHASE_SETTLING, PHASE_AUDITED };

/* A server, as its thread's argument. */
struct contact {
    struct run *run;
    int index;
    bool was_tried, was_reached;
    char failure[CONNECTION_FAILURE_BYTES]; /* The latest. */
};

struct node {
    struct contact contact;
    struct address peer;
    enum role role;
    int64_t promoted_us; /* When it was seen to turn from replica to primary; otherwise 0. */
    int replica_count;
    bool listener_has_tried;
};

/* The lock guards every other field that changes and is not atomic. */
struct run {
    const struct check_options *options;
    int64_t start_us;
    _Atomic enum phase phase;
    atomic_bool is_hurried; /* Wait for nothing more. */

    pthread_mutex_t lock;
    struct history history;
    struct node nodes[MAX_NODES];
    struct contact sentinels[MAX_NODES];
    struct buffer key_terms; /* Of uint32_t, by key. */
    uint32_t term;           /* 0 while no connection is taking writes. */
    int writing_node;        /* Of the latest term. */
    int named_primary;       /* By the Sentinel with the highest epoch. */
    int64_t named_epoch;
    bool has_too_many_nodes;
    char write_failure[CONNECTION_FAILURE_BYTES];
};

/* The caller owns the result. Borrows the options. */
struct run *run_create(const struct check_options *options);
void run_destroy(struct run *run);
void run_lock(struct run *run);
void run_unlock(struct run *run);
int64_t run_now_us(const struct run *run);
void run_advance(struct run *run, enum phase phase);
bool run_connect(const struct run *run, struct connection *connection, int node);

/* These need the lock. */

/* Returns the node that has the address, which it adds if it is new, or NO_NODE if there is no room. */
int run_meet(struct run *run, const struct address *address);
/* Where writes belong, or NO_NODE. */
int run_primary(const struct run *run);
void run_record(struct run *run, const struct operation *operations, size_t count);
/* Notes how an attempt to talk to a server ended. */
void contact_note(struct contact *contact, const struct connection *connection);

/* Threads' bodies. The writer takes the run, and the others a contact. */
void *observer_run(void *argument);
void *listener_run(void *argument);
void *sentinel_run(void *argument);
void *writer_run(void *argument);
