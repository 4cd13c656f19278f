#include "replication/group.h"

#include "replication/disk.h"
#include "replication/feed.h"
#include "replication/group/role.h"

enum service group_service(const struct replication *replication) {
    return replication->service;
}

uint64_t group_confirmed_offset(const struct replication *replication) {
    return replication->roll.confirmed_offset;
}

uint64_t group_reign(const struct replication *replication) {
    return replication->roll.reign;
}

uint64_t group_inherited_offset(const struct replication *replication) {
    return replication->roll.confirmation.inherited_offset;
}

static enum fate fate_in_past_reign(struct replication *replication, uint64_t reign, uint64_t offset) {
    const struct roll *roll = &replication->roll;
    if (reign + 1 != roll->reign || offset > roll->last_reign_offset || roll->is_last_reign_replaced)
        return FATE_UNKNOWN;
    return offset <= disk_safe_offset(replication) ? FATE_SAFE : FATE_PENDING;
}

enum fate group_fate(struct replication *replication, uint64_t reign, uint64_t offset) {
    struct roll *roll = &replication->roll;
    pthread_mutex_lock(&roll->mutex);
    enum fate fate;
    if (reign != roll->reign)
        fate = fate_in_past_reign(replication, reign, offset);
    else if (offset > roll->confirmed_offset)
        fate = roll->is_failing ? FATE_UNKNOWN : FATE_PENDING;
    else
        fate = offset <= disk_safe_offset(replication) ? FATE_SAFE : FATE_PENDING;
    pthread_mutex_unlock(&roll->mutex);
    return fate;
}

bool group_is_caught_up(const struct replication *replication) {
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed_is_current(feed) && feed->has_acknowledged &&
            feed->acknowledged_offset < backlog_end(replication->backlog))
            return false;
    return true;
}

/* Nobody answers, so all are away. The address is NULL for all of them. */
static size_t forget_while_stranded(struct replication *replication, const struct address *address) {
    struct takeover *takeover = &replication->takeover;
    size_t count_before = takeover->count;
    for (size_t i = count_before; i-- > 0;) {
        struct member member = takeover->list[i].member;
        if (address != NULL && !address_equals(&member.address, address))
            continue;
        report_notice(&replication->reporter, "%s:%u is no longer a member: LAPSE.FORGET says so",
                      member.address.host, member.address.port);
        takeover_forget(takeover, member.id);
        members_remove(&replication->members, member.id);
    }
    role_try_ending_takeover(replication);
    return count_before - takeover->count;
}

size_t group_forget(struct replication *replication, const char *host, uint16_t port) {
    struct address address = address_of(host != NULL ? host : "", port);
    if (replication->standing == STANDS_TAKING_OVER)
        return forget_while_stranded(replication, host != NULL ? &address : NULL);
    size_t count_before = replication->roll.count;
    for (size_t i = replication->members.count; i-- > 0;) {
        struct member member = replication->members.list[i];
        struct feed *feed = feed_of(replication, member.id);
        bool is_away = !feed_is_lively(feed);
        if (!is_away || (host != NULL && !address_equals(&member.address, &address)))
            continue;
        if (feed != NULL)
            feed->is_dismissed = true;
        roll_dismiss(replication, member.id, "LAPSE.FORGET says so");
    }
    size_t count = count_before - replication->roll.count;
    roll_update(replication);
    return count;
}
