/* The judge's view of one key. judge.c makes it, and rules_*.c look for anomalies in it. */
#pragma once

#include "deploy/tool/check/verdict.h"

#define NEVER_US (INT64_MAX / 2)

/* What a key is after a write that took effect, or may have. */
struct version {
    const struct operation *write;
    const struct operation *value_write; /* The last SET. */
    /* The server read its clock between the request and the reply, so the deadline lies between these. */
    int64_t earliest_us, latest_us;
};

struct trial {
    const struct history *history;
    struct verdict *verdict;

    /* Of the whole history. */
    int final_primary; /* -1 if there were no final reads. */
    bool had_one_term;
    int64_t final_term_from_us; /* From here on, one node was the primary. */
    int64_t listened_from_us;   /* From here on, none of that node's events was missed. */

    /* Of the key. */
    const struct operation *const *operations;
    size_t operation_count;
    const struct version *versions; /* At least one, in order. */
    size_t version_count;
    const struct operation *final_read; /* On the primary, or NULL. */
    unsigned found_kinds;
};

/* The key on a node that has applied the batches up to this one. NULL before it is created. */
const struct version *trial_version_at(const struct trial *trial, uint32_t batch);
/* Counts at most one anomaly of each kind for the key. The other operations of the proof may be NULL. */
void trial_convict(struct trial *trial, enum anomaly_kind kind, const struct operation *culprit,
                   const struct operation *second, const struct operation *third);

static inline bool version_is_certain(const struct version *version) {
    return version != NULL && version->write->outcome == OUTCOME_YES;
}

void apply_deadline_rules(struct trial *trial);
void apply_final_rules(struct trial *trial);
void apply_event_rules(struct trial *trial);
