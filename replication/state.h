/* What the parts of this module share. Not for the host.
 *
 * Any thread may change the role, but only the home thread touches links. So a change is written here under
 * the host's lock, and replication_attend() brings the links into line. Until then a link finds out, each
 * time that it takes the lock, that it is no longer wanted. */
#pragma once

#include <sys/queue.h>

#include "replication/backlog.h"
#include "replication/group/handover.h"
#include "replication/group/roll.h"
#include "replication/group/takeover.h"
#include "replication/link.h"
#include "replication/reporter.h"
#include "replication/status.h"

/* A replica's view of its primary, or the view that a node taking over has of the member that it fetches
 * from. */
struct upstream {
    struct address address;
    bool is_source;
    struct chain chain; /* From the node at that address up, as last heard. */
    enum link_phase phase;
    char problem[STATUS_PROBLEM_BYTES];
    uint64_t lost_us; /* When the link was last up, or 0. */

    /* Which history may replace our data. REPLICAOF allows any, and the first welcome settles which. */
    bool accepts_any_history;
    struct id accepted_history_id;

    _Atomic uint64_t heard_us, sync_read_bytes;
    _Atomic uint64_t fresh_us; /* We hold every write that the primary made before this, unless it is 0. */
    _Atomic int64_t clock_offset_ms;
};

struct replication {
    /* These never change once the folder is open. */
    struct event_base *home;
    struct replication_host host;
    struct id node_id;
    struct backlog *backlog;
    struct disk *disk;

    /* Guarded by the host's lock. */
    enum standing standing;
    enum service service;
    bool is_logging, has_dialled, owes_goodbye;
    struct ballot promise; /* The highest that it has claimed or followed. It confirms for no lower one. */
    struct members members;
    struct takeover takeover; /* The latest. */
    struct roll roll;
    struct handover handover;
    struct write_policy policy;
    struct group_clock clock;
    struct history history;
    struct upstream upstream;
    uint64_t generation; /* Rises whenever the link to the primary must end. */
    uint64_t full_syncs, resumes_accepted, resumes_refused;
    struct tls *tls;
    char *peer_name;
    char user[USER_BYTES];
    struct password password;
    struct address announced; /* The host may be empty. */
    uint32_t database_count;
    size_t backlog_bytes;
    TAILQ_HEAD(, feed) feeds; /* Only the home thread changes it, and so may read it unlocked. */

    /* For any thread. */
    _Atomic unsigned timeout_s;
    _Atomic uint64_t max_staleness_ms;
    atomic_bool has_new_generation;
    atomic_bool awaits_replicas; /* By replica-acks, or because a client has used WAIT. */
    atomic_bool has_late_order;  /* REPLICAOF has named the node that was being dialled already. */
    _Atomic size_t link_count;   /* Feeds and intakes, which the disk must wake. */
    struct traffic traffic;

    /* The home thread's. */
    struct follower *follower;
    struct steward *steward;
    struct reporter reporter;
};

static inline void lock_host(struct replication *replication) {
    replication->host.lock(replication->host.context);
}

static inline void unlock_host(struct replication *replication) {
    replication->host.unlock(replication->host.context);
}

/* A replica that was ordered to a node knows nothing of that node's writes until they have met. */
static inline uint64_t upstream_fresh_us(const struct upstream *upstream) {
    return upstream->accepts_any_history ? 0 : upstream->fresh_us;
}

static inline bool upstream_is_linked(const struct upstream *upstream) {
    return upstream->phase == LINK_SYNCING || upstream->phase == LINK_UP;
}

/* Locked. */
static inline void upstream_set_down(struct upstream *upstream, uint64_t now_us) {
    if (upstream->phase == LINK_UP)
        upstream->lost_us = now_us;
    upstream->phase = LINK_WAITING;
}
