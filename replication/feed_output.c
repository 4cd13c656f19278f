#include "replication/feed_output.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/journal.h"
#include "replication/machine.h"

enum { BATCH_BYTES = FRAME_MAX_ATTACHMENT_BYTES };

static size_t room_in_batch(const struct feed *feed) {
    size_t queued = link_queued_bytes(feed->link);
    return queued < BATCH_BYTES ? BATCH_BYTES - queued : 0;
}

static void refuse_for_overrun(struct feed *feed) {
    struct backlog *backlog = feed->replication->backlog;
    uint64_t start = archive_start(feed->replication->disk);
    uint64_t end = backlog_end(backlog);
    link_refuse(feed->link,
                "the replica fell %" PRIu64 " bytes behind and the backlog holds only %" PRIu64
                ", so it needs a full sync (hint: raise repl-backlog-size)",
                end - feed->next_offset, end - start);
}

/* Returns where the caller is to put so many bytes from next_offset on. */
static uint8_t *queue_log_slice(struct feed *feed, size_t size) {
    return link_queue(feed->link,
                      &(struct frame){.kind = FRAME_LOG_SLICE,
                                      .offset = feed->next_offset,
                                      .attachment_size = size,
                                      .may_acknowledge_late = !feed->replication->awaits_replicas});
}

/* Returns whether there is more to queue now. If not, the archive's thread wakes the feed. */
static bool queue_fetched(struct feed *feed) {
    struct payload bytes;
    if (!fetch_poll(feed->fetch, &bytes))
        return false;
    if (bytes.size > 0) {
        memcpy(queue_log_slice(feed, bytes.size), bytes.data, bytes.size);
        feed->fetched_offset = feed->next_offset += bytes.size;
    } else {
        archive_distrust(feed->replication->disk, feed->next_offset + 1);
        refuse_for_overrun(feed);
    }
    fetch_destroy(feed->fetch);
    feed->fetch = NULL;
    return bytes.size > 0;
}

/* Returns whether there is more to queue. */
static bool queue_log(struct feed *feed) {
    if (feed->fetch != NULL)
        return queue_fetched(feed);
    struct replication *replication = feed->replication;
    uint64_t end = disk_feedable_offset(replication->disk);
    uint64_t unsent = end - MIN(feed->next_offset, end);
    size_t room = room_in_batch(feed);
    size_t size = MIN(unsent, room);
    uint64_t batch_end = feed->next_offset + size;
    while (feed->next_offset < batch_end) {
        size_t queued = link_queued_bytes(feed->link);
        size_t slice_size = MIN(batch_end - feed->next_offset, FRAME_LOG_SLICE_BYTES);
        if (!backlog_read(replication->backlog, feed->next_offset, queue_log_slice(feed, slice_size),
                          slice_size)) {
            link_unqueue(feed->link, queued);
            feed->fetch = fetch_start(replication->disk, feed->next_offset, batch_end - feed->next_offset);
            return false;
        }
        feed->next_offset += slice_size;
    }
    return unsent > size;
}

static void read_piece(struct feed *feed) {
    struct replication *replication = feed->replication;
    feed->piece = (struct payload){0};
    lock_host(replication);
    /* Once dismissed, the data may be another primary's. */
    bool is_dismissed = feed->is_dismissed;
    enum snapshot_progress progress =
        is_dismissed
            ? SNAPSHOT_CONTINUES
            : replication->host.snapshot_read(replication->host.context, feed->snapshot, &feed->piece);
    feed->next_offset = backlog_end(replication->backlog);
    unlock_host(replication);
    feed->is_last_piece = progress == SNAPSHOT_COMPLETE;
    if (progress == SNAPSHOT_FAILED)
        link_refuse(feed->link, "the full sync could not keep up with the primary's writes, or the data was "
                                "replaced meanwhile (hint: raise repl-backlog-size)");
}

static void queue_piece(struct feed *feed) {
    size_t room = room_in_batch(feed);
    size_t size = MIN(feed->piece.size, room);
    struct frame slice = {
        .kind = FRAME_SNAPSHOT_SLICE, .ends_piece = size == feed->piece.size, .attachment_size = size};
    memcpy(link_queue(feed->link, &slice), feed->piece.data, size);
    feed->piece.data = (const uint8_t *)feed->piece.data + size;
    feed->piece.size -= size;
}

static void end_snapshot(struct feed *feed) {
    struct replication *replication = feed->replication;
    lock_host(replication);
    replication->host.snapshot_close(replication->host.context, feed->snapshot);
    /* The copy stands for the log since the welcome, but not for the lists of members in it. */
    if (replication->roll.count > 0 && replication->members.version >= feed->needed_offset)
        journal_append_members(replication);
    feed->phase = FEED_SENDING_LOG;
    unlock_host(replication);
    feed->snapshot = NULL;
    link_queue(feed->link, &(struct frame){.kind = FRAME_SNAPSHOT_END, .offset = feed->next_offset});
}

/* Returns whether there is more to queue. The copy is not to be adopted before we have written all of it. */
static bool queue_snapshot(struct feed *feed, uint64_t turn_end_us) {
    do {
        if (feed->piece.size > 0)
            queue_piece(feed);
        else if (!feed->is_last_piece)
            read_piece(feed);
        else if (disk_feedable_offset(feed->replication->disk) >= feed->next_offset)
            end_snapshot(feed);
        else
            return false;
    } while (feed->phase == FEED_SENDING_SNAPSHOT && link_problem(feed->link) == NULL &&
             room_in_batch(feed) > 0 && (feed->piece.size > 0 || machine_steady_us() < turn_end_us));
    return true;
}

/* Returns whether there is more to queue. */
static bool queue_batch(struct feed *feed, uint64_t turn_end_us) {
    if (feed->owes_pong)
        link_queue(feed->link, &(struct frame){.kind = FRAME_PONG, .pong = feed->pong});
    if (feed->owes_handover)
        link_queue(feed->link, &(struct frame){.kind = FRAME_HANDOVER});
    feed->owes_pong = feed->owes_handover = false;
    return feed->phase == FEED_SENDING_LOG ? queue_log(feed) : queue_snapshot(feed, turn_end_us);
}

void feed_send(struct feed *feed) {
    struct backlog *backlog = feed->replication->backlog;
    if (feed->phase == FEED_SENDING_LOG && feed->next_offset < backlog_start(backlog) &&
        feed->next_offset < archive_start(feed->replication->disk))
        refuse_for_overrun(feed);

    /* A turn lasts until it has sent what clients wrote since the last one. Were it only timed, busy clients
     * could leave behind a replica that is well able to keep up. */
    uint64_t end_offset = disk_feedable_offset(feed->replication->disk);
    uint64_t owed_bytes = end_offset - MIN(feed->seen_end_offset, end_offset);
    feed->seen_end_offset = end_offset;
    uint64_t turn_end_us = machine_steady_us() + LINK_TURN_US;

    for (bool has_more = link_flush(feed->link); has_more;) {
        has_more = queue_batch(feed, turn_end_us);
        size_t batch_bytes = link_queued_bytes(feed->link);
        owed_bytes = batch_bytes > 0 && batch_bytes < owed_bytes ? owed_bytes - batch_bytes : 0;
        if (!link_flush(feed->link))
            return;
        if (has_more && owed_bytes == 0 && machine_steady_us() >= turn_end_us) {
            link_yield(feed->link);
            return;
        }
    }
}
