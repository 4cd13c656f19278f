/* What a node that is taking over has heard, and what it does next. No I/O; time is passed in.
 *
 * A confirmed write is on at least one replica. Once every replica is fenced, no more can be confirmed, and
 * the longest of their logs has them all.
 *
 * A silent replica is given up after a second, but only a second in which some other member was answering. A
 * node that hears nobody is likely the one that is cut off. It could confirm nothing anyway, and if it began
 * an epoch, that would later outrank the writes that the others have gone on to confirm. */
#pragma once

#include "replication/group/fence.h"
#include "replication/group_clock.h"

enum {
    TAKEOVER_PATIENCE_US = 1000000,
    /* A primary answers a ping every 100 ms, so one that has said nothing for this long is silent. */
    PRIMARY_SILENCE_US = 300000,
    TAKEOVER_POLL_US = 100000, /* Members are asked again this often, heard or not. */
};

enum takeover_cause { TAKEOVER_ORDERED, TAKEOVER_HANDED, TAKEOVER_RESTART };

struct canvass {
    struct member member;
    bool is_old_primary, is_heard;
    uint64_t awaited_until_us; /* By takeover_patience_us(), but for the old primary. */
    struct log_rank rank;
};

struct takeover {
    enum takeover_cause cause;
    struct id self;
    bool has_whole_log; /* A primary that was handing over has been fenced, and has all that others have. */
    bool may_go_alone;  /* Patience runs though nobody answers. */
    bool is_stranded;   /* Nobody has answered for a second. */
    uint64_t began_us, attended_us, answered_us, paused_us;
    struct clock_sample known_time, guessed_time; /* The latest that answers have shown, or zeroes. */
    size_t count;
    struct canvass list[MAX_MEMBERS];
};

/* The node that was being followed. */
struct old_primary {
    struct member member;
    uint64_t heard_us; /* Or when we began to listen. */
};

/* old_primary is NULL after a restart. */
void takeover_begin(struct takeover *takeover, enum takeover_cause cause, struct id self,
                    const struct members *members, const struct old_primary *old_primary, uint64_t now_us);
/* For a new ballot: everyone must be heard again. */
void takeover_repeat(struct takeover *takeover, uint64_t now_us);

/* To be called every few milliseconds, and before any news. Time in which this node itself stood still is not
 * held against the members. */
void takeover_attend(struct takeover *takeover, uint64_t now_us);
/* The node at a member's address has answered, and not with FENCE_OUTRANKED. */
void takeover_on_answer(struct takeover *takeover, struct id member_id, const struct fence_answer *answer,
                        struct log_rank own_rank, uint64_t now_us);
void takeover_on_unreachable(struct takeover *takeover, struct id member_id);
/* A replica has been ordered to follow this node, which may be unable to dial it. */
void takeover_on_follower(struct takeover *takeover, uint64_t heard_us);
void takeover_forget(struct takeover *takeover, struct id member_id);
/* Its log could not be fetched after all. */
void takeover_give_up_on(struct takeover *takeover, struct id member_id);

/* A clock that stands still while nobody answers. */
uint64_t takeover_patience_us(const struct takeover *takeover, uint64_t now_us);
bool takeover_is_out_of_touch(const struct takeover *takeover, uint64_t now_us);

struct takeover_step {
    enum { TAKEOVER_WAITS, TAKEOVER_FETCHES, TAKEOVER_ENDS } action;
    const struct member *source; /* To fetch from. */
};

struct takeover_step takeover_next(const struct takeover *takeover, struct log_rank own_rank,
                                   uint64_t now_us);
/* The group time to lead with. */
uint64_t takeover_group_time_us(const struct takeover *takeover, const struct group_clock *own,
                                uint64_t now_us);
/* How many replicas may hold a confirmed write that this node lacks. */
size_t takeover_count_unheard(const struct takeover *takeover);
