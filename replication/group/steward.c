#include "replication/group/steward.h"

#include <event2/event.h>
#include <stdlib.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/group/campaign.h"
#include "replication/machine.h"

enum { TICK_MS = 25 };

struct steward {
    struct replication *replication;
    struct campaign *campaign;
    struct event *tick;
};

static void on_tick(evutil_socket_t unused, short what, void *steward) {
    (void)unused, (void)what;
    steward_attend(steward);
}

struct steward *steward_create(struct replication *replication) {
    struct steward *steward = allocated(malloc(sizeof *steward));
    *steward = (struct steward){replication, campaign_create(replication),
                                allocated(evtimer_new(replication->home, on_tick, steward))};
    return steward;
}

void steward_destroy(struct steward *steward) {
    campaign_destroy(steward->campaign);
    event_free(steward->tick);
    free(steward);
}

/* A node on its own, or a replica, has nothing to time. */
static bool has_business(const struct replication *replication) {
    return replication->standing == STANDS_TAKING_OVER ||
           (replication->standing == STANDS_AS_PRIMARY &&
            (replication->roll.count > 0 || !TAILQ_EMPTY(&replication->feeds) ||
             replication->handover.phase != HANDOVER_NONE));
}

void steward_attend(struct steward *steward) {
    struct replication *replication = steward->replication;
    if (disk_is_loading(replication->disk))
        return;
    lock_host(replication);
    roll_update(replication);
    handover_advance(replication);
    campaign_advance(steward->campaign);
    bool keeps_ticking = has_business(replication);
    unlock_host(replication);
    if (keeps_ticking && !evtimer_pending(steward->tick, NULL)) {
        struct timeval period = timeval_of_ms(TICK_MS);
        evtimer_add(steward->tick, &period);
    }
}
