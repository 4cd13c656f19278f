#include "replication/feed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/feed_greeting.h"
#include "replication/feed_output.h"
#include "replication/group/steward.h"
#include "replication/machine.h"
#include "replication/reads.h"

enum {
    HELLO_TIMEOUT_S = 5,
    MAX_FRAMES_PER_TURN = 256,
};

struct feed *feed_of(const struct replication *replication, struct id node_id) {
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed_is_current(feed) && id_equals(feed->node_id, node_id))
            break;
    return feed;
}

bool feed_is_lively(const struct feed *feed) {
    return feed != NULL && link_heard_us(feed->link) + TAKEOVER_PATIENCE_US > machine_steady_us();
}

static void on_hello(struct feed *feed, const struct hello *hello) {
    feed->hello = *hello;
    feed->hello_us = machine_steady_us();
    feed->phase = FEED_OWING_ANSWER;
    feed_answer_hello(feed);
}

static void on_goodbye(struct feed *feed) {
    lock_host(feed->replication);
    if (feed_is_current(feed))
        roll_dismiss(feed->replication, feed->node_id, "it said goodbye");
    feed->is_dismissed = true;
    unlock_host(feed->replication);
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
        report_notice(&feed->replication->reporter, "replica %s:%u is online", feed->address.host,
                      feed->address.port);
    }
}

static void on_ping(struct feed *feed, const struct ping *ping) {
    struct replication *replication = feed->replication;
    lock_host(replication);
    feed->pong = (struct pong){.sample = {ping->sent_us, replication_now_us(replication)},
                               .unix_us = machine_unix_us(),
                               .end_offset = backlog_end(replication->backlog),
                               .lag_us = feed->is_dismissed ? UINT64_MAX : reads_lag_us(replication)};
    unlock_host(replication);
    feed->owes_pong = true;
    feed->ping_period_ms = ping->period_ms;
    feed->clock_offset_ms = ping->clock_offset_ms;
}

static void receive(struct feed *feed) {
    bool has_news = false;
    struct frame frame;
    size_t count = 0;
    for (; count < MAX_FRAMES_PER_TURN && link_receive(feed->link, &frame); count++) {
        if (frame.kind == FRAME_HELLO && feed->phase == FEED_AWAITING_HELLO) {
            on_hello(feed, &frame.hello);
        } else if (frame.kind == FRAME_GOODBYE && feed->is_admitted) {
            on_goodbye(feed);
            has_news = true;
        } else if (frame.kind == FRAME_PING && feed->is_admitted) {
            on_ping(feed, &frame.ping);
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
    if (has_news) {
        steward_attend(feed->replication->steward);
        feed->replication->host.progressed(feed->replication->host.context);
    }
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
    feed->address = machine_far_address(socket);
    feed->own_address = machine_near_address(socket);
    replication->link_count++;
    lock_host(replication);
    TAILQ_INSERT_TAIL(&replication->feeds, feed, entry);
    unlock_host(replication);
}

static void report_end(struct feed *feed) {
    struct reporter *reporter = &feed->replication->reporter;
    const struct address *address = &feed->address;
    const char *problem = link_problem(feed->link);
    if (feed->is_dismissed)
        report_notice(reporter, "closed the link to replica %s:%u", address->host, address->port);
    else if (feed->is_admitted)
        report_problem(reporter, "lost replica %s:%u: %s", address->host, address->port, problem);
    else if (address->port == 0)
        report_problem(reporter, "refused a peer at %s: %s", address->host, problem);
    else if (feed->phase != FEED_ANSWERED_FENCE)
        report_problem(reporter, "refused replica %s:%u: %s", address->host, address->port, problem);
}

static void measure_lag(struct feed *feed) {
    uint64_t now_us = machine_steady_us();
    freshness_note(&feed->freshness, (struct sighting){now_us, backlog_end(feed->replication->backlog)});
    if (feed->has_acknowledged)
        feed->fresh_us = freshness_reach(&feed->freshness, feed->acknowledged_offset, feed->fresh_us);
}

void feed_attend(struct feed *feed) {
    if (feed->phase == FEED_OWING_ANSWER && link_problem(feed->link) == NULL)
        feed_answer_hello(feed);
    if (feed->phase == FEED_ANSWERED_FENCE)
        link_flush(feed->link);
    if (feed_is_current(feed)) {
        feed_send(feed);
        measure_lag(feed);
    }
    if (!feed->is_dismissed && link_problem(feed->link) == NULL)
        return;
    report_end(feed);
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
