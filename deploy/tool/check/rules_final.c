/* What the nodes hold once they are quiet. */
#include "deploy/tool/check/trial.h"

static void find_lost_writes(struct trial *trial) {
    uint64_t lost = 0;
    for (size_t i = 0; i < trial->version_count; i++) {
        const struct version *version = &trial->versions[i];
        if (version_is_certain(version) && version->write->batch > trial->final_read->batch) {
            trial_convict(trial, WRITE_LOST, version->write, trial->final_read, NULL);
            lost++;
        }
    }
    /* The deadline rules find a write that is missing from the middle of a term. */
    trial->verdict->lost_writes += lost > 0 ? lost : (trial->found_kinds & 1U << WRITE_LOST) != 0;
}

static void compare_nodes(struct trial *trial, const struct operation *on_primary,
                          const struct version *version) {
    for (size_t i = 0; i < trial->operation_count; i++) {
        const struct operation *other = trial->operations[i];
        if (other->kind == on_primary->kind && trial_version_at(trial, other->batch) == version &&
            (other->outcome != on_primary->outcome || other->number != on_primary->number))
            trial_convict(trial, NODES_DIFFER, other, on_primary, version != NULL ? version->write : NULL);
    }
}

void apply_final_rules(struct trial *trial) {
    if (trial->final_read == NULL)
        return;
    find_lost_writes(trial);
    const struct version *version = trial_version_at(trial, trial->final_read->batch);
    /* A write of unknown outcome may have landed at any time, so the key may expire between two reads. */
    if (version != NULL && !version_is_certain(version))
        return;
    compare_nodes(trial, trial->final_read, version);
    for (size_t i = 0; i < trial->operation_count; i++) {
        const struct operation *operation = trial->operations[i];
        if (operation->kind == OP_READ_DEADLINE && operation->node == trial->final_primary) {
            compare_nodes(trial, operation, version);
            return;
        }
    }
}
