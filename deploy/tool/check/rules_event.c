/* The `expired` events of a key: one on the primary, however late. */
#include "deploy/tool/check/measure.h"
#include "deploy/tool/check/trial.h"

static void judge_silence(struct trial *trial, bool was_announced) {
    const struct operation *read = trial->final_read;
    if (read == NULL || read->outcome != OUTCOME_NO)
        return;
    /* The final read makes the primary expire the key, if nothing did before. But a key that fell due before
     * the last term may have been expired by another node, and announced only there. */
    const struct version *version = trial_version_at(trial, read->batch);
    if (!version_is_certain(version) || version->latest_us > read->sent_us ||
        version->earliest_us - trial->history->tolerance_us < trial->final_term_from_us ||
        version->write->sent_us < trial->listened_from_us)
        return;
    trial->verdict->awaited_events++;
    if (!was_announced && !(trial->found_kinds & (1U << GONE_EARLY | 1U << WRITE_LOST)))
        trial_convict(trial, EVENT_MISSING, read, version->write, NULL);
}

static void time_event(struct trial *trial, const struct operation *event) {
    const struct version *version = &trial->versions[trial->version_count - 1];
    if (key_is_left_alone(event->key) && version_is_certain(version))
        measure_expiry_lag(trial->verdict, event->received_us,
                           event->received_us - (version->earliest_us + version->latest_us) / 2);
}

/* A failover can undo an expiry on a node, which then rightly announces the new primary's. */
static bool no_failover_follows(const struct trial *trial, const struct operation *event) {
    return trial->had_one_term ||
           (event->node == trial->final_primary && event->received_us > trial->final_term_from_us);
}

void apply_event_rules(struct trial *trial) {
    const struct operation *announced[MAX_NODES] = {0};
    bool is_timed = false;
    for (size_t i = 0; i < trial->operation_count; i++) {
        const struct operation *event = trial->operations[i];
        if (event->kind != OP_EXPIRED_EVENT)
            continue;
        const struct operation *earlier = announced[event->node];
        if (earlier != NULL && no_failover_follows(trial, earlier))
            trial_convict(trial, EVENT_DOUBLED, event, earlier,
                          trial->versions[trial->version_count - 1].write);
        announced[event->node] = event;
        if (!is_timed)
            time_event(trial, event);
        is_timed = true;
    }
    if (trial->final_primary >= 0)
        judge_silence(trial, announced[trial->final_primary] != NULL);
}
