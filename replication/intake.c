#include "replication/intake.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/group/role.h"
#include "replication/group/steward.h"
#include "replication/introduction.h"
#include "replication/journal.h"
#include "replication/machine.h"

enum {
    QUICK_PINGS = 4,     /* Back to back, to get a tight bound at once. */
    PINGS_PER_BOUND = 4, /* Of replica-max-staleness-ms. The rest of it is for the log to arrive in. */
    BATCH_BYTES = FRAME_MAX_ATTACHMENT_BYTES,
    MAX_FRAMES_PER_BATCH = 256,
    MAX_UNWRITTEN_BYTES = 8 << 20,
};

enum intake_phase { AWAITING_WELCOME, LOADING_SNAPSHOT, APPLYING_LOG };

struct intake {
    struct replication *replication;
    uint64_t generation;
    struct link *link;
    intake_ended_fn *on_ended;
    void *owner;

    enum intake_phase phase;
    struct sync_request request;
    struct history history; /* The primary's, like the members. */
    struct members members;
    bool is_fetch;
    void *copy;
    size_t pending_bytes; /* Of the link's attachments, those of whole frames. */
    /* Not read from the log when it is sent: after a promotion, the log's end is no longer the primary's. */
    uint64_t applied_offset;
    struct acknowledgement acknowledged;
    bool has_acknowledged, owes_ping;

    struct clock_sample tightest;
    uint64_t asked_us; /* When the hello or the latest ping left. */
    uint64_t pong_count;
    struct event *extra_ping; /* Between the ticks of the link. */
    struct freshness freshness;
};

/* Takes the lock if this link is still wanted, and ends the link if not. */
static bool lock_if_wanted(struct intake *intake) {
    lock_host(intake->replication);
    if (intake->generation == intake->replication->generation)
        return true;
    unlock_host(intake->replication);
    link_fail(intake->link, "it is no longer followed");
    return false;
}

