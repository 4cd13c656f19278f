#include "replication/intake_output.h"

#include <event2/event.h>
#include <sys/param.h>

#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/machine.h"

enum {
    QUICK_PINGS = 4,     /* Back to back, to get a tight bound at once. */
    PINGS_PER_BOUND = 4, /* Of replica-max-staleness-ms. The rest of it is for the log to arrive in. */
    ACKNOWLEDGEMENT_PERIOD_US = 10000,
};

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

void intake_on_pong(struct intake *intake, const struct frame *frame) {
    if (frame->pong.sample.local_us > intake->asked_us) {
        link_reject(intake->link, frame);
        return;
    }
    intake->owes_ping |= ++intake->pong_count < QUICK_PINGS;
    steer_clock(intake, frame->pong.sample);
    note_pong(intake, &frame->pong);
}

/* Each acknowledgement costs both ends a system call, so those that nobody waits for are spaced out. */
static bool puts_off_acknowledging(struct intake *intake, uint64_t now_us) {
    if (!intake->may_acknowledge_late || now_us - intake->acknowledged_us >= ACKNOWLEDGEMENT_PERIOD_US)
        return false;
    if (!evtimer_pending(intake->late_acknowledgement, NULL))
        evtimer_add(intake->late_acknowledgement, &(struct timeval){.tv_usec = ACKNOWLEDGEMENT_PERIOD_US});
    return true;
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
    uint64_t now_us = machine_steady_us();
    if (puts_off_acknowledging(intake, now_us))
        return;
    intake->acknowledged_us = now_us;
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

void intake_send(struct intake *intake) {
    if (!link_flush(intake->link))
        return;
    acknowledge(intake);
    if (intake->owes_ping)
        queue_ping(intake);
    intake->owes_ping = false;
    link_flush(intake->link);
}

void intake_on_extra_ping(evutil_socket_t unused, short what, void *context) {
    (void)unused, (void)what;
    struct intake *intake = context;
    intake->owes_ping = true;
    intake_send(intake);
}

void intake_on_late_acknowledgement(evutil_socket_t unused, short what, void *intake) {
    (void)unused, (void)what;
    intake_send(intake);
}
