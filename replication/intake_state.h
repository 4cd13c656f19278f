/* What the intake's files share. */
#pragma once

#include "replication/freshness.h"
#include "replication/intake.h"

enum intake_phase { AWAITING_WELCOME, LOADING_SNAPSHOT, APPLYING_LOG };

struct intake {
    struct replication *replication;
    uint64_t generation;
    struct link *link;
    intake_ended_fn *on_ended;
    void *owner;

    enum intake_phase phase;
    struct sync_request request;
    struct history history; /* The primary's, like the members. */
    struct members members;
    bool is_fetch;
    void *copy;
    size_t pending_bytes; /* Of the link's attachments, those of whole frames. */
    /* Not read from the log when it is sent: after a promotion, the log's end is no longer the primary's. */
    uint64_t applied_offset;
    uint64_t yielded_us; /* When it last left work for its next turn, or 0. */

    struct acknowledgement acknowledged;
    uint64_t acknowledged_us;
    struct event *late_acknowledgement;
    bool has_acknowledged, may_acknowledge_late, owes_ping;

    struct clock_sample tightest;
    uint64_t asked_us; /* When the hello or the latest ping left. */
    uint64_t pong_count;
    struct event *extra_ping; /* Between the ticks of the link. */
    struct freshness freshness;
};

/* Takes the lock if this link is still wanted, and ends the link if not. */
static inline bool lock_if_wanted(struct intake *intake) {
    lock_host(intake->replication);
    if (intake->generation == intake->replication->generation)
        return true;
    unlock_host(intake->replication);
    link_fail(intake->link, "it is no longer followed");
    return false;
}
