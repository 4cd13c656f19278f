/* The course of a check: find the primary, write, let the short TTLs run out, and audit. */
#include "deploy/tool/check/audit.h"
#include "deploy/tool/clock.h"

/* Time for a server that samples its keys to find the last ones, before the audit's reads do it. */
enum { ACTIVE_EXPIRY_MS = 200 };

static bool has_tried_everyone(struct run *run, bool *has_reached_any) {
    bool has_tried = true;
    run_lock(run);
    for (size_t i = 0; i < run->history.node_count; i++) {
        has_tried &= run->nodes[i].contact.was_tried && run->nodes[i].listener_has_tried;
        *has_reached_any |= run->nodes[i].contact.was_reached;
    }
    for (size_t i = 0; run->options->sentinel_name != NULL && i < run->options->address_count; i++) {
        has_tried &= run->sentinels[i].was_tried;
        *has_reached_any |= run->sentinels[i].was_reached;
    }
    run_unlock(run);
    return has_tried;
}

static bool find_primary(struct batcher *batcher) {
    struct run *run = batcher->run;
    for (; run->phase == PHASE_MEETING; sleep_ms(RETRY_MS)) {
        bool has_reached_any = false;
        if (!has_tried_everyone(run, &has_reached_any))
            continue;
        if (has_reached_any && batcher_send(batcher, 0))
            return true;
        if (!has_reached_any || run_now_us(run) > run->options->patience_seconds * US_PER_SECOND)
            break;
    }
    return false;
}

/* Beats that were missed are not made up for. */
static void beat(struct batcher *batcher, size_t write_count) {
    if (!batcher_send(batcher, write_count))
        sleep_ms(RETRY_MS);
    sleep_ms(BATCH_PERIOD_MS - run_now_us(batcher->run) / US_PER_MS % BATCH_PERIOD_MS);
}

static void work(struct batcher *batcher) {
    struct run *run = batcher->run;
    int64_t end_us = run_now_us(run) + run->options->seconds * US_PER_SECOND;
    run_advance(run, PHASE_WORKING);
    while (run->phase == PHASE_WORKING && run_now_us(run) < end_us)
        beat(batcher, (size_t)run->options->writes_per_second * BATCH_PERIOD_MS / 1000);
    run_advance(run, PHASE_SETTLING);
    run->history.workload_end_us = run_now_us(run);
}

static void settle(struct batcher *batcher) {
    struct run *run = batcher->run;
    int64_t quiet_us = batcher->last_write_us + (LONGEST_SHORT_TTL_MS + ACTIVE_EXPIRY_MS) * US_PER_MS +
                       run->history.tolerance_us;
    while (!run->is_hurried && run_now_us(run) < quiet_us)
        beat(batcher, 0);
}

void *writer_run(void *argument) {
    struct run *run = argument;
    struct batcher batcher = {.run = run,
                              .workload = {.random = {(uint64_t)run->options->seed << 8},
                                           .recent_keys = (uint32_t)run->options->writes_per_second / 4}};
    if (find_primary(&batcher)) {
        work(&batcher);
        settle(&batcher);
        audit_nodes(&batcher);
    }
    connection_close(&batcher.connection);
    run_advance(run, PHASE_AUDITED);
    return NULL;
}
