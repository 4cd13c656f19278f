#include "replication/intake_sync.h"

#include <inttypes.h>

#include "replication/disk/hooks.h"
#include "replication/group/role.h"
#include "replication/introduction.h"
#include "replication/machine.h"

/* Locked, and before the primary's history becomes ours. */
static void join_clock(struct intake *intake) {
    struct replication *replication = intake->replication;
    /* A clock never steps back, so one slow greeting would hide keys early for as long as it took. */
    if (id_equals(history_latest(&replication->history)->id, history_latest(&intake->history)->id) &&
        group_clock_outdoes(&replication->clock, intake->tightest, machine_steady_us())) {
        intake->tightest = replication->clock.anchor;
        return;
    }
    /* A takeover has the time from the answers to its fences, which say whether it is a guess. */
    if (!id_equals(replication->history.id, intake->history.id))
        replication->clock = group_clock_follow(intake->tightest);
    else if (!intake->is_fetch)
        group_clock_steer(&replication->clock, intake->tightest, machine_steady_us());
    /* So slow an answer makes a loose bound, which must not become the group's time at a takeover. */
    if (!intake->is_fetch && intake->pong_count == 0)
        replication->clock.is_guess =
            machine_steady_us() - intake->tightest.local_us > CLOCK_GUESS_TOLERANCE_US;
}

/* Locked. From here on, our data and log are a prefix of the primary's. */
static void join_history(struct intake *intake) {
    struct replication *replication = intake->replication;
    join_clock(intake);
    replication_drop_replicas(replication);
    replication->history = intake->history;
    replication->members = intake->members;
    if (!intake->is_fetch)
        replication->promise = history_latest(&intake->history)->ballot;
    replication->upstream.phase = LINK_UP;
    replication->upstream.heard_us = link_heard_us(intake->link);
    intake->phase = APPLYING_LOG;
    intake->applied_offset = backlog_end(replication->backlog);
    disk_on_role_change(replication->disk);
    reporter_forget(&replication->reporter);
    replication->host.progressed(replication->host.context);
}

static bool answers_request(const struct welcome *welcome, const struct sync_request *request) {
    if (request->requires_history && !id_equals(welcome->history.id, request->required_history_id))
        return false;
    return welcome->is_full_sync || history_contains(&welcome->history, request->position);
}

void intake_on_chain(struct intake *intake, const struct chain *chain) {
    if (!lock_if_wanted(intake))
        return;
    intake->replication->upstream.chain = *chain;
    unlock_host(intake->replication);
}

void intake_on_welcome(struct intake *intake, const struct welcome *welcome) {
    struct replication *replication = intake->replication;
    struct upstream *upstream = &replication->upstream;
    if (!answers_request(welcome, &intake->request)) {
        link_refuse(intake->link, "the primary offers a history that the replica did not ask for");
        return;
    }
    intake->history = welcome->history;
    intake->members = welcome->members;
    intake->tightest =
        (struct clock_sample){.local_us = intake->asked_us, .group_us = welcome->group_time_us};
    intake->owes_ping = true;
    if (!lock_if_wanted(intake))
        return;
    upstream->fresh_us = upstream_fresh_us(upstream);
    upstream->accepts_any_history = false;
    upstream->accepted_history_id = welcome->history.id;
    upstream->problem[0] = '\0';
    if (welcome->is_full_sync) {
        upstream->phase = LINK_SYNCING;
        upstream->sync_read_bytes = 0;
        intake->phase = LOADING_SNAPSHOT;
        disk_on_role_change(replication->disk);
    } else {
        join_history(intake);
    }
    report_notice(&replication->reporter, "%s primary %s:%u",
                  welcome->is_full_sync ? "starting a full sync from" : "resumed the log of",
                  upstream->address.host, upstream->address.port);
    unlock_host(replication);
    if (welcome->is_full_sync) {
        intake->copy = replication->host.copy_open(replication->host.context, welcome->group_time_us);
        disk_on_copy_begin(replication->disk);
    }
}

void intake_on_snapshot_slice(struct intake *intake, const struct frame *slice) {
    struct replication *replication = intake->replication;
    replication->upstream.sync_read_bytes += slice->attachment_size;
    intake->pending_bytes += slice->attachment_size;
    if (!slice->ends_piece || intake->pending_bytes == 0)
        return;
    struct spool *attachments = link_attachments(intake->link);
    struct payload piece = {.data = attachments->data, .size = intake->pending_bytes};
    const char *problem = replication->host.copy_load(replication->host.context, intake->copy, piece);
    if (problem != NULL)
        link_refuse(intake->link, "the replica could not load the full copy, and keeps its data: %s",
                    problem);
    else
        disk_on_copy_piece(replication->disk, piece);
    spool_consume(attachments, intake->pending_bytes);
    intake->pending_bytes = 0;
}

void intake_on_snapshot_end(struct intake *intake, const struct frame *end) {
    struct replication *replication = intake->replication;
    if (intake->pending_bytes > 0 || end->offset < history_latest(&intake->history)->start_offset) {
        link_reject(intake->link, end);
        return;
    }
    if (!lock_if_wanted(intake))
        return;
    replication->upstream.fresh_us = 0;
    disk_on_adoption(replication->disk, &intake->history, end->offset);
    replication->roll.is_last_reign_replaced = true;
    join_history(intake);
    replication->host.copy_adopt(replication->host.context, intake->copy);
    intake->copy = NULL;
    report_notice(&replication->reporter, "finished the full sync: %" PRIu64 " bytes, up to offset %" PRIu64,
                  replication->upstream.sync_read_bytes, end->offset);
    unlock_host(replication);
}

void intake_on_referral(struct intake *intake, const struct fence_answer *answer) {
    struct replication *replication = intake->replication;
    if (!lock_if_wanted(intake))
        return;
    /* An order that came after our hello outweighs the answer to it. */
    if (answer->standing == STANDS_AS_REPLICA && ballot_compare(answer->promise, replication->promise) > 0 &&
        !replication->upstream.accepts_any_history) {
        report_notice(&replication->reporter, "the former primary says that %s:%u leads, in epoch %" PRIu64,
                      answer->upstream.host, answer->upstream.port, answer->promise.term);
        role_submit(replication, answer->promise, &answer->upstream);
    }
    unlock_host(replication);
    link_fail(intake->link, "it is no longer the primary");
}

void intake_say_hello(struct intake *intake) {
    struct replication *replication = intake->replication;
    if (!lock_if_wanted(intake))
        return;
    intake->is_fetch = replication->upstream.is_source;
    struct hello hello = introduction_hello(replication, intake->is_fetch ? PURPOSE_FETCH : PURPOSE_FOLLOW);
    intake->request = hello.request;
    unlock_host(replication);
    intake->asked_us = machine_steady_us();
    link_queue(intake->link, &(struct frame){.kind = FRAME_HELLO, .hello = hello});
    link_flush(intake->link);
}
