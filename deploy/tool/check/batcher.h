/* Sends batches to whichever node is the primary, and records them. */
#pragma once

#include "deploy/tool/check/run.h"
#include "deploy/tool/check/workload.h"

struct batcher {
    struct run *run;
    struct workload workload;
    struct connection connection; /* Open for the length of a term. */
    int node;
    uint32_t term, last_batch;
    int64_t last_write_us; /* When the outcome of the last batch with writes was recorded. */
};

/* Returns whether the batch was acknowledged. The first of a term has no writes, whatever is asked. */
bool batcher_send(struct batcher *batcher, size_t write_count);
