#include "replication/group/roll.h"

#include <inttypes.h>
#include <sys/param.h>

#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/group/role.h"
#include "replication/journal.h"
#include "replication/machine.h"

enum {
    TICK_US = 50000,
    /* A longer gap between updates means that this node stood still, which is not held against its members.
     */
    LONGEST_GAP_US = 200000,
    /* A large record gets this long per byte, beyond the timeout, to cross the link and be applied. */
    RECORD_BYTES_PER_US = 20,
};

static const uint64_t absence_limit_us = UINT64_C(600) * 1000000;

static struct attendance *attendance_of(struct roll *roll, struct id id) {
    for (size_t i = 0; i < roll->count; i++)
        if (id_equals(roll->list[i].id, id))
            return &roll->list[i];
    return NULL;
}

static void enrol(struct replication *replication, struct id id, bool counts) {
    struct roll *roll = &replication->roll;
    uint64_t now_us = machine_steady_us();
    roll->list[roll->count++] = (struct attendance){.id = id,
                                                    .vote.counts = counts,
                                                    .joined_offset = backlog_end(replication->backlog),
                                                    .joined_us = now_us,
                                                    .confirming_us = now_us};
}

void roll_begin_reign(struct replication *replication) {
    struct roll *roll = &replication->roll;
    const struct members *members = &replication->members;
    roll->count = 0;
    for (size_t i = 0; i < members->count; i++)
        if (!id_equals(members->list[i].id, replication->node_id))
            enrol(replication, members->list[i].id, true);
    /* Even an idle primary must write something, or a log from before it could rank above its own. */
    if (roll->count > 0)
        journal_append_members(replication);
    roll->confirmation = confirmation_begin(roll->count, backlog_end(replication->backlog));
    roll->updated_us = roll->tick_us = machine_steady_us();
    roll->recent_offset = roll->tick_offset = backlog_end(replication->backlog);
    roll->largest_record_bytes = 0;
    roll_update(replication);
}

void roll_end_reign(struct replication *replication) {
    struct roll *roll = &replication->roll;
    uint64_t end_offset = backlog_end(replication->backlog);
    roll->count = 0;
    roll->confirmation = (struct confirmation){0};
    pthread_mutex_lock(&roll->mutex);
    roll->last_reign_offset = MIN(roll->confirmed_offset, end_offset);
    roll->is_last_reign_replaced = false;
    roll->reign++;
    roll->confirmed_offset = UINT64_MAX;
    roll->is_failing = false;
    pthread_mutex_unlock(&roll->mutex);
}

void roll_on_append(struct roll *roll, size_t size, uint64_t end_offset) {
    if (size >= roll->largest_record_bytes || roll->largest_record_end <= roll->confirmed_offset) {
        roll->largest_record_bytes = size;
        roll->largest_record_end = end_offset;
    }
}

void roll_dismiss(struct replication *replication, struct id id, const char *reason) {
    struct roll *roll = &replication->roll;
    struct attendance *attendance = attendance_of(roll, id);
    if (attendance == NULL)
        return;
    const struct address *address = &members_find(&replication->members, id)->address;
    report_notice(&replication->reporter, "%s:%u is no longer a member: %s", address->host, address->port,
                  reason);
    *attendance = roll->list[--roll->count];
    members_remove(&replication->members, id);
    journal_append_members(replication);
    replication->host.wake(replication->host.context);
}

/* A node that lost its data comes back at its old address under a new id, and may even have become the
 * primary. Its old link may still stand. */
static void dismiss_predecessor(struct replication *replication, const struct feed *feed) {
    const struct members *members = &replication->members;
    for (size_t i = members->count; i-- > 0;) {
        const struct member *other = &members->list[i];
        bool is_taken = address_equals(&other->address, &feed->address) ||
                        address_equals(&other->address, &feed->own_address);
        if (!is_taken || id_equals(other->id, feed->node_id))
            continue;
        struct feed *old_feed = feed_of(replication, other->id);
        if (!feed_is_lively(feed) || (old_feed != NULL && feed_is_lively(old_feed)))
            continue;
        if (old_feed != NULL)
            old_feed->is_dismissed = true;
        roll_dismiss(replication, other->id, "another node has its address");
    }
}

static void admit_if_caught_up(struct replication *replication, const struct feed *feed) {
    struct members *members = &replication->members;
    struct member member = {feed->node_id, feed->address};
    bool is_new = attendance_of(&replication->roll, member.id) == NULL;
    if (is_new && feed->acknowledged_offset < replication->roll.recent_offset)
        return;
    dismiss_predecessor(replication, feed);
    if (!members_put(members, &member))
        return;
    journal_append_members(replication);
    if (is_new) {
        enrol(replication, member.id, false);
        report_notice(&replication->reporter, "replica %s:%u is now a member", member.address.host,
                      member.address.port);
    }
}

/* A write that only a newcomer holds would be missed by a takeover that does not know of it. So a newcomer
 * counts once the others do, or have had their time to. */
static bool is_known_to_all(struct replication *replication, const struct attendance *newcomer,
                            uint64_t now_us) {
    const struct roll *roll = &replication->roll;
    if (now_us - newcomer->joined_us >= replication->policy.ack_timeout_ms * 1000 / 2)
        return true;
    for (size_t i = 0; i < roll->count; i++)
        if (roll->list[i].vote.offset < newcomer->joined_offset)
            return false;
    return true;
}

