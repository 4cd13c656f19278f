#include "replication/intake.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/group/role.h"
#include "replication/group/steward.h"
#include "replication/intake_output.h"
#include "replication/intake_sync.h"
#include "replication/journal.h"
#include "replication/machine.h"

enum {
    MAX_FRAMES_PER_BATCH = 256,
    MAX_UNWRITTEN_BYTES = 8 << 20,
    SHORTEST_TURN_US = 100,
    LONGEST_TURN_US = 10000,
};

static void on_log_slice(struct intake *intake, const struct frame *slice) {
    intake->may_acknowledge_late = slice->may_acknowledge_late;
    uint64_t expected = backlog_end(intake->replication->backlog) + intake->pending_bytes;
    if (slice->offset == expected)
        intake->pending_bytes += slice->attachment_size;
    else
        link_refuse(intake->link, "the log goes on at offset %" PRIu64 " instead of %" PRIu64, slice->offset,
                    expected);
}

static void on_handover(struct intake *intake) {
    if (!lock_if_wanted(intake))
        return;
    report_notice(&intake->replication->reporter, "the primary hands over to this node");
    role_begin_takeover(intake->replication, TAKEOVER_HANDED);
    unlock_host(intake->replication);
}

static void on_frame(struct intake *intake, const struct frame *frame) {
    if (frame->kind == FRAME_LOG_SLICE && intake->phase == APPLYING_LOG)
        on_log_slice(intake, frame);
    else if (frame->kind == FRAME_PONG && intake->phase != AWAITING_WELCOME)
        intake_on_pong(intake, frame);
    else if (frame->kind == FRAME_SNAPSHOT_SLICE && intake->phase == LOADING_SNAPSHOT)
        intake_on_snapshot_slice(intake, frame);
    else if (frame->kind == FRAME_SNAPSHOT_END && intake->phase == LOADING_SNAPSHOT)
        intake_on_snapshot_end(intake, frame);
    else if (frame->kind == FRAME_CHAIN && intake->phase == AWAITING_WELCOME)
        intake_on_chain(intake, &frame->chain);
    else if (frame->kind == FRAME_WELCOME && intake->phase == AWAITING_WELCOME)
        intake_on_welcome(intake, &frame->welcome);
    else if (frame->kind == FRAME_HANDOVER && intake->phase == APPLYING_LOG && !intake->is_fetch)
        on_handover(intake);
    else if (frame->kind == FRAME_FENCE_ANSWER && intake->phase == AWAITING_WELCOME && !intake->is_fetch)
        intake_on_referral(intake, &frame->fence_answer);
    else
        link_reject(intake->link, frame);
}

/* Locked. Returns what went wrong, or NULL. */
static const char *apply_records(struct replication *replication, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size; done += record_size(bytes + done)) {
        struct record record = record_read(bytes + done);
        const char *problem = journal_apply(replication, &record);
        if (problem != NULL) {
            history_disown(&replication->history, machine_random_id(), backlog_end(replication->backlog));
            disk_on_divergence(replication->disk);
            return problem;
        }
        backlog_append(replication->backlog, bytes + done, record.payload);
    }
    return NULL;
}

/* Checks the records that have arrived without the lock, and applies them under one hold of it. */
static void apply_batch(struct intake *intake) {
    struct replication *replication = intake->replication;
    struct spool *attachments = link_attachments(intake->link);
    size_t size = 0;
    enum record_check check = RECORD_SOUND;
    while ((check = record_check(attachments->data + size, intake->pending_bytes - size)) == RECORD_SOUND)
        size += record_size(attachments->data + size);

    const char *problem = NULL;
    if (size > 0 && lock_if_wanted(intake)) {
        problem = apply_records(replication, attachments->data, size);
        disk_on_append(replication->disk);
        intake->applied_offset = backlog_end(replication->backlog);
        unlock_host(replication);
        spool_consume(attachments, size);
        intake->pending_bytes -= size;
        replication->host.progressed(replication->host.context);
        journal_wake_feeds(replication);
    }
    uint64_t offset = backlog_end(replication->backlog);
    if (problem != NULL)
        link_refuse(intake->link,
                    "the replica could not apply the record at offset %" PRIu64 ", and needs a full sync: %s",
                    offset, problem);
    else if (check == RECORD_DAMAGED)
        link_refuse(intake->link,
                    "the record at offset %" PRIu64 " is damaged and was not applied (hint: if this "
                    "recurs, suspect either machine's memory)",
                    offset);
}

