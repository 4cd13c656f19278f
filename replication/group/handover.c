#include "replication/group/handover.h"

#include "replication/feed.h"
#include "replication/group/role.h"
#include "replication/machine.h"

/* For an heir that has been told. Going on is safe even if it acts later, as after any takeover. */
enum { HEIR_PATIENCE_US = 5000000 };

/* Any, if address is NULL. */
static const struct feed *find_replica(const struct replication *replication, const struct address *address) {
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed_is_current(feed) && (address == NULL || address_equals(&feed->address, address)))
            return feed;
    return NULL;
}

enum handover_start group_hand_over(struct replication *replication, const struct handover_order *order) {
    struct address address = address_of(order->host != NULL ? order->host : "", order->port);
    const struct feed *heir = find_replica(replication, order->host != NULL ? &address : NULL);
    if (heir == NULL)
        return find_replica(replication, NULL) == NULL ? HANDOVER_HAS_NO_REPLICA : HANDOVER_HEIR_UNKNOWN;
    if (order->host != NULL && !heir->has_acknowledged)
        return HANDOVER_HEIR_NOT_ONLINE;
    uint64_t now_us = machine_steady_us();
    bool has_deadline = order->timeout_ms > 0 && order->timeout_ms < (UINT64_MAX - now_us) / 1000;
    replication->handover = (struct handover){
        .phase = HANDOVER_AWAITS_SYNC,
        .has_heir = order->host != NULL,
        .is_forced = order->is_forced,
        .heir_id = heir->node_id,
        .deadline_us = has_deadline ? now_us + order->timeout_ms * 1000 : UINT64_MAX,
    };
    role_publish(replication);
    replication->host.wake(replication->host.context);
    return HANDOVER_STARTED;
}

void group_abort_handover(struct replication *replication) {
    replication->handover.phase = HANDOVER_NONE;
    role_publish(replication);
}

enum handover_phase group_handover_phase(const struct replication *replication) {
    return replication->handover.phase;
}

/* The writes must be confirmed too, or their clients would be told that the outcome is unknown. */
static struct feed *find_ready_heir(struct replication *replication, bool is_overdue) {
    const struct handover *handover = &replication->handover;
    uint64_t end = backlog_end(replication->backlog);
    bool is_settled = group_fate(replication, replication->roll.reign, end) == FATE_SAFE ||
                      replication->roll.confirmation.mode == CONFIRMATION_FAILING;
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry) {
        bool is_candidate = feed_is_current(feed) && feed->has_acknowledged &&
                            (!handover->has_heir || id_equals(feed->node_id, handover->heir_id));
        if (is_candidate &&
            ((is_settled && feed->acknowledged_offset >= end) || (is_overdue && handover->is_forced)))
            return feed;
    }
    return NULL;
}

void handover_advance(struct replication *replication) {
    struct handover *handover = &replication->handover;
    if (handover->phase == HANDOVER_NONE)
        return;
    uint64_t now_us = machine_steady_us();
    bool is_overdue = now_us >= handover->deadline_us;
    struct feed *heir =
        handover->phase == HANDOVER_AWAITS_SYNC ? find_ready_heir(replication, is_overdue) : NULL;
    if (heir != NULL) {
        report_notice(&replication->reporter, "handing over to %s:%u", heir->address.host,
                      heir->address.port);
        heir->owes_handover = true;
        link_yield(heir->link);
        handover->phase = HANDOVER_IN_PROGRESS;
        handover->deadline_us = now_us + HEIR_PATIENCE_US;
    } else if (is_overdue) {
        report_warning(&replication->reporter, "FAILOVER is given up, and writes go on: %s",
                       handover->phase == HANDOVER_AWAITS_SYNC ? "no replica caught up before the timeout"
                                                               : "the replica did not take over");
        group_abort_handover(replication);
    }
}
