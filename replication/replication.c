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
#include "replication/follower.h"
#include "replication/machine.h"

struct replication *replication_create(struct event_base *home, const struct replication_host *host,
                                       const struct replication_settings *settings) {
    struct replication *replication = allocate_zeroed(sizeof *replication);
    replication->home = home;
    replication->host = *host;
    replication->node_id = machine_random_id();
    replication->backlog = backlog_create(settings->backlog_bytes);
    replication->disk = disk_create(replication);
    replication->is_primary = true;
    replication->clock = group_clock_lead(
        (struct clock_sample){.local_us = machine_steady_us(), .group_us = machine_unix_us()});
    replication->history = history_begin(machine_random_id(), machine_random_id());
    replication->reporter.host = &replication->host;
    TAILQ_INIT(&replication->feeds);
    replication_configure(replication, settings);
    return replication;
}

static void for_each_feed(struct replication *replication, void (*may_destroy)(struct feed *)) {
    for (struct feed *feed = TAILQ_FIRST(&replication->feeds), *next = NULL; feed != NULL; feed = next) {
        next = TAILQ_NEXT(feed, entry);
        may_destroy(feed);
    }
}

void replication_destroy(struct replication *replication) {
    follower_destroy(replication->follower);
    for_each_feed(replication, feed_destroy);
    disk_destroy(replication->disk);
    backlog_destroy(replication->backlog);
    free(replication->peer_name);
    free(replication);
}

void replication_accept(struct replication *replication, int socket, struct tls_stream *stream) {
    feed_open(replication, socket, stream);
}

static void replace_follower(struct replication *replication) {
    follower_destroy(replication->follower);
    reporter_forget(&replication->reporter);
    lock_host(replication);
    replication->has_new_generation = false;
    replication->has_dialled = true;
    replication->follower =
        replication->is_primary ? NULL : follower_start(replication, replication->generation);
    const struct epoch *epoch = &replication->history.epochs[replication->history.epoch_count - 1];
    if (replication->is_primary)
        report_notice(&replication->reporter, "now the primary, in epoch %" PRIu64 " from offset %" PRIu64,
                      epoch->number, epoch->start_offset);
    else
        report_notice(&replication->reporter, "connecting to primary %s:%u", replication->upstream.host,
                      replication->upstream.port);
    unlock_host(replication);
}

void replication_attend(struct replication *replication) {
    if (disk_is_loading(replication->disk))
        return;
    if (replication->has_new_generation)
        replace_follower(replication);
    if (replication->follower != NULL)
        follower_attend(replication->follower);
    for_each_feed(replication, feed_attend);
}

void replication_configure(struct replication *replication, const struct replication_settings *settings) {
    replication->tls = settings->tls;
    free(replication->peer_name);
    replication->peer_name = allocated(strdup(settings->peer_name));
    replication->password = password_of(settings->password);
    replication->primary_password = password_of(settings->primary_password);
    replication->listening_port = settings->listening_port;
    replication->backlog_bytes = settings->backlog_bytes;
    replication->timeout_s = settings->timeout_s;
    disk_set_backlog_bytes(replication->disk, settings->backlog_bytes);
}

static void wake(struct replication *replication) {
    replication->host.wake(replication->host.context);
}

static void end_generation(struct replication *replication) {
    upstream_set_down(&replication->upstream, machine_steady_us());
    replication->generation++;
    replication->has_new_generation = true;
    wake(replication);
}

static bool has_link_to_primary(const struct replication *replication) {
    return replication->upstream.phase == LINK_SYNCING || replication->upstream.phase == LINK_UP;
}

bool replication_follow(struct replication *replication, const char *host, uint16_t port) {
    assert(replication->tls != NULL);
    struct upstream *upstream = &replication->upstream;
    bool is_same =
        !replication->is_primary && upstream->port == port && strcasecmp(upstream->host, host) == 0;
    /* Consent given while a link stands would lie in wait for the day that the primary comes back empty. And
     * before the first dial, the settings only repeat what the folder remembers. */
    if (is_same &&
        (has_link_to_primary(replication) || upstream->accepts_any_history || !replication->has_dialled))
        return false;
    replication_drop_replicas(replication);
    replication->is_primary = false;
    /* Writes that were not logged belong to an epoch that no other node knows, so nothing resumes from it. */
    replication->is_logging = true;
    end_generation(replication);
    snprintf(upstream->host, sizeof upstream->host, "%s", host);
    upstream->port = port;
    upstream->accepts_any_history = true;
    upstream->problem[0] = '\0';
    if (!is_same)
        upstream->lost_us = 0;
    disk_on_role_change(replication->disk);
    return true;
}

void replication_promote(struct replication *replication) {
    if (replication->is_primary)
        return;
    uint64_t local_us = machine_steady_us();
    replication->clock = group_clock_lead((struct clock_sample){
        .local_us = local_us, .group_us = group_clock_read(&replication->clock, local_us)});
    history_open_epoch(&replication->history, machine_random_id(), backlog_end(replication->backlog));
    replication->is_primary = true;
    end_generation(replication);
    disk_on_role_change(replication->disk);
}

void replication_append(struct replication *replication, struct payload payload) {
    assert(replication->is_primary && replication->is_logging);
    struct record record = {.kind = RECORD_CHANGES,
                            .time_us = replication_now_us(replication),
                            .payload = payload.data,
                            .payload_size = payload.size};
    uint8_t header[RECORD_HEADER_BYTES];
    record_write_header(&record, header);
    backlog_append(replication->backlog, header, payload.data);
    disk_on_append(replication->disk);
    if (!TAILQ_EMPTY(&replication->feeds) && !disk_keeps_log(replication->disk))
        wake(replication);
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
        wake(replication);
    return count;
}

size_t replication_drop_primary(struct replication *replication) {
    if (!has_link_to_primary(replication))
        return 0;
    end_generation(replication);
    return 1;
}

void replication_reset_statistics(struct replication *replication) {
    replication->full_syncs = replication->resumes_accepted = replication->resumes_refused = 0;
    replication->traffic.sent_bytes = 0;
    replication->traffic.received_bytes = 0;
}

bool replication_is_primary(const struct replication *replication) {
    return replication->is_primary;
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

size_t replication_count_acknowledged(struct replication *replication, uint64_t offset) {
    size_t count = 0;
    struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        count += feed_is_current(feed) && feed->has_acknowledged && feed->acknowledged_offset >= offset;
    return count;
}
