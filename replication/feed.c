#include "replication/feed.h"

#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/admission.h"
#include "replication/allocate.h"
#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/feed_output.h"
#include "replication/machine.h"

enum {
    HELLO_TIMEOUT_S = 5,
    MAX_FRAMES_PER_TURN = 256,
    MIN_SNAPSHOT_WAITING_BYTES = 64 << 20, /* So that a small backlog does not rule out a full sync. */
};

/* Locked. A replica that dials again has given up its old link, which must not be counted twice. */
static void dismiss_older_links(struct feed *feed) {
    struct feed *other = NULL;
    TAILQ_FOREACH (other, &feed->replication->feeds, entry) {
        if (feed_is_current(other) && id_equals(other->node_id, feed->node_id)) {
            other->is_dismissed = true;
            link_yield(other->link);
        }
    }
}

/* Locked. */
static void admit(struct feed *feed, const struct hello *hello, enum sync_verdict verdict) {
    struct replication *replication = feed->replication;
    feed->node_id = hello->node_id;
    dismiss_older_links(feed);
    feed->is_admitted = true;
    feed->seen_end_offset = backlog_end(replication->backlog);
    feed->needed_offset = verdict == SYNC_RESUME ? hello->request.position.offset : feed->seen_end_offset;
    if (verdict == SYNC_RESUME) {
        replication->resumes_accepted++;
        feed->phase = FEED_SENDING_LOG;
        feed->next_offset = hello->request.position.offset;
    } else {
        replication->full_syncs++;
        replication->resumes_refused += verdict != SYNC_FULL_UNRELATED;
        replication->is_logging = true;
        feed->phase = FEED_SENDING_SNAPSHOT;
        feed->snapshot = replication->host.snapshot_open(
            replication->host.context, MAX(replication->backlog_bytes, MIN_SNAPSHOT_WAITING_BYTES));
    }
    struct welcome welcome = {.history = replication->history,
                              .is_full_sync = verdict != SYNC_RESUME,
                              .group_time_us = replication_now_us(replication)};
    link_queue(feed->link, &(struct frame){.kind = FRAME_WELCOME, .welcome = welcome});
}

static void on_hello(struct feed *feed, const struct hello *hello) {
    struct replication *replication = feed->replication;
    lock_host(replication);
    struct admitter self = {
        .node_id = replication->node_id,
        .is_primary = replication->is_primary,
        .password = replication->password,
        .history = &replication->history,
        .log = {replication->is_logging, archive_start(replication->disk), backlog_end(replication->backlog)},
    };
    struct admission admission = admission_decide(&self, hello);
    feed->port = hello->listening_port;
    if (admission.verdict != SYNC_REFUSE)
        admit(feed, hello, admission.verdict);
    unlock_host(replication);

    if (admission.verdict == SYNC_REFUSE)
        link_refuse(feed->link, "%s", admission.reason);
    else if (admission.verdict == SYNC_RESUME)
        report_notice(&replication->reporter, "replica %s:%u resumes from offset %" PRIu64, feed->address,
                      feed->port, feed->next_offset);
    else
        report_notice(&replication->reporter, "starting a full sync of replica %s:%u: %s", feed->address,
                      feed->port, admission.reason);
}

static void on_acknowledgement(struct feed *feed, const struct acknowledgement *acknowledgement) {
    uint64_t offset = acknowledgement->offset;
    if (offset < feed->acknowledged_offset || offset > feed->next_offset) {
        link_refuse(feed->link,
                    "the replica acknowledged offset %" PRIu64 ", outside %" PRIu64 " to %" PRIu64, offset,
                    feed->acknowledged_offset, feed->next_offset);
        return;
    }
    feed->acknowledged_offset = offset;
    feed->needed_offset = offset;
    feed->synced_offset = MIN(acknowledgement->synced_offset, offset);
    feed->keeps_log = acknowledgement->keeps_log;
    if (!feed->has_acknowledged) {
        feed->has_acknowledged = true;
        reporter_forget(&feed->replication->reporter);
        report_notice(&feed->replication->reporter, "replica %s:%u is online", feed->address, feed->port);
    }
}

