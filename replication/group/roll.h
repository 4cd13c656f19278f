/* A primary's roll of its members: who joins and leaves, what they have confirmed, and so which replies may
 * leave. All locked. */
#pragma once

#include <pthread.h>

#include "replication/group/confirmation.h"
#include "replication/group/members.h"

struct replication;

/* What has been seen of one member in this reign. */
struct attendance {
    struct id id;
    struct vote vote;
    uint64_t joined_offset, joined_us;
    uint64_t confirming_us; /* When it last kept up. */
};

struct roll {
    size_t count;
    struct attendance list[MAX_MEMBERS];
    struct confirmation confirmation;
    size_t good_count; /* Replicas within min-replicas-max-lag. */
    uint64_t updated_us;
    uint64_t recent_offset, tick_offset, tick_us; /* The end of the log one to two ticks ago, and since. */
    uint64_t largest_record_bytes, largest_record_end;

    /* For any thread. A reign ends when the node steps down. */
    _Atomic uint64_t confirmed_offset;
    _Atomic bool is_failing;
    _Atomic bool
        is_last_reign_replaced; /* By a full sync, so its offsets say nothing of the disk any more. */
    pthread_mutex_t mutex;
    uint64_t reign, last_reign_offset; /* Written under both locks. */
};

void roll_begin_reign(struct replication *replication);
void roll_end_reign(struct replication *replication);
void roll_on_append(struct roll *roll, size_t size, uint64_t end_offset);
/* Takes in what the feeds have heard, and the time that has passed. */
void roll_update(struct replication *replication);
/* Does nothing if it is no member. */
void roll_dismiss(struct replication *replication, struct id id, const char *reason);
