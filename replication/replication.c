#include "replication/replication.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replication/admission.h"
#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/feed_output.h"
#include "replication/follower.h"
#include "replication/group/role.h"
#include "replication/group/steward.h"
#include "replication/journal.h"
#include "replication/machine.h"

static void take_settings(struct replication *replication, const struct replication_settings *settings) {
    replication->tls = settings->tls;
    free(replication->peer_name);
    replication->peer_name = allocated(strdup(settings->peer_name));
    replication->password = password_of(settings->password);
    snprintf(replication->user, sizeof replication->user, "%s", settings->user);
    replication->announced = address_of(settings->announced_host, settings->announced_port);
    replication->database_count = settings->database_count;
    replication->policy = settings->policy;
    replication->awaits_replicas = settings->policy.ack_count > 0;
    replication->backlog_bytes = settings->backlog_bytes;
    replication->max_staleness_ms = settings->max_staleness_ms;
    replication->timeout_s = settings->timeout_s;
    disk_set_backlog_bytes(replication->disk, settings->backlog_bytes);
}

struct replication *replication_create(struct event_base *home, const struct replication_host *host,
                                       const struct replication_settings *settings) {
    struct replication *replication = allocate_zeroed(sizeof *replication);
    replication->home = home;
    replication->host = *host;
    replication->node_id = machine_random_id();
    replication->backlog = backlog_create(settings->backlog_bytes);
    replication->disk = disk_create(replication);
    replication->steward = steward_create(replication);
    replication->standing = STANDS_AS_PRIMARY;
    replication->promise = (struct ballot){1, replication->node_id};
    replication->roll.confirmed_offset = UINT64_MAX;
    pthread_mutex_init(&replication->roll.mutex, NULL);
    replication->clock = group_clock_lead(
        (struct clock_sample){.local_us = machine_steady_us(), .group_us = machine_unix_us()});
    replication->history = history_begin(machine_random_id(), machine_random_id());
    replication->history.epochs[0].ballot = replication->promise;
    replication->reporter.host = &replication->host;
    TAILQ_INIT(&replication->feeds);
    take_settings(replication, settings);
    return replication;
}

static void for_each_feed(struct replication *replication, void (*may_destroy)(struct feed *)) {
    for (struct feed *feed = TAILQ_FIRST(&replication->feeds), *next = NULL; feed != NULL; feed = next) {
        next = TAILQ_NEXT(feed, entry);
        may_destroy(feed);
    }
}

void replication_destroy(struct replication *replication) {
    steward_destroy(replication->steward);
    follower_destroy(replication->follower, replication->standing == STANDS_AS_REPLICA);
    for_each_feed(replication, feed_destroy);
    disk_destroy(replication->disk);
    backlog_destroy(replication->backlog);
    free(replication->peer_name);
    free(replication);
}

void replication_accept(struct replication *replication, int socket, struct tls_stream *stream) {
    feed_open(replication, socket, stream);
}

static void report_lead(struct replication *replication) {
    size_t unheard_count = takeover_count_unheard(&replication->takeover);
    report_notice(&replication->reporter, "now the primary, in epoch %" PRIu64 " from offset %" PRIu64,
                  replication->promise.term, history_latest(&replication->history)->start_offset);
    if (unheard_count > 0)
        report_warning(&replication->reporter,
                       "%zu of the replicas did not answer in time; a write that only they hold will be set "
                       "aside when they return",
                       unheard_count);
}

/* Locked. */
static void report_role(struct replication *replication) {
    const struct address *upstream = &replication->upstream.address;
    if (replication->standing == STANDS_AS_PRIMARY)
        report_lead(replication);
    else if (replication->standing == STANDS_AS_REPLICA)
        report_notice(&replication->reporter, "connecting to primary %s:%u", upstream->host, upstream->port);
    else if (replication->upstream.is_source)
        report_notice(&replication->reporter, "catching up from %s:%u, which has the longest log",
                      upstream->host, upstream->port);
    else
        report_notice(&replication->reporter, "asking the members before leading epoch %" PRIu64,
                      replication->promise.term);
}

static void replace_follower(struct replication *replication) {
    reporter_forget(&replication->reporter);
    lock_host(replication);
    follower_destroy(replication->follower, replication->owes_goodbye);
    replication->has_new_generation = replication->owes_goodbye = false;
    replication->has_dialled = true;
    bool follows = replication->standing == STANDS_AS_REPLICA || replication->upstream.is_source;
    replication->follower = follows ? follower_start(replication, replication->generation) : NULL;
    report_role(replication);
    unlock_host(replication);
}

void replication_attend(struct replication *replication) {
    if (disk_is_loading(replication->disk))
        return;
    if (replication->has_new_generation)
        replace_follower(replication);
    if (replication->follower != NULL)
        follower_attend(replication->follower);
    steward_attend(replication->steward);
    for_each_feed(replication, feed_attend);
}

void replication_send_log(struct replication *replication) {
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed_is_current(feed) && feed->phase == FEED_SENDING_LOG &&
            feed->seen_end_offset < disk_feedable_offset(replication->disk))
            feed_send(feed);
}

void replication_configure(struct replication *replication, const struct replication_settings *settings) {
    take_settings(replication, settings);
    roll_update(replication);
}

void replication_append(struct replication *replication, struct payload payload) {
    assert(replication_is_primary(replication) && replication->is_logging);
    journal_append(replication, RECORD_CHANGES, payload);
}

size_t replication_drop_replicas(struct replication *replication) {
    size_t count = 0;
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry) {
        if (feed_is_current(feed)) {
            feed->is_dismissed = true;
            count++;
        }
    }
    if (count > 0)
        replication->host.wake(replication->host.context);
    return count;
}

size_t replication_drop_primary(struct replication *replication) {
    if (!upstream_is_linked(&replication->upstream))
        return 0;
    role_end_generation(replication);
    return 1;
}

void replication_reset_statistics(struct replication *replication) {
    replication->full_syncs = replication->resumes_accepted = replication->resumes_refused = 0;
    replication->traffic.sent_bytes = 0;
    replication->traffic.received_bytes = 0;
}

bool replication_is_primary(const struct replication *replication) {
    return replication->standing == STANDS_AS_PRIMARY;
}

bool replication_is_logging(const struct replication *replication) {
    return replication->is_logging;
}

uint64_t replication_offset(const struct replication *replication) {
    return backlog_end(replication->backlog);
}

uint64_t replication_now_us(const struct replication *replication) {
    return group_clock_read(&replication->clock, machine_steady_us());
}

void replication_expect_waiting(struct replication *replication) {
    if (!replication->awaits_replicas)
        replication->awaits_replicas = true;
}

size_t replication_count_acknowledged(struct replication *replication, uint64_t offset) {
    size_t count = 0;
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        count += feed_is_current(feed) && feed->has_acknowledged && feed->acknowledged_offset >= offset;
    return count;
}
