/* What a history proves, and what it measures. */
#pragma once

#include "deploy/tool/check/history.h"
#include "node/base/histogram.h"

enum anomaly_kind {
    SERVED_LATE,
    GONE_EARLY,
    CAME_BACK,
    REPLICA_DELETED,
    NODES_DIFFER,
    WRITE_LOST,
    EVENT_MISSING,
    EVENT_DOUBLED,
    ANOMALY_KINDS
};

enum { MAX_PROOF = 3, MAX_EXAMPLES = 3, SLICES = 120 };

/* Borrows from the history. */
struct anomaly {
    const struct operation *proof[MAX_PROOF]; /* In order of time; then NULLs. */
    const struct operation *culprit;
};

struct findings {
    uint64_t key_count;
    struct anomaly examples[MAX_EXAMPLES]; /* Of the first keys. */
};

/* One of SLICES equal parts of the run. A lag is the worst in it, or -1 for no sample. */
struct slice {
    uint64_t writes, reads, anomalies;
    int64_t replication_lag_us, expiry_lag_us;
};

/* A time in which no write was acknowledged. */
struct outage {
    int64_t from_us, until_us;
};

struct verdict {
    struct findings findings[ANOMALY_KINDS];
    uint64_t writes, unknown_writes, lost_writes, reads, events, failovers;
    uint64_t awaited_events; /* Expiries for which a missing event would have been noticed. */
    struct histogram expiry_lag_us, replication_lag_us;
    struct buffer outages;
    int64_t downtime_us, longest_outage_us;
    int64_t slice_us;
    struct slice slices[SLICES];
};

/* A pure function, in O(n log n) time. The caller frees the result with verdict_destroy(), before the
 * history. */
struct verdict *judge(const struct history *history);
void verdict_destroy(struct verdict *verdict);

static inline uint64_t verdict_anomaly_count(const struct verdict *verdict) {
    uint64_t count = 0;
    for (int kind = 0; kind < ANOMALY_KINDS; kind++)
        count += verdict->findings[kind].key_count;
    return count;
}

static inline struct slice *verdict_slice(struct verdict *verdict, int64_t at_us) {
    int64_t index = at_us / verdict->slice_us;
    return &verdict->slices[index < SLICES ? index : SLICES - 1];
}
