#include "deploy/tool/check/measure.h"

#include "deploy/tool/clock.h"

enum { SHORTEST_OUTAGE_MS = 250 };

static void add_lag(struct histogram *histogram, int64_t *worst_us, int64_t lag_us) {
    if (lag_us < 0)
        lag_us = 0;
    histogram_add(histogram, (uint64_t)lag_us);
    if (lag_us > *worst_us)
        *worst_us = lag_us;
}

void measure_expiry_lag(struct verdict *verdict, int64_t at_us, int64_t lag_us) {
    add_lag(&verdict->expiry_lag_us, &verdict_slice(verdict, at_us)->expiry_lag_us, lag_us);
}

static uint32_t last_batch_sent_by(const struct history *history, int64_t at_us) {
    uint32_t low = 1, high = history_batch_count(history);
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (history_batch(history, middle)->sent_us <= at_us)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The age of the oldest acknowledged batch of the present term that the node lacked. */
static void measure_replication_lag(const struct history *history, struct verdict *verdict,
                                    const struct operation *read) {
    uint32_t newest = last_batch_sent_by(history, read->sent_us);
    const struct batch *present = history_batch(history, newest);
    if (present->node == read->node || (read->batch != 0 && read->batch < present->term))
        return;
    int64_t lag_us = 0;
    if (read->batch < newest) {
        const struct batch *lacked =
            history_batch(history, read->batch != 0 ? read->batch + 1 : present->term);
        lag_us = lacked->is_acknowledged ? read->sent_us - lacked->received_us : 0;
    }
    add_lag(&verdict->replication_lag_us, &verdict_slice(verdict, read->sent_us)->replication_lag_us, lag_us);
}

static void measure_operation(const struct history *history, struct verdict *verdict,
                              const struct operation *operation) {
    if (operation->kind == OP_EXPIRED_EVENT) {
        verdict->events++;
    } else if (!operation_is_write(operation)) {
        verdict->reads++;
        verdict_slice(verdict, operation->received_us)->reads += operation->kind == OP_READ;
        if (operation->is_lag_sample)
            measure_replication_lag(history, verdict, operation);
    } else if (operation->outcome == OUTCOME_UNKNOWN) {
        verdict->unknown_writes++;
    } else {
        verdict->writes++;
        verdict_slice(verdict, operation->received_us)->writes++;
    }
}

static void note_gap(struct verdict *verdict, int64_t from_us, int64_t until_us) {
    int64_t gap_us = until_us - from_us;
    if (gap_us < SHORTEST_OUTAGE_MS * US_PER_MS)
        return;
    *BUFFER_PUSH(&verdict->outages, struct outage) = (struct outage){from_us, until_us};
    verdict->downtime_us += gap_us;
    if (gap_us > verdict->longest_outage_us)
        verdict->longest_outage_us = gap_us;
}

static void measure_downtime(const struct history *history, struct verdict *verdict) {
    const struct batch *previous = NULL;
    int64_t end_us = history->workload_end_us;
    FOR_EACH (const struct batch, batch, &history->batches) {
        if (!batch->is_acknowledged)
            continue;
        if (previous != NULL) {
            note_gap(verdict, previous->received_us,
                     batch->received_us < end_us ? batch->received_us : end_us);
            verdict->failovers += batch->node != previous->node;
        }
        previous = batch;
    }
    if (previous != NULL)
        note_gap(verdict, previous->received_us, end_us);
}

void measure(const struct history *history, struct verdict *verdict) {
    /* A whole number of the writer's beats, or slices would hold unequal numbers of batches. */
    int64_t beat_us = BATCH_PERIOD_MS * US_PER_MS;
    verdict->slice_us = (history->end_us / SLICES / beat_us + 1) * beat_us;
    for (size_t i = 0; i < SLICES; i++)
        verdict->slices[i] = (struct slice){.replication_lag_us = -1, .expiry_lag_us = -1};
    FOR_EACH (const struct operation, operation, &history->operations)
        measure_operation(history, verdict, operation);
    measure_downtime(history, verdict);
}
