#include "replication/follower.h"

#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/dialer.h"
#include "replication/intake.h"
#include "replication/introduction.h"
#include "replication/machine.h"

enum { FIRST_RETRY_MS = 20, LAST_RETRY_MS = 1000, LAST_SYNC_RETRY_MS = 30000, DIAL_TIMEOUT_S = 5 };

/* For an attempt that began before REPLICAOF. It may be stuck, or be waiting for want of that very order. */
enum { LATE_ORDER_PATIENCE_MS = 1000 };

struct follower {
    struct replication *replication;
    uint64_t generation;
    struct event *retry;
    unsigned retry_ms;
    /* At most one of these. */
    struct dialer *dialer;
    struct intake *intake;
};

static void end_attempt(struct follower *follower) {
    if (follower->dialer != NULL)
        dialer_destroy(follower->dialer);
    if (follower->intake != NULL)
        intake_destroy(follower->intake);
    follower->dialer = NULL;
    follower->intake = NULL;
}

static void on_ended(void *owner, const char *problem, bool was_up) {
    struct follower *follower = owner;
    struct replication *replication = follower->replication;
    struct upstream *upstream = &replication->upstream;
    lock_host(replication);
    bool was_syncing = upstream->phase == LINK_SYNCING;
    if (follower->generation == replication->generation) {
        upstream_set_down(upstream, machine_steady_us());
        /* So that a link is up only while all those above it are. */
        if (was_up)
            replication_drop_replicas(replication);
        snprintf(upstream->problem, sizeof upstream->problem, "%s", problem);
        report_problem(&replication->reporter, "%s primary %s:%u: %s", was_up ? "lost" : "cannot follow",
                       upstream->address.host, upstream->address.port, problem);
    }
    unlock_host(replication);
    end_attempt(follower);

    /* A failed dial costs the primary nothing, but a failed full sync may cost it a pass over all its data.
     */
    unsigned longest_ms = was_syncing ? LAST_SYNC_RETRY_MS : LAST_RETRY_MS;
    unsigned delay_ms = was_up ? FIRST_RETRY_MS : MIN(follower->retry_ms, longest_ms);
    struct timeval delay = timeval_of_ms(delay_ms);
    evtimer_add(follower->retry, &delay);
    follower->retry_ms = MIN(delay_ms * (was_syncing ? 4 : 2), longest_ms);
}

static void on_dialled(void *owner, struct dial_result result) {
    struct follower *follower = owner;
    if (result.problem != NULL) {
        on_ended(follower, result.problem, false);
        return;
    }
    end_attempt(follower);
    follower->intake = intake_open(follower->replication, follower->generation, result.socket, result.stream,
                                   on_ended, follower);
}

static void on_retry(evutil_socket_t unused, short what, void *context) {
    (void)unused, (void)what;
    struct follower *follower = context;
    struct replication *replication = follower->replication;
    struct upstream *upstream = &replication->upstream;
    unsigned timeout_s = replication->timeout_s;
    lock_host(replication);
    if (follower->generation == replication->generation && !upstream_is_linked(upstream)) {
        end_attempt(follower);
        upstream->phase = LINK_CONNECTING;
        struct dial_target target =
            introduction_target(replication, &upstream->address, MIN(timeout_s, DIAL_TIMEOUT_S));
        follower->dialer = dialer_start(replication->home, &target, on_dialled, follower);
    }
    unlock_host(replication);
}

struct follower *follower_start(struct replication *replication, uint64_t generation) {
    struct follower *follower = allocated(malloc(sizeof *follower));
    *follower = (struct follower){
        .replication = replication,
        .generation = generation,
        .retry = allocated(evtimer_new(replication->home, on_retry, follower)),
        .retry_ms = FIRST_RETRY_MS,
    };
    evtimer_add(follower->retry, &(struct timeval){0});
    return follower;
}

static void heed_late_order(struct follower *follower) {
    follower->replication->has_late_order = false;
    bool is_trying = follower->dialer != NULL || follower->intake != NULL;
    struct timeval delay = timeval_of_ms(is_trying ? LATE_ORDER_PATIENCE_MS : 0);
    evtimer_add(follower->retry, &delay);
    follower->retry_ms = FIRST_RETRY_MS;
}

void follower_attend(struct follower *follower) {
    if (follower->replication->has_late_order)
        heed_late_order(follower);
    if (follower->intake != NULL)
        intake_attend(follower->intake);
}

void follower_destroy(struct follower *follower, bool says_goodbye) {
    if (follower == NULL)
        return;
    if (says_goodbye && follower->intake != NULL)
        intake_say_goodbye(follower->intake);
    end_attempt(follower);
    event_free(follower->retry);
    free(follower);
}