static void on_ping(struct feed *feed, uint64_t sent_us) {
    lock_host(feed->replication);
    feed->pong =
        (struct clock_sample){.local_us = sent_us, .group_us = replication_now_us(feed->replication)};
    unlock_host(feed->replication);
    feed->owes_pong = true;
}

static void receive(struct feed *feed) {
    bool has_news = false;
    struct frame frame;
    size_t count = 0;
    for (; count < MAX_FRAMES_PER_TURN && link_receive(feed->link, &frame); count++) {
        if (frame.kind == FRAME_HELLO && feed->phase == FEED_AWAITING_HELLO) {
            on_hello(feed, &frame.hello);
        } else if (frame.kind == FRAME_PING && feed->phase != FEED_AWAITING_HELLO) {
            on_ping(feed, frame.sample.local_us);
        } else if (frame.kind == FRAME_ACKNOWLEDGEMENT && feed->phase == FEED_SENDING_LOG) {
            on_acknowledgement(feed, &frame.acknowledgement);
            has_news = true;
        } else {
            /* Segments are sent unchecked. If the replica objects to one, it must not be sent again. */
            if (frame.kind == FRAME_REFUSAL && feed->needed_offset < feed->fetched_offset)
                archive_distrust(feed->replication->disk, feed->fetched_offset);
            link_reject(feed->link, &frame);
        }
    }
    if (count == MAX_FRAMES_PER_TURN)
        link_yield(feed->link);
    if (has_news)
        feed->replication->host.progressed(feed->replication->host.context);
}

static void on_ready(void *owner, bool is_tick) {
    struct feed *feed = owner;
    link_set_paused(feed->link, disk_is_loading(feed->replication->disk));
    if (!feed->is_dismissed && !link_is_paused(feed->link))
        receive(feed);
    unsigned timeout_s = feed->replication->timeout_s;
    if (is_tick)
        link_check_silence(feed->link, feed->is_admitted ? timeout_s : MIN(timeout_s, HELLO_TIMEOUT_S));
    feed_attend(feed);
}

void feed_open(struct replication *replication, int socket, struct tls_stream *stream) {
    struct feed *feed = allocate_zeroed(sizeof *feed);
    feed->replication = replication;
    feed->link = link_create(replication->home, socket, stream, &replication->traffic, on_ready, feed);
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    if (getpeername(socket, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, feed->address, sizeof feed->address, NULL, 0,
                    NI_NUMERICHOST) != 0)
        snprintf(feed->address, sizeof feed->address, "?");
    replication->link_count++;
    lock_host(replication);
    TAILQ_INSERT_TAIL(&replication->feeds, feed, entry);
    unlock_host(replication);
}

void feed_attend(struct feed *feed) {
    if (feed_is_current(feed))
        feed_send(feed);
    struct reporter *reporter = &feed->replication->reporter;
    const char *problem = link_problem(feed->link);
    if (feed->is_dismissed)
        report_notice(reporter, "closed the link to replica %s:%u", feed->address, feed->port);
    else if (problem == NULL)
        return;
    else if (feed->is_admitted)
        report_problem(reporter, "lost replica %s:%u: %s", feed->address, feed->port, problem);
    else if (feed->port != 0)
        report_problem(reporter, "refused replica %s:%u: %s", feed->address, feed->port, problem);
    else
        report_problem(reporter, "refused a peer at %s: %s", feed->address, problem);
    feed_destroy(feed);
}

void feed_destroy(struct feed *feed) {
    struct replication *replication = feed->replication;
    lock_host(replication);
    TAILQ_REMOVE(&replication->feeds, feed, entry);
    if (feed->snapshot != NULL)
        replication->host.snapshot_close(replication->host.context, feed->snapshot);
    unlock_host(replication);
    replication->link_count--;
    if (feed->fetch != NULL)
        fetch_destroy(feed->fetch);
    link_destroy(feed->link);
    free(feed);
}
