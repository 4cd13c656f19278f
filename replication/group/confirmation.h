/* How much of a primary's log enough replicas hold, and what to do when that stalls. No I/O or clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum confirmation_mode {
    CONFIRMATION_NOT_NEEDED, /* No member, or none is asked for. */
    CONFIRMATION_AWAITED,
    CONFIRMATION_WAIVED,  /* The only member has stalled. Two nodes cannot tell a cut from a death. */
    CONFIRMATION_FAILING, /* Too few of several members confirm, so another node may have taken over. */
};

/* All zeroes is a primary with no member. */
struct confirmation {
    enum confirmation_mode mode;
    uint64_t offset;           /* What replies wait for, while they wait. */
    uint64_t quorum_offset;    /* What enough members have. It is less if writes went ahead without them. */
    uint64_t inherited_offset; /* Where the log that the reign began with ends, if reads wait for that. */
    uint64_t stalled_us;
};

/* One member, other than the primary. */
struct vote {
    uint64_t offset; /* Acknowledged since this node became the primary. */
    bool counts;
};

struct confirmation_facts {
    const struct vote *votes;
    size_t member_count, wanted_count;
    uint64_t end_offset;
    uint64_t sent_offset;   /* Members cannot be expected to have more: the rest is not on our disk yet. */
    uint64_t recent_offset; /* One that has this much has caught up. */
    uint64_t elapsed_us;    /* Since the last update. */
    uint64_t timeout_us;
};

/* For a new primary, whose log may end in writes that no other node has. */
struct confirmation confirmation_begin(size_t member_count, uint64_t end_offset);
void confirmation_update(struct confirmation *confirmation, const struct confirmation_facts *facts);
/* Replies to writes that end here or before may leave. At least 1, where no record ends. */
uint64_t confirmation_offset(const struct confirmation *confirmation);
