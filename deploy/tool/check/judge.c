/* Groups a history by key, and tries each key by itself. */
#include <assert.h>

#include "deploy/tool/check/measure.h"
#include "deploy/tool/check/trial.h"
#include "deploy/tool/clock.h"
#include "node/base/memory.h"

/* Two clocks may run at rates this far apart: NTP slews by up to 500 ppm. */
enum { DRIFT_US_PER_SECOND = 1000 };

const struct version *trial_version_at(const struct trial *trial, uint32_t batch) {
    size_t low = 0, high = trial->version_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (trial->versions[middle].write->batch <= batch)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &trial->versions[low - 1] : NULL;
}

static void add_to_proof(struct anomaly *anomaly, const struct operation *operation) {
    for (size_t i = 0; i < MAX_PROOF && operation != NULL && operation != anomaly->proof[i]; i++) {
        const struct operation *held = anomaly->proof[i];
        if (held == NULL || held->sent_us > operation->sent_us) {
            anomaly->proof[i] = operation;
            operation = held;
        }
    }
}

void trial_convict(struct trial *trial, enum anomaly_kind kind, const struct operation *culprit,
                   const struct operation *second, const struct operation *third) {
    if (trial->found_kinds & 1U << kind)
        return;
    trial->found_kinds |= 1U << kind;
    verdict_slice(trial->verdict, culprit->received_us)->anomalies++;
    struct findings *findings = &trial->verdict->findings[kind];
    if (findings->key_count++ >= MAX_EXAMPLES)
        return;
    struct anomaly *example = &findings->examples[findings->key_count - 1];
    example->culprit = culprit;
    add_to_proof(example, second);
    add_to_proof(example, third);
    add_to_proof(example, culprit);
}

static struct version version_after(const struct operation *write, const struct operation *value_write) {
    struct version version = {write, value_write, NEVER_US, NEVER_US};
    if (write->kind == OP_PERSIST)
        return version;
    int64_t ttl_us = write->number * US_PER_MS;
    int64_t drift_us = ttl_us * DRIFT_US_PER_SECOND / US_PER_SECOND;
    /* Servers count whole milliseconds, and a key lives through the last of them. */
    version.earliest_us = write->sent_us + ttl_us - drift_us - US_PER_MS;
    if (write->outcome == OUTCOME_YES)
        version.latest_us = write->received_us + ttl_us + drift_us + US_PER_MS;
    return version;
}

static void try_key(struct trial *trial, struct buffer *versions) {
    const struct operation *value_write = NULL;
    versions->size = 0;
    trial->final_read = NULL;
    trial->found_kinds = 0;
    for (size_t i = 0; i < trial->operation_count; i++) {
        const struct operation *operation = trial->operations[i];
        if (operation->kind == OP_FINAL_READ && operation->node == trial->final_primary)
            trial->final_read = operation;
        if (!operation_is_write(operation) || operation->outcome == OUTCOME_NO)
            continue;
        if (operation->kind == OP_CREATE || operation->kind == OP_OVERWRITE)
            value_write = operation;
        if (value_write != NULL)
            *BUFFER_PUSH(versions, struct version) = version_after(operation, value_write);
    }
    trial->versions = BUFFER_ITEMS(versions, struct version);
    trial->version_count = BUFFER_COUNT(versions, struct version);
    if (trial->version_count == 0)
        return;
    apply_deadline_rules(trial);
    apply_final_rules(trial);
    apply_event_rules(trial);
}

static struct trial open_trial(const struct history *history, struct verdict *verdict) {
    struct trial trial = {.history = history,
                          .verdict = verdict,
                          .final_primary = -1,
                          .final_term_from_us = NEVER_US,
                          .listened_from_us = NEVER_US};
    if (history->last_batch == 0)
        return trial;
    const struct batch *last = history_batch(history, history->last_batch);
    trial.final_primary = last->node;
    trial.had_one_term = last->term == 1;
    trial.final_term_from_us = history_batch(history, last->term)->received_us;
    FOR_EACH (const struct subscription, subscription, &history->subscriptions)
        if (subscription->node == last->node && subscription->until_us >= last->received_us)
            trial.listened_from_us = subscription->from_us;
    return trial;
}

/* A counting sort, which keeps each key's writes in order. Sets ends[key] to the place after its last. */
static const struct operation **sort_by_key(const struct history *history, size_t *ends) {
    FOR_EACH (const struct operation, operation, &history->operations) {
        assert(operation->key < history->key_count && operation->node < MAX_NODES);
        ends[operation->key + 1]++;
    }
    for (uint32_t key = 0; key < history->key_count; key++)
        ends[key + 1] += ends[key];
    const struct operation **sorted = memory_allocate((ends[history->key_count] + 1) * sizeof(void *));
    FOR_EACH (const struct operation, operation, &history->operations)
        sorted[ends[operation->key]++] = operation;
    return sorted;
}

struct verdict *judge(const struct history *history) {
    struct verdict *verdict = memory_allocate_zeroed(sizeof *verdict);
    measure(history, verdict);
    size_t *ends = memory_allocate_zeroed(((size_t)history->key_count + 1) * sizeof *ends);
    const struct operation **sorted = sort_by_key(history, ends);
    struct trial trial = open_trial(history, verdict);
    struct buffer versions = {0};
    for (size_t key = 0, start = 0; key < history->key_count; start = ends[key++]) {
        trial.operations = sorted + start;
        trial.operation_count = ends[key] - start;
        try_key(&trial, &versions);
    }
    buffer_release(&versions);
    free(sorted);
    free(ends);
    return verdict;
}

void verdict_destroy(struct verdict *verdict) {
    buffer_release(&verdict->outages);
    free(verdict);
}
