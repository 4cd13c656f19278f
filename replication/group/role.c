#include "replication/group/role.h"

#include <assert.h>
#include <sys/param.h>

#include "replication/disk/hooks.h"
#include "replication/group/roll.h"
#include "replication/machine.h"

static enum service service_of(const struct replication *replication) {
    if (replication->standing == STANDS_AS_REPLICA)
        return SERVICE_READ_ONLY;
    if (replication->standing == STANDS_TAKING_OVER)
        return replication->takeover.is_stranded ? SERVICE_UNCONFIRMED : SERVICE_DEFERRED;
    if (replication->handover.phase != HANDOVER_NONE)
        return SERVICE_DEFERS_WRITES;
    if (replication->roll.confirmation.mode == CONFIRMATION_FAILING)
        return SERVICE_UNCONFIRMED;
    const struct write_policy *policy = &replication->policy;
    return policy->max_lag_s > 0 && replication->roll.good_count < policy->min_good_count
               ? SERVICE_SHORT_OF_REPLICAS
               : SERVICE_FULL;
}

static void tell_host(struct replication *replication) {
    replication->service = service_of(replication);
    replication->host.service_changed(replication->host.context);
}

void role_publish(struct replication *replication) {
    if (replication->service != service_of(replication))
        tell_host(replication);
}

void role_end_generation(struct replication *replication) {
    upstream_set_down(&replication->upstream, machine_steady_us());
    replication->generation++;
    replication->has_new_generation = true;
    replication->host.wake(replication->host.context);
}

static void change_standing(struct replication *replication, enum standing standing) {
    if (replication->standing == STANDS_AS_PRIMARY)
        roll_end_reign(replication);
    replication_drop_replicas(replication);
    replication->standing = standing;
    replication->handover.phase = HANDOVER_NONE;
    replication->upstream.is_source = false;
    replication->upstream.problem[0] = '\0';
    /* Writes that were not logged belong to an epoch that no other node knows, so nothing resumes from it. */
    replication->is_logging = true;
    role_end_generation(replication);
}

static void point_upstream(struct replication *replication, const struct address *address,
                           bool accepts_any_history) {
    struct upstream *upstream = &replication->upstream;
    if (!address_equals(&upstream->address, address))
        upstream->lost_us = 0;
    upstream->heard_us = machine_steady_us();
    upstream->address = *address;
    upstream->chain.count = 0;
    upstream->accepts_any_history = accepts_any_history;
    upstream->accepted_history_id = replication->history.id;
}

static void follow(struct replication *replication, const struct address *address, bool accepts_any_history) {
    change_standing(replication, STANDS_AS_REPLICA);
    point_upstream(replication, address, accepts_any_history);
    disk_on_role_change(replication->disk);
    tell_host(replication);
}

bool replication_follow(struct replication *replication, const char *host, uint16_t port) {
    assert(replication->tls != NULL);
    struct upstream *upstream = &replication->upstream;
    struct address address = address_of(host, port);
    bool is_same = replication->standing == STANDS_AS_REPLICA && address_equals(&upstream->address, &address);
    /* Consent given while a link stands would lie in wait for the day that the primary comes back empty. And
     * before the first dial, the settings only repeat what the folder remembers. */
    if (is_same &&
        (upstream_is_linked(upstream) || upstream->accepts_any_history || !replication->has_dialled))
        return false;
    if (is_same && upstream->phase == LINK_CONNECTING) {
        /* As when Sentinel names the node that has just fenced us. That attempt is likely about to succeed.
         */
        upstream->accepts_any_history = true;
        replication->has_late_order = true;
        disk_on_role_change(replication->disk);
        replication->host.wake(replication->host.context);
    } else {
        follow(replication, &address, true);
    }
    return true;
}

void role_submit(struct replication *replication, struct ballot ballot, const struct address *address) {
    replication->promise = ballot;
    follow(replication, address, false);
}

