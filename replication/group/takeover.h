/* What a node that is taking over has heard, and what it does next. No I/O; time is passed in.
 *
 * A confirmed write is on at least one replica. Once every replica is fenced, no more can be confirmed, and
 * the longest of their logs has them all. */
#pragma once

#include "replication/group/fence.h"

enum {
    TAKEOVER_PATIENCE_US = 1000000,
    /* A primary answers a ping every 100 ms, so one that has said nothing for this long is silent. */
    PRIMARY_SILENCE_US = 300000,
};

enum takeover_cause { TAKEOVER_ORDERED, TAKEOVER_HANDED, TAKEOVER_RESTART };

struct canvass {
    struct member member;
    bool is_old_primary, is_heard;
    uint64_t awaited_until_us;
    struct log_rank rank;
};

struct takeover {
    enum takeover_cause cause;
    struct id self;
    uint64_t group_time_us; /* The latest that any node has shown. */
    size_t count;
    struct canvass list[MAX_MEMBERS];
};

/* The node that was being followed. */
struct old_primary {
    struct member member;
    uint64_t heard_us; /* 0 unless the link is up. */
};

/* old_primary is NULL after a restart. */
void takeover_begin(struct takeover *takeover, enum takeover_cause cause, struct id self,
                    const struct members *members, const struct old_primary *old_primary, uint64_t now_us);
/* For a new ballot: everyone must be heard again. */
void takeover_repeat(struct takeover *takeover, uint64_t now_us);

/* The node at a member's address has answered, and not with FENCE_OUTRANKED. */
void takeover_on_answer(struct takeover *takeover, struct id member_id, const struct fence_answer *answer,
                        struct log_rank own_rank, uint64_t now_us);
void takeover_on_unreachable(struct takeover *takeover, struct id member_id);
/* Its log could not be fetched after all. */
void takeover_give_up_on(struct takeover *takeover, struct id member_id);

struct takeover_step {
    enum { TAKEOVER_WAITS, TAKEOVER_FETCHES, TAKEOVER_ENDS } action;
    const struct member *source; /* To fetch from. */
};

struct takeover_step takeover_next(const struct takeover *takeover, struct log_rank own_rank,
                                   uint64_t now_us);
/* How many replicas may hold a confirmed write that this node lacks. */
size_t takeover_count_unheard(const struct takeover *takeover);