static void hear_feeds(struct replication *replication, uint64_t now_us) {
    struct roll *roll = &replication->roll;
    roll->good_count = 0;
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry) {
        /* A replica says that it is up before its first acknowledgement arrives, and is good from then on. */
        if (!feed_is_current(feed) || feed->phase != FEED_SENDING_LOG)
            continue;
        roll->good_count +=
            (now_us - MIN(link_heard_us(feed->link), now_us)) / 1000000 <= replication->policy.max_lag_s;
        if (!feed->has_acknowledged)
            continue;
        admit_if_caught_up(replication, feed);
        struct attendance *attendance = attendance_of(roll, feed->node_id);
        if (attendance == NULL)
            continue;
        if (feed->acknowledged_offset > attendance->vote.offset ||
            feed->acknowledged_offset >= roll->recent_offset)
            attendance->confirming_us = MIN(link_heard_us(feed->link), now_us);
        attendance->vote.offset = feed->acknowledged_offset;
    }
}

/* Only while another confirms: a primary that is cut off from all must not come to think itself alone. */
static void dismiss_absent(struct replication *replication, uint64_t now_us) {
    struct roll *roll = &replication->roll;
    const struct attendance *absent = NULL;
    bool is_any_confirming = false;
    for (const struct attendance *attendance = roll->list; attendance < roll->list + roll->count;
         attendance++) {
        uint64_t away_us = now_us - MIN(attendance->confirming_us, now_us);
        if (away_us >= absence_limit_us)
            absent = attendance;
        is_any_confirming |= away_us < TAKEOVER_PATIENCE_US && attendance->vote.offset >= roll->recent_offset;
    }
    if (absent != NULL && is_any_confirming)
        roll_dismiss(replication, absent->id, "it has been away for ten minutes");
}

static void report_mode(struct replication *replication, enum confirmation_mode before) {
    enum confirmation_mode mode = replication->roll.confirmation.mode;
    if (mode == CONFIRMATION_WAIVED)
        report_warning(&replication->reporter,
                       "going on alone: the only replica has confirmed nothing for %" PRIu64
                       " ms, so new writes "
                       "are on this node only (hint: a group of three never acknowledges such a write)",
                       replication->policy.ack_timeout_ms);
    else if (mode == CONFIRMATION_FAILING)
        report_warning(&replication->reporter,
                       "refusing writes: too few of the %zu replicas have confirmed anything for %" PRIu64
                       " ms (hint: bring one back, or give up those that are gone with LAPSE.FORGET)",
                       replication->roll.count, replication->policy.ack_timeout_ms);
    else if (mode == CONFIRMATION_AWAITED && before != CONFIRMATION_NOT_NEEDED)
        report_notice(&replication->reporter, "replicas are confirming writes again");
}

static void count_votes(struct replication *replication, uint64_t now_us) {
    struct roll *roll = &replication->roll;
    struct vote votes[MAX_MEMBERS];
    for (size_t i = 0; i < roll->count; i++) {
        roll->list[i].vote.counts |= is_known_to_all(replication, &roll->list[i], now_us);
        votes[i] = roll->list[i].vote;
    }
    bool is_largest_waiting = roll->largest_record_end > roll->confirmed_offset;
    struct confirmation_facts facts = {
        .votes = votes,
        .member_count = roll->count,
        .wanted_count = replication->policy.ack_count,
        .end_offset = backlog_end(replication->backlog),
        .sent_offset = MIN(disk_feedable_offset(replication->disk), roll->tick_offset),
        .recent_offset = roll->recent_offset,
        .elapsed_us = MIN(now_us - roll->updated_us, LONGEST_GAP_US),
        .timeout_us = replication->policy.ack_timeout_ms * 1000 +
                      (is_largest_waiting ? roll->largest_record_bytes / RECORD_BYTES_PER_US : 0),
    };
    roll->updated_us = now_us;
    confirmation_update(&roll->confirmation, &facts);
}

void roll_update(struct replication *replication) {
    struct roll *roll = &replication->roll;
    if (replication->standing != STANDS_AS_PRIMARY)
        return;
    uint64_t now_us = machine_steady_us();
    enum confirmation_mode mode_before = roll->confirmation.mode;
    uint64_t offset_before = roll->confirmed_offset;
    hear_feeds(replication, now_us);
    dismiss_absent(replication, now_us);
    count_votes(replication, now_us);
    if (now_us - roll->tick_us >= TICK_US) {
        roll->recent_offset = roll->tick_offset;
        roll->tick_offset = backlog_end(replication->backlog);
        roll->tick_us = now_us;
    }

    bool has_new_mode = roll->confirmation.mode != mode_before;
    roll->is_failing = roll->confirmation.mode == CONFIRMATION_FAILING;
    roll->confirmed_offset = confirmation_offset(&roll->confirmation);
    if (has_new_mode)
        report_mode(replication, mode_before);
    role_publish(replication);
    if (has_new_mode || roll->confirmed_offset != offset_before)
        replication->host.progressed(replication->host.context);
}
