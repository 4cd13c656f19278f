/* A planned failover: the primary defers writes, waits for a replica to have them all, and tells it to take
 * over. The heir's fence then ends it. */
#pragma once

#include "replication/group.h"
#include "replication/id.h"

struct handover {
    enum handover_phase phase;
    bool has_heir, is_forced;
    struct id heir_id;
    uint64_t deadline_us;
};

/* Locked, on the home loop. */
void handover_advance(struct replication *replication);
