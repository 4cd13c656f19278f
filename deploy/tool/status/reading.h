/* What one node says of itself and of its neighbours. Its text is printable ASCII, whatever the node sent. */
#pragma once

#include "deploy/tool/connection.h"

#define UNKNOWN INT64_MIN

enum { READING_WORD_BYTES = 48, READING_PROBLEM_BYTES = 512 };

enum node_state {
    NODE_UNREACHABLE,
    NODE_LOADING,
    NODE_PRIMARY,
    NODE_TAKING_OVER,
    NODE_REPLICA,
    NODE_SYNCING,
    NODE_UNLINKED,
};

enum relation { RELATION_UPSTREAM, RELATION_REPLICA, RELATION_MEMBER };

struct mention {
    struct address address;
    enum relation relation;
    int64_t lag_ms; /* Of a replica, or UNKNOWN. */
};

/* All zeroes is that of a node that has not answered. */
struct reading {
    enum node_state state;
    char problem[READING_PROBLEM_BYTES]; /* Why it is unreachable, or why its link is down. */
    struct address peer;                 /* Numeric, if the name was resolved. */

    char run_id[READING_WORD_BYTES], epoch_id[READING_WORD_BYTES], version[READING_WORD_BYTES];
    char confirmation[READING_WORD_BYTES], eviction_policy[READING_WORD_BYTES];
    char disk_problem[READING_PROBLEM_BYTES];
    int64_t port; /* The one by which the other nodes know it. */
    int64_t epoch, log_offset, member_count, away_count, unheard_count;
    int64_t lag_ms, clock_offset_ms; /* Or UNKNOWN. */
    int64_t memory_bytes, max_memory_bytes, key_count, untimed_count;
    int64_t expired_lazily, expired_actively, overdue_count, hidden_reads, expiry_lag_p99_ms;
    struct buffer mentions; /* of struct mention */
};

/* Opens the connection unless it is open. The caller releases the result. */
struct reading reading_take(struct connection *connection, const struct address *address,
                            const struct access *access, int timeout_ms);
void reading_release(struct reading *reading);

const char *node_state_name(enum node_state state);

static inline bool reading_has_answered(const struct reading *reading) {
    return reading->state != NODE_UNREACHABLE;
}

static inline bool reading_leads(const struct reading *reading) {
    return reading->state == NODE_PRIMARY || reading->state == NODE_TAKING_OVER;
}
