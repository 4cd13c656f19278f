#include "replication/restart.h"

#include <sys/param.h>

#include "replication/group/role.h"

struct role restart_role_to_save(const struct replication *replication) {
    const struct upstream *upstream = &replication->upstream;
    struct role role = {
        .node_id = replication->node_id, .promise = replication->promise, .members = replication->members};
    if (replication->standing == STANDS_AS_REPLICA) {
        role.primary = upstream->address;
        role.accepts_any_history = upstream->accepts_any_history;
        role.accepted_history_id = upstream->accepted_history_id;
    }
    return role;
}

void restart_restore_role(struct replication *replication, const struct role *role, bool is_copy) {
    struct upstream *upstream = &replication->upstream;
    bool is_replica = role->primary.host[0] != '\0';
    if (!is_copy)
        replication->node_id = role->node_id;

    bool was_given_another =
        !replication_is_primary(replication) && !address_equals(&upstream->address, &role->primary);
    if (is_replica && !was_given_another) {
        replication_follow(replication, role->primary.host, role->primary.port);
        upstream->accepts_any_history = role->accepts_any_history;
        upstream->accepted_history_id = role->accepted_history_id;
    }
}

/* A copy of a folder is another node, and must not act in the original's group. */
static void restore_group(struct replication *replication, const struct label *state,
                          const struct history *history) {
    const struct role *role = &state->role;
    replication->promise = history_latest(history)->ballot;
    if (id_equals(state->lineage.history.id, history->id)) {
        if (ballot_compare(role->promise, replication->promise) > 0)
            replication->promise = role->promise;
        if (id_equals(role->node_id, replication->node_id))
            replication->members = role->members;
    }
    if (replication_is_primary(replication) && !id_equals(replication->promise.node_id, replication->node_id))
        replication->promise = (struct ballot){replication->promise.term + 1, replication->node_id};
}

/* A primary always opens an epoch: it cannot know that these files are not a backup or short of a
 * tail, and so that no replica holds other writes at the offsets to come. */
static void restore_history(struct replication *replication, struct stored_log log) {
    replication->history = log.lineage->history;
    replication->is_logging |= !log.lineage->has_unlogged_writes;
    if (log.lineage->has_unlogged_writes) {
        history_disown(&replication->history, machine_random_id(), log.end_offset);
        if (replication_is_primary(replication))
            replication->history.epochs[0].ballot = replication->promise;
    } else if (replication_is_primary(replication)) {
        history_open_epoch(&replication->history, replication->promise, machine_random_id(), log.end_offset);
    }
}

static bool has_other_members(const struct replication *replication) {
    const struct members *members = &replication->members;
    return members->count > (members_find(members, replication->node_id) != NULL ? 1 : 0);
}

/* The state has the freshest anchor, unless a full sync has since brought another group's data. */
static void restore_clock(struct replication *replication, const struct lineage *state, struct stored_log log,
                          const struct clock_anchor *now) {
    const struct lineage *data = log.lineage;
    bool is_state_fresher =
        id_equals(state->history.id, data->history.id) && state->clock.group_us >= data->clock.group_us;
    uint64_t projected_us = clock_anchor_project(is_state_fresher ? &state->clock : &data->clock, now);
    struct clock_sample sample = {now->local_us, MAX(projected_us, log.last_time_us)};
    replication->clock =
        replication_is_primary(replication) ? group_clock_lead(sample) : group_clock_follow(sample);
    replication->clock.is_guess = !replication_is_primary(replication) || has_other_members(replication);
}

void restart_restore_log(struct replication *replication, const struct label *state, struct stored_log log,
                         const struct clock_anchor *now) {
    if (log.lineage->history.epoch_count == 0)
        return;
    restore_group(replication, state, &log.lineage->history);
    restore_history(replication, log);
    restore_clock(replication, &state->lineage, log, now);
}

void restart_rejoin(struct replication *replication) {
    replication->upstream.heard_us = machine_steady_us(); /* Our own absence is not the primary's silence. */
    if (replication_is_primary(replication) && has_other_members(replication))
        role_begin_takeover(replication, TAKEOVER_RESTART);
}
