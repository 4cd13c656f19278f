/* How a node answers another that claims to lead its group. A decision without I/O. */
#pragma once

#include "replication/group/ballot.h"
#include "replication/group/members.h"

enum standing { STANDS_AS_REPLICA, STANDS_TAKING_OVER, STANDS_AS_PRIMARY };

struct fence {
    struct id history_id;
    struct ballot ballot;
};

enum fence_verdict {
    /* It confirms nothing more for an earlier ballot, so its log is final for those. */
    FENCE_HOLDS,
    FENCE_OUTRANKED, /* It has promised a later ballot. */
    FENCE_FOREIGN,   /* It has another history. */
};

struct fence_answer {
    enum fence_verdict verdict;
    struct id node_id;
    enum standing standing;
    struct ballot promise;
    struct address upstream; /* Whom it follows, if it is a replica. */
    bool is_chained;         /* That node is a replica too. */
    struct log_rank rank;
    uint64_t group_time_us;
    bool is_time_guessed, was_primary;
    struct members members;
};

struct fence_decision {
    enum fence_verdict verdict;
    bool submits; /* It must promise the ballot, durably, and follow the caller, before it answers. */
};

struct fence_decision fence_decide(struct id history_id, struct ballot promise, const struct fence *fence);

enum claimant {
    CLAIMS_BY_ORDER,     /* It is taking over because it was told to. */
    CLAIMS_AS_INCUMBENT, /* It is the primary, or was when it stopped. */
};

enum reaction { REACT_NOT, REACT_BY_YIELDING, REACT_BY_OUTBIDDING };

/* What the caller does about FENCE_OUTRANKED. */
enum reaction fence_react(enum claimant claimant, const struct fence_answer *answer);