void role_outbid(struct replication *replication, struct ballot rival) {
    replication->promise =
        (struct ballot){MAX(replication->promise.term, rival.term) + 1, replication->node_id};
    disk_on_role_change(replication->disk);
}

/* False if the node that we follow has not yet been found to be of our group. */
static bool find_old_primary(const struct replication *replication, struct old_primary *old_primary) {
    const struct upstream *upstream = &replication->upstream;
    const struct member *member = members_find(&replication->members, replication->promise.node_id);
    if (member == NULL || id_equals(member->id, replication->node_id))
        return false;
    /* A node that has only fenced us has not been a primary yet, and may hold confirmed writes as a replica.
     */
    if (ballot_compare(history_latest(&replication->history)->ballot, replication->promise) != 0)
        return false;
    *old_primary = (struct old_primary){*member, upstream->heard_us};
    /* Until a link has shown the chain, only a member is sure to have followed the primary itself. */
    bool is_direct = upstream->chain.count > 0
                         ? upstream->chain.count == 1
                         : members_find(&replication->members, replication->node_id) != NULL;
    if (!upstream->accepts_any_history && is_direct)
        old_primary->member.address =
            upstream->address; /* It is known to work, and to suit the certificate. */
    return true;
}

void role_begin_takeover(struct replication *replication, enum takeover_cause cause) {
    struct old_primary old_primary;
    bool has_old_primary = cause != TAKEOVER_RESTART && find_old_primary(replication, &old_primary);
    uint64_t now_us = machine_steady_us();
    takeover_begin(&replication->takeover, cause, replication->node_id, &replication->members,
                   has_old_primary ? &old_primary : NULL, now_us);
    change_standing(replication, STANDS_TAKING_OVER);
    if (cause != TAKEOVER_RESTART)
        role_outbid(replication, replication->promise);
    role_try_ending_takeover(replication);
}

void role_try_ending_takeover(struct replication *replication) {
    if (takeover_next(&replication->takeover, role_rank(replication), machine_steady_us()).action ==
        TAKEOVER_ENDS)
        role_end_takeover(replication);
    else
        tell_host(replication);
}

void role_end_takeover(struct replication *replication) {
    const struct takeover *takeover = &replication->takeover;
    if (takeover->count > 0 && takeover->list[0].is_old_primary)
        members_put(&replication->members,
                    &takeover->list[0].member); /* At the address that we knew it by. */
    uint64_t now_us = machine_steady_us();
    replication->clock = group_clock_lead(
        (struct clock_sample){now_us, takeover_group_time_us(takeover, &replication->clock, now_us)});
    role_lead(replication);
}

void replication_take_over(struct replication *replication) {
    if (replication->standing == STANDS_AS_REPLICA)
        role_begin_takeover(replication, TAKEOVER_ORDERED);
}

void role_fetch_from(struct replication *replication, const struct member *source) {
    role_end_generation(replication);
    replication->upstream.is_source = source != NULL;
    if (source != NULL)
        point_upstream(replication, &source->address, false);
}

void role_lead(struct replication *replication) {
    change_standing(replication, STANDS_AS_PRIMARY);
    uint64_t local_us = machine_steady_us();
    uint64_t group_us = group_clock_read(&replication->clock, local_us);
    replication->clock = group_clock_lead((struct clock_sample){local_us, group_us});
    history_open_epoch(&replication->history, replication->promise, machine_random_id(),
                       backlog_end(replication->backlog));
    disk_on_role_change(replication->disk);
    roll_begin_reign(replication);
    tell_host(replication);
}

void replication_detach(struct replication *replication) {
    replication->owes_goodbye = replication->standing == STANDS_AS_REPLICA;
    replication->history.id = machine_random_id();
    history_disown(&replication->history, machine_random_id(), backlog_end(replication->backlog));
    replication->members.count = 0;
    replication->takeover.count = 0;
    role_outbid(replication, replication->promise);
    role_lead(replication);
}
