#include "replication/status.h"

#include <stdio.h>
#include <string.h>

#include "replication/allocate.h"
#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/machine.h"

static void write_id(char text[STATUS_ID_BYTES], struct id id) {
    for (size_t i = 0; i < ID_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", id.bytes[i]);
}

static uint64_t ms_since(uint64_t then_us) {
    return (machine_steady_us() - then_us) / 1000;
}

/* -1 for a time of 0, which stands for never. */
static int64_t ms_since_or_never(uint64_t then_us) {
    return then_us != 0 ? (int64_t)ms_since(then_us) : -1;
}

static void describe_epochs(const struct history *history, struct replication_status *status) {
    const struct epoch *latest = history_latest(history);
    bool has_previous = history->epoch_count > 1;
    write_id(status->epoch_id, latest->id);
    write_id(status->previous_epoch_id, has_previous ? latest[-1].id : (struct id){0});
    status->epoch_start_offset = has_previous ? (int64_t)latest->start_offset : -1;
}

static void describe_primary(const struct upstream *upstream, struct primary_status *status) {
    memcpy(status->host, upstream->address.host, sizeof status->host);
    memcpy(status->problem, upstream->problem, sizeof status->problem);
    status->port = upstream->address.port;
    status->phase = upstream->phase;
    status->lag_ms = ms_since_or_never(upstream_fresh_us(upstream));
    status->clock_offset_ms = upstream->clock_offset_ms;
    status->chain_depth = upstream->chain.count;
    status->sync_read_bytes = upstream->sync_read_bytes;
    if (upstream->phase == LINK_UP) {
        status->silent_ms = (int64_t)ms_since(upstream->heard_us);
    } else {
        status->silent_ms = -1;
        status->down_ms = ms_since_or_never(upstream->lost_us);
    }
}

static void describe_replica(const struct feed *feed, struct replica_status *status) {
    memcpy(status->address, feed->address.host, sizeof status->address);
    status->port = feed->address.port;
    status->is_syncing = !feed->has_acknowledged;
    status->acknowledged_offset = feed->acknowledged_offset;
    status->silent_ms = ms_since(link_heard_us(feed->link));
    bool has_all =
        feed->has_acknowledged && feed->acknowledged_offset >= backlog_end(feed->replication->backlog);
    status->lag_ms = has_all ? 0 : ms_since_or_never(feed->fresh_us);
    status->clock_offset_ms = feed->clock_offset_ms;
}

static void describe_group(struct replication *replication, struct group_status *status) {
    *status = (struct group_status){
        .epoch = replication->promise.term,
        .is_taking_over = replication->standing == STANDS_TAKING_OVER,
        .unheard_count = takeover_count_unheard(&replication->takeover),
        .confirmation = replication->roll.confirmation.mode,
        .confirmed_offset = replication->roll.confirmation.offset,
        .good_replica_count = replication->roll.good_count,
    };
    for (size_t i = 0; i < replication->members.count; i++) {
        const struct member *member = &replication->members.list[i];
        if (id_equals(member->id, replication->node_id))
            continue;
        struct member_status *described = &status->members[status->member_count++];
        const struct feed *feed = feed_of(replication, member->id);
        memcpy(described->host, member->address.host, sizeof described->host);
        described->port = member->address.port;
        described->is_present = feed_is_lively(feed);
    }
}

struct replication_status *replication_status(struct replication *replication) {
    size_t count = 0;
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        count++;
    struct replication_status *status = allocate_zeroed(sizeof *status + count * sizeof status->replicas[0]);
    *status = (struct replication_status){
        .is_primary = replication->standing != STANDS_AS_REPLICA,
        .offset = backlog_end(replication->backlog),
        .is_logging = replication->is_logging,
        .backlog_start_offset = archive_start(replication->disk),
        .backlog_memory_bytes = backlog_memory_bytes(replication->backlog),
        .full_syncs = replication->full_syncs,
        .resumes_accepted = replication->resumes_accepted,
        .resumes_refused = replication->resumes_refused,
        .sent_bytes = replication->traffic.sent_bytes,
        .received_bytes = replication->traffic.received_bytes,
    };
    describe_epochs(&replication->history, status);
    describe_group(replication, &status->group);
    if (!status->is_primary)
        describe_primary(&replication->upstream, &status->primary);
    /* A full sync is over when a restart would not need another. */
    if (status->primary.phase == LINK_UP && disk_is_rebasing(replication->disk))
        status->primary.phase = LINK_SYNCING;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed_is_current(feed))
            describe_replica(feed, &status->replicas[status->replica_count++]);
    return status;
}