/* A full copy waits until all of the old log is written, in case some of it has to be set aside. */
static bool must_wait_for_disk(const struct intake *intake) {
    return intake->phase != AWAITING_WELCOME &&
           disk_is_behind(intake->replication->disk, intake->phase == APPLYING_LOG ? MAX_UNWRITTEN_BYTES : 0);
}

/* Returns whether more may be waiting. */
static bool receive_batch(struct intake *intake) {
    bool has_more = true;
    struct frame frame;
    for (size_t count = 0, size = 0; has_more && count < MAX_FRAMES_PER_BATCH && size < FRAME_LOG_SLICE_BYTES;
         count++) {
        link_set_paused(intake->link, must_wait_for_disk(intake));
        has_more = !link_is_paused(intake->link) && link_receive(intake->link, &frame);
        if (has_more) {
            on_frame(intake, &frame);
            size += frame.attachment_size;
        }
    }
    /* Even if the link has just ended: these may be the last writes of a primary that died. */
    if (intake->phase == APPLYING_LOG && intake->pending_bytes > 0)
        apply_batch(intake);
    struct upstream *upstream = &intake->replication->upstream;
    if (intake->phase == APPLYING_LOG && intake->freshness.count > 0)
        upstream->fresh_us = freshness_reach(&intake->freshness, intake->applied_offset, upstream->fresh_us);
    return has_more;
}

/* A turn is brief, so that a read seldom waits. But readers who fill the loop get only half of its time. */
static uint64_t end_of_turn_us(const struct intake *intake) {
    uint64_t now_us = machine_steady_us();
    uint64_t away_us = intake->yielded_us != 0 ? now_us - intake->yielded_us : 0;
    return now_us + MIN(MAX(away_us, SHORTEST_TURN_US), LONGEST_TURN_US);
}

static void on_ready(void *owner, bool is_tick) {
    struct intake *intake = owner;
    intake->owes_ping |= is_tick && intake->phase != AWAITING_WELCOME;
    uint64_t turn_end_us = end_of_turn_us(intake);
    bool has_more = false;
    do {
        has_more = receive_batch(intake);
        intake_send(intake);
    } while (has_more && machine_steady_us() < turn_end_us);
    intake->yielded_us = has_more ? machine_steady_us() : 0;
    if (has_more)
        link_yield(intake->link);
    intake->replication->upstream.heard_us = link_heard_us(intake->link);
    if (intake->is_fetch)
        steward_attend(intake->replication->steward);

    if (is_tick)
        link_check_silence(intake->link, intake->replication->timeout_s);
    if (link_problem(intake->link) != NULL)
        intake->on_ended(intake->owner, link_problem(intake->link), intake->phase == APPLYING_LOG);
}

struct intake *intake_open(struct replication *replication, uint64_t generation, int socket,
                           struct tls_stream *stream, intake_ended_fn *on_ended, void *owner) {
    struct intake *intake = allocated(malloc(sizeof *intake));
    *intake = (struct intake){
        .replication = replication,
        .generation = generation,
        .link = link_create(replication->home, socket, stream, &replication->traffic, on_ready, intake),
        .on_ended = on_ended,
        .owner = owner,
        .extra_ping = allocated(evtimer_new(replication->home, intake_on_extra_ping, intake)),
        .late_acknowledgement =
            allocated(evtimer_new(replication->home, intake_on_late_acknowledgement, intake)),
    };
    link_set_limits(intake->link, (struct frame_sizes){FRAME_MAX_MESSAGE_BYTES, FRAME_MAX_ATTACHMENT_BYTES});
    replication->link_count++;
    intake_say_hello(intake);
    return intake;
}

void intake_attend(struct intake *intake) {
    intake_send(intake);
    if (link_is_paused(intake->link))
        link_yield(intake->link);
}

void intake_say_goodbye(struct intake *intake) {
    if (intake->phase == AWAITING_WELCOME)
        return;
    link_queue(intake->link, &(struct frame){.kind = FRAME_GOODBYE});
    link_flush(intake->link);
}

void intake_destroy(struct intake *intake) {
    intake->replication->link_count--;
    if (intake->copy != NULL) {
        intake->replication->host.copy_discard(intake->replication->host.context, intake->copy);
        disk_on_copy_discard(intake->replication->disk);
    }
    event_free(intake->extra_ping);
    event_free(intake->late_acknowledgement);
    link_destroy(intake->link);
    free(intake);
}
