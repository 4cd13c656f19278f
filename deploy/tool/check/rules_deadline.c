/* Whether a key was there when it should have been, and only then. */
#include "deploy/tool/check/trial.h"

/* What primaries said of the key. Any of these may be NULL. */
struct testimony {
    const struct operation *first_gone, *last_there;
    bool was_ever_there; /* On any node. */
};

static bool is_read(const struct operation *operation) {
    return operation->kind == OP_READ || operation->kind == OP_FINAL_READ;
}

/* The version that an operation met, if its reply tells whether the key was there. A renewal tells as much as
 * a read does. Operations come in order, and applied counts the versions made so far. */
static const struct version *version_met(const struct trial *trial, const struct operation *operation,
                                         size_t *applied) {
    const struct version *met = NULL;
    if (is_read(operation)) {
        met = trial_version_at(trial, operation->batch);
    } else if (operation_is_write(operation)) {
        met = *applied > 0 ? &trial->versions[*applied - 1] : NULL;
        if (*applied < trial->version_count && trial->versions[*applied].write == operation)
            ++*applied;
        /* PERSIST also answers 0 for a key that has no deadline. */
        if (met != NULL && operation->kind == OP_PERSIST && met->write->kind == OP_PERSIST)
            return NULL;
    }
    return version_is_certain(met) && operation->outcome != OUTCOME_UNKNOWN ? met : NULL;
}

static struct testimony hear_primaries(const struct trial *trial) {
    struct testimony heard = {0};
    for (size_t i = 0, applied = 0; i < trial->operation_count; i++) {
        const struct operation *operation = trial->operations[i];
        bool tells = version_met(trial, operation, &applied) != NULL;
        bool is_there = tells && operation->outcome == OUTCOME_YES;
        bool is_gone = tells ? !is_there : operation->kind == OP_EXPIRED_EVENT;
        heard.was_ever_there |= is_there;
        if (!operation->is_on_primary)
            continue;
        if (is_there && (heard.last_there == NULL || operation->sent_us > heard.last_there->sent_us))
            heard.last_there = operation;
        if (is_gone && (heard.first_gone == NULL || operation->received_us < heard.first_gone->received_us))
            heard.first_gone = operation;
    }
    return heard;
}

static void judge_presence(struct trial *trial, const struct testimony *heard,
                           const struct operation *operation, const struct version *met) {
    int64_t asked_us = operation->sent_us - trial->history->tolerance_us;
    /* A node that has yet to get a renewal does no harm by serving the key for as long as that allows. */
    const struct version *last = is_read(operation) ? &trial->versions[trial->version_count - 1] : met;
    const struct version *longer = last->latest_us > met->latest_us ? last : met;
    if (operation->is_on_primary && heard->first_gone != NULL && asked_us > heard->first_gone->received_us)
        trial_convict(trial, CAME_BACK, operation, last->write, heard->first_gone);
    else if (asked_us > longer->latest_us)
        trial_convict(trial, SERVED_LATE, operation, longer->write, NULL);
    else if (is_read(operation) && operation->number != met->value_write->batch)
        trial_convict(trial, operation->is_on_primary ? WRITE_LOST : NODES_DIFFER, operation,
                      met->value_write, NULL);
}

static void judge_absence(struct trial *trial, const struct testimony *heard,
                          const struct operation *operation, const struct version *met) {
    if (operation->received_us + trial->history->tolerance_us >= met->earliest_us)
        return;
    /* A fast clock cannot hide a key that has no deadline. */
    bool cannot_be_hidden = met->write->kind == OP_PERSIST;
    bool primary_kept_it = heard->last_there != NULL && heard->last_there->batch >= met->write->batch &&
                           (heard->first_gone == NULL || heard->last_there->sent_us > operation->received_us);
    if (!operation->is_on_primary && cannot_be_hidden && primary_kept_it)
        trial_convict(trial, REPLICA_DELETED, operation, met->write, heard->last_there);
    else if (operation->is_on_primary && !heard->was_ever_there && operation->node == met->write->node)
        trial_convict(trial, WRITE_LOST, operation, met->write, NULL);
    else
        trial_convict(trial, GONE_EARLY, operation, met->write, NULL);
}

void apply_deadline_rules(struct trial *trial) {
    struct testimony heard = hear_primaries(trial);
    for (size_t i = 0, applied = 0; i < trial->operation_count; i++) {
        const struct operation *operation = trial->operations[i];
        const struct version *met = version_met(trial, operation, &applied);
        if (met != NULL && operation->outcome == OUTCOME_YES)
            judge_presence(trial, &heard, operation, met);
        else if (met != NULL)
            judge_absence(trial, &heard, operation, met);
    }
}