/* Locked. From here on, our data and log are a prefix of the primary's. */
static void join_history(struct intake *intake) {
    struct replication *replication = intake->replication;
    /* A takeover has the time from the answers to its fences, which say whether it is a guess. */
    if (!id_equals(replication->history.id, intake->history.id))
        replication->clock = group_clock_follow(intake->tightest);
    else if (!intake->is_fetch)
        group_clock_steer(&replication->clock, intake->tightest, machine_steady_us());
    /* So slow an answer makes a loose bound, which must not become the group's time at a takeover. */
    if (!intake->is_fetch && intake->pong_count == 0)
        replication->clock.is_guess =
            machine_steady_us() - intake->tightest.local_us > CLOCK_GUESS_TOLERANCE_US;
    replication_drop_replicas(replication);
    replication->history = intake->history;
    replication->members = intake->members;
    if (!intake->is_fetch)
        replication->promise = intake->history.epochs[intake->history.epoch_count - 1].ballot;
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

static void on_chain(struct intake *intake, const struct chain *chain) {
    if (!lock_if_wanted(intake))
        return;
    intake->replication->upstream.chain = *chain;
    unlock_host(intake->replication);
}

static void on_welcome(struct intake *intake, const struct welcome *welcome) {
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

static void on_snapshot_slice(struct intake *intake, const struct frame *slice) {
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

static void on_snapshot_end(struct intake *intake, const struct frame *end) {
    struct replication *replication = intake->replication;
    if (intake->pending_bytes > 0 ||
        end->offset < intake->history.epochs[intake->history.epoch_count - 1].start_offset) {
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

static void on_log_slice(struct intake *intake, const struct frame *slice) {
    uint64_t expected = backlog_end(intake->replication->backlog) + intake->pending_bytes;
    if (slice->offset == expected)
        intake->pending_bytes += slice->attachment_size;
    else
        link_refuse(intake->link, "the log goes on at offset %" PRIu64 " instead of %" PRIu64, slice->offset,
                    expected);
}

static void note_pong(struct intake *intake, const struct pong *pong) {
    if (pong->lag_us < pong->sample.local_us)
        freshness_note(&intake->freshness,
                       (struct sighting){pong->sample.local_us - pong->lag_us, pong->end_offset});
    /* Group time says how long the answer took, which a round trip does not on a link full of data. */
    struct group_clock clock = group_clock_follow(intake->tightest);
    uint64_t their_unix_us =
        pong->unix_us + (group_clock_read(&clock, machine_steady_us()) - pong->sample.group_us);
    intake->replication->upstream.clock_offset_ms = (int64_t)(machine_unix_us() - their_unix_us) / 1000;
}

static void steer_clock(struct intake *intake, struct clock_sample sample) {
    if (!clock_sample_is_tighter(sample, intake->tightest) &&
        !clock_sample_refutes(sample, intake->tightest, machine_steady_us()))
        return;
    intake->tightest = sample;
    if (intake->phase == APPLYING_LOG && !intake->is_fetch && lock_if_wanted(intake)) {
        group_clock_steer(&intake->replication->clock, intake->tightest, machine_steady_us());
        unlock_host(intake->replication);
    }
}

static void on_pong(struct intake *intake, const struct frame *frame) {
    if (frame->pong.sample.local_us > intake->asked_us) {
        link_reject(intake->link, frame);
        return;
    }
    intake->owes_ping |= ++intake->pong_count < QUICK_PINGS;
    steer_clock(intake, frame->pong.sample);
    note_pong(intake, &frame->pong);
}

static void on_handover(struct intake *intake) {
    if (!lock_if_wanted(intake))
        return;
    report_notice(&intake->replication->reporter, "the primary hands over to this node");
    role_begin_takeover(intake->replication, TAKEOVER_HANDED);
    unlock_host(intake->replication);
}

static void on_referral(struct intake *intake, const struct fence_answer *answer) {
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

static void on_frame(struct intake *intake, const struct frame *frame) {
    if (frame->kind == FRAME_LOG_SLICE && intake->phase == APPLYING_LOG)
        on_log_slice(intake, frame);
    else if (frame->kind == FRAME_PONG && intake->phase != AWAITING_WELCOME)
        on_pong(intake, frame);
    else if (frame->kind == FRAME_SNAPSHOT_SLICE && intake->phase == LOADING_SNAPSHOT)
        on_snapshot_slice(intake, frame);
    else if (frame->kind == FRAME_SNAPSHOT_END && intake->phase == LOADING_SNAPSHOT)
        on_snapshot_end(intake, frame);
    else if (frame->kind == FRAME_CHAIN && intake->phase == AWAITING_WELCOME)
        on_chain(intake, &frame->chain);
    else if (frame->kind == FRAME_WELCOME && intake->phase == AWAITING_WELCOME)
        on_welcome(intake, &frame->welcome);
    else if (frame->kind == FRAME_HANDOVER && intake->phase == APPLYING_LOG && !intake->is_fetch)
        on_handover(intake);
    else if (frame->kind == FRAME_FENCE_ANSWER && intake->phase == AWAITING_WELCOME && !intake->is_fetch)
        on_referral(intake, &frame->fence_answer);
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
        if (!TAILQ_EMPTY(&replication->feeds) && !disk_keeps_log(replication->disk))
            replication->host.wake(replication->host.context);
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
    for (size_t count = 0, size = 0; has_more && count < MAX_FRAMES_PER_BATCH && size < BATCH_BYTES;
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

static void acknowledge(struct intake *intake) {
    struct replication *replication = intake->replication;
    struct acknowledgement *last = &intake->acknowledged;
    uint64_t end = intake->applied_offset;
    if (intake->phase != APPLYING_LOG || replication->has_new_generation ||
        disk_is_rebasing(replication->disk))
        return;
    uint64_t safe = disk_safe_offset(replication);
    uint64_t synced = disk_synced_offset(replication);
    struct acknowledgement now = {MAX(MIN(safe, end), last->offset), MIN(synced, end),
                                  disk_keeps_log(replication->disk)};
    if (intake->has_acknowledged && now.offset == last->offset && now.synced_offset == last->synced_offset &&
        now.keeps_log == last->keeps_log)
        return;
    link_queue(intake->link, &(struct frame){.kind = FRAME_ACKNOWLEDGEMENT, .acknowledgement = now});
    intake->has_acknowledged = true;
    *last = now;
}

/* Our replicas can be no fresher than we are, so their bounds count too. */
static uint32_t ping_period_ms(const struct replication *replication) {
    uint64_t bound_ms = replication->max_staleness_ms;
    uint32_t period_ms =
        bound_ms > 0 ? (uint32_t)MIN(MAX(bound_ms / PINGS_PER_BOUND, 1), LINK_TICK_MS) : LINK_TICK_MS;
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        if (feed->ping_period_ms > 0)
            period_ms = MIN(period_ms, feed->ping_period_ms);
    return period_ms;
}

static void queue_ping(struct intake *intake) {
    intake->asked_us = machine_steady_us();
    struct ping ping = {intake->asked_us, ping_period_ms(intake->replication),
                        intake->replication->upstream.clock_offset_ms};
    link_queue(intake->link, &(struct frame){.kind = FRAME_PING, .ping = ping});
    struct timeval period = timeval_of_ms(ping.period_ms);
    if (ping.period_ms < LINK_TICK_MS)
        evtimer_add(intake->extra_ping, &period);
}

static void send_what_is_owed(struct intake *intake) {
    if (!link_flush(intake->link))
        return;
    acknowledge(intake);
    if (intake->owes_ping)
        queue_ping(intake);
    intake->owes_ping = false;
    link_flush(intake->link);
}

static void on_extra_ping(evutil_socket_t unused, short what, void *context) {
    (void)unused, (void)what;
    struct intake *intake = context;
    intake->owes_ping = true;
    send_what_is_owed(intake);
}

static void on_ready(void *owner, bool is_tick) {
    struct intake *intake = owner;
    intake->owes_ping |= is_tick && intake->phase != AWAITING_WELCOME;
    uint64_t turn_end_us = machine_steady_us() + LINK_TURN_US;
    bool has_more = false;
    do {
        has_more = receive_batch(intake);
        send_what_is_owed(intake);
    } while (has_more && machine_steady_us() < turn_end_us);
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

static void say_hello(struct intake *intake) {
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

struct intake *intake_open(struct replication *replication, uint64_t generation, int socket,
                           struct tls_stream *stream, intake_ended_fn *on_ended, void *owner) {
    struct intake *intake = allocated(malloc(sizeof *intake));
    *intake = (struct intake){
        .replication = replication,
        .generation = generation,
        .link = link_create(replication->home, socket, stream, &replication->traffic, on_ready, intake),
        .on_ended = on_ended,
        .owner = owner,
        .extra_ping = allocated(evtimer_new(replication->home, on_extra_ping, intake)),
    };
    link_set_limits(intake->link, (struct frame_sizes){FRAME_MAX_MESSAGE_BYTES, FRAME_MAX_ATTACHMENT_BYTES});
    replication->link_count++;
    say_hello(intake);
    return intake;
}

void intake_attend(struct intake *intake) {
    send_what_is_owed(intake);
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
    link_destroy(intake->link);
    free(intake);
}
