#include "replication/feed_greeting.h"

#include <inttypes.h>
#include <sys/param.h>

#include "replication/admission.h"
#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/group/role.h"
#include "replication/journal.h"
#include "replication/machine.h"

/* So that a small backlog does not rule out a full sync. */
enum { MIN_SNAPSHOT_WAITING_BYTES = 64 << 20 };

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
    /* Should the replica take over before it has read any list of members, it must still ask this node. */
    if (replication->standing == STANDS_AS_PRIMARY &&
        members_find(&replication->members, replication->node_id) == NULL) {
        members_put(&replication->members, &(struct member){replication->node_id, feed->own_address});
        if (replication->roll.count > 0) /* Or the list that began this reign would replace it. */
            journal_append_members(replication);
    }
    /* The replica dates this reading from its hello, so the wait for a takeover would put its clock ahead. */
    uint64_t waited_us = machine_steady_us() - feed->hello_us;
    struct welcome welcome = {.history = replication->history,
                              .members = replication->members,
                              .is_full_sync = verdict != SYNC_RESUME,
                              .group_time_us = replication_now_us(replication) - waited_us};
    /* A primary's list may be from a tail that it lacks, and replicas would pass over the next ones. */
    if (replication->standing == STANDS_AS_PRIMARY)
        welcome.members.version = MIN(welcome.members.version, backlog_end(replication->backlog));
    link_queue(feed->link, &(struct frame){.kind = FRAME_WELCOME, .welcome = welcome});
}

/* Locked, like the rest. */
static struct chain chain_of(const struct replication *replication) {
    bool is_replica = replication->standing == STANDS_AS_REPLICA;
    return chain_below(is_replica ? &replication->upstream.chain : &(struct chain){0}, replication->node_id);
}

static struct admitter admitter_of(struct replication *replication) {
    return (struct admitter){
        .node_id = replication->node_id,
        .standing = replication->standing,
        .chain = chain_of(replication),
        .link_phase = replication->upstream.phase,
        .promise = replication->promise,
        .history = &replication->history,
        .log = {replication->is_logging, archive_start(replication->disk), backlog_end(replication->backlog)},
        .database_count = replication->database_count,
    };
}

static void answer_fence(struct feed *feed) {
    struct replication *replication = feed->replication;
    struct fence fence = {feed->hello.history_id, feed->hello.promise};
    struct fence_decision decision = fence_decide(replication->history.id, replication->promise, &fence);
    if (decision.submits) {
        report_notice(&replication->reporter, "%s:%u is taking over, in epoch %" PRIu64 ": following it",
                      feed->address.host, feed->address.port, fence.ballot.term);
        feed->has_deposed = replication->standing == STANDS_AS_PRIMARY;
        role_submit(replication, fence.ballot, &feed->address);
    }
    /* A promise that a crash could take back would let this node confirm for the old primary again. */
    if (!disk_has_saved_role(replication->disk))
        return;
    struct fence_answer answer = {.verdict = decision.verdict,
                                  .node_id = replication->node_id,
                                  .standing = replication->standing,
                                  .promise = replication->promise,
                                  .upstream = replication->upstream.address,
                                  .is_chained = replication->upstream.phase == LINK_UP &&
                                                chain_of(replication).count > 2,
                                  .rank = role_rank(replication),
                                  .group_time_us = replication_now_us(replication),
                                  .is_time_guessed = replication->clock.is_guess,
                                  .was_primary = feed->has_deposed,
                                  .members = replication->members};
    link_queue(feed->link, &(struct frame){.kind = FRAME_FENCE_ANSWER, .fence_answer = answer});
    feed->phase = FEED_ANSWERED_FENCE;
}

static struct admission answer_request_for_log(struct feed *feed) {
    struct replication *replication = feed->replication;
    const struct address *address = &feed->address;
    struct admitter self = admitter_of(replication);
    if (admission_is_abdication(&self, &feed->hello)) {
        report_notice(&replication->reporter, "%s:%u gives up epoch %" PRIu64 " to follow this node",
                      address->host, address->port, feed->hello.promise.term);
        role_outbid(replication, feed->hello.promise);
        role_lead(replication);
        self = admitter_of(replication);
    }
    link_queue(feed->link, &(struct frame){.kind = FRAME_CHAIN, .chain = self.chain});
    struct admission admission = admission_decide(&self, &feed->hello);
    if (admission.verdict != SYNC_REFUSE)
        admit(feed, &feed->hello, admission.verdict);
    if (admission.verdict == SYNC_RESUME)
        report_notice(&replication->reporter, "replica %s:%u resumes from offset %" PRIu64, address->host,
                      address->port, feed->next_offset);
    else if (admission.verdict != SYNC_REFUSE)
        report_notice(&replication->reporter, "starting a full sync of replica %s:%u: %s", address->host,
                      address->port, admission.reason);
    /* It is let in, or the number could not be raised one node at a time. */
    if (admission.verdict != SYNC_REFUSE && feed->hello.database_count > self.database_count)
        report_problem(&replication->reporter,
                       "replica %s:%u has %" PRIu32 " databases and this node %" PRIu32
                       ", so this node could not follow it (hint: give all nodes the same \"databases\")",
                       address->host, address->port, feed->hello.database_count, self.database_count);
    return admission;
}

static void identify(struct feed *feed) {
    const struct address *theirs = &feed->hello.address;
    const struct address *ours = &feed->replication->announced;
    feed->node_id = feed->hello.node_id;
    feed->address = address_of(theirs->host[0] != '\0' ? theirs->host : feed->address.host, theirs->port);
    feed->own_address = address_of(ours->host[0] != '\0' ? ours->host : feed->own_address.host, ours->port);
}

/* A replica that has missed a takeover still dials the old primary, which can tell it whom to follow. */
static bool needs_referral(const struct replication *replication, const struct hello *hello) {
    return hello->purpose == PURPOSE_FOLLOW && !hello->is_ordered &&
           replication->standing == STANDS_AS_REPLICA && !replication->upstream.accepts_any_history &&
           id_equals(hello->history_id, replication->history.id) &&
           ballot_compare(hello->promise, replication->promise) < 0 &&
           id_equals(hello->promise.node_id, replication->node_id) &&
           !id_equals(hello->node_id, replication->promise.node_id);
}

void feed_answer_hello(struct feed *feed) {
    struct replication *replication = feed->replication;
    enum purpose purpose = feed->hello.purpose;
    lock_host(replication);
    identify(feed);
    struct admitter self = admitter_of(replication);
    const struct password *password = &feed->hello.password;
    bool has_permission = replication->host.admits(replication->host.context, feed->hello.user,
                                                   password->is_set ? password->digest : NULL);
    struct admission admission = admission_authenticate(&self, &feed->hello, has_permission);
    /* A replica that comes during a takeover waits for its end, rather than be refused and back off. */
    bool must_wait = purpose == PURPOSE_FOLLOW && replication->standing == STANDS_TAKING_OVER;
    if (admission.verdict != SYNC_REFUSE &&
        (purpose == PURPOSE_FENCE || needs_referral(replication, &feed->hello)))
        answer_fence(feed);
    else if (admission.verdict != SYNC_REFUSE && !must_wait)
        admission = answer_request_for_log(feed);
    else if (admission.verdict != SYNC_REFUSE && feed->hello.is_ordered)
        takeover_on_follower(&replication->takeover, feed->hello_us);
    unlock_host(replication);
    if (admission.verdict == SYNC_REFUSE)
        link_refuse(feed->link, "%s", admission.reason);
}
