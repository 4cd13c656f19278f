#include "replication/group/campaign.h"

#include <inttypes.h>
#include <stdlib.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/feed.h"
#include "replication/group/envoy.h"
#include "replication/group/role.h"
#include "replication/group/roll.h"
#include "replication/machine.h"

enum { INVITATION_PERIOD_US = 1000000 };

struct call {
    struct id member_id;
    struct envoy *envoy; /* Or NULL, between tries. */
    uint64_t next_try_us;
};

struct campaign {
    struct replication *replication;
    struct fence fence; /* What the calls are about. */
    size_t call_count;
    struct call calls[2 * MAX_MEMBERS];
    struct id source_id;
    uint64_t source_heard_us, source_awaited_until_us; /* The second by takeover_patience_us(). */
};

struct campaign *campaign_create(struct replication *replication) {
    struct campaign *campaign = allocate_zeroed(sizeof *campaign);
    campaign->replication = replication;
    return campaign;
}

static void end_calls(struct campaign *campaign) {
    for (size_t i = 0; i < campaign->call_count; i++)
        if (campaign->calls[i].envoy != NULL)
            envoy_destroy(campaign->calls[i].envoy);
    campaign->call_count = 0;
}

void campaign_destroy(struct campaign *campaign) {
    end_calls(campaign);
    free(campaign);
}

static bool still_claims(const struct replication *replication, const struct fence *fence) {
    return replication->standing != STANDS_AS_REPLICA &&
           id_equals(fence->history_id, replication->history.id) &&
           ballot_compare(fence->ballot, replication->promise) == 0;
}

/* Reuses the place of a call that has long been over, as that of a member that has left is. */
static struct call *call_to(struct campaign *campaign, struct id member_id, uint64_t now_us) {
    struct call *spare = NULL;
    for (struct call *call = campaign->calls; call < campaign->calls + campaign->call_count; call++) {
        if (id_equals(call->member_id, member_id))
            return call;
        if (call->envoy == NULL && call->next_try_us <= now_us)
            spare = call;
    }
    if (spare == NULL && campaign->call_count < sizeof campaign->calls / sizeof *spare)
        spare = &campaign->calls[campaign->call_count++];
    if (spare != NULL)
        *spare = (struct call){.member_id = member_id};
    return spare;
}

static void on_outranked(struct replication *replication, const struct member *member,
                         const struct fence_answer *answer) {
    bool is_ordered =
        replication->standing == STANDS_TAKING_OVER && replication->takeover.cause != TAKEOVER_RESTART;
    enum reaction reaction = fence_react(is_ordered ? CLAIMS_BY_ORDER : CLAIMS_AS_INCUMBENT, answer);
    if (reaction == REACT_BY_OUTBIDDING) {
        role_outbid(replication, answer->promise);
        role_fetch_from(replication, NULL);
        takeover_repeat(&replication->takeover, machine_steady_us());
    } else if (reaction == REACT_BY_YIELDING) {
        const struct address *leader =
            answer->standing == STANDS_AS_REPLICA ? &answer->upstream : &member->address;
        report_notice(&replication->reporter, "stepping down: %s:%u leads the group, in epoch %" PRIu64,
                      leader->host, leader->port, answer->promise.term);
        role_submit(replication, answer->promise, leader);
    }
}

static void on_answer(struct replication *replication, const struct member *member,
                      const struct fence_answer *answer) {
    if (answer->verdict == FENCE_OUTRANKED)
        on_outranked(replication, member, answer);
    else if (replication->standing == STANDS_TAKING_OVER)
        takeover_on_answer(&replication->takeover, member->id, answer, role_rank(replication),
                           machine_steady_us());
    else if (answer->verdict == FENCE_FOREIGN && id_equals(answer->node_id, member->id))
        roll_dismiss(replication, member->id, "it has joined another group");
    else if (answer->is_chained && id_equals(answer->node_id, member->id))
        roll_dismiss(replication, member->id, "it now follows a replica");
}

static void on_returned(void *owner, struct envoy *envoy, const struct fence_answer *answer,
                        const char *problem) {
    struct campaign *campaign = owner;
    struct replication *replication = campaign->replication;
    const struct member *member = envoy_member(envoy);
    lock_host(replication);
    bool is_taking_over = replication->standing == STANDS_TAKING_OVER;
    uint64_t now_us = machine_steady_us();
    if (is_taking_over)
        takeover_attend(&replication->takeover, now_us);
    struct call *call = call_to(campaign, member->id, now_us);
    call->envoy = NULL;
    call->next_try_us = now_us + (is_taking_over ? TAKEOVER_POLL_US : INVITATION_PERIOD_US);
    if (still_claims(replication, &campaign->fence)) {
        if (answer != NULL) {
            on_answer(replication, member, answer);
        } else {
            report_problem(&replication->reporter, "cannot reach member %s:%u: %s", member->address.host,
                           member->address.port, problem);
            takeover_on_unreachable(&replication->takeover, member->id);
        }
    }
    envoy_destroy(envoy);
    campaign_advance(campaign);
    unlock_host(replication);
}

static void call_on(struct campaign *campaign, const struct member *member, uint64_t now_us) {
    struct call *call = call_to(campaign, member->id, now_us);
    if (call != NULL && call->envoy == NULL && now_us >= call->next_try_us &&
        campaign->replication->tls != NULL)
        call->envoy = envoy_send(campaign->replication, member, on_returned, campaign);
}

static void fetch(struct campaign *campaign, const struct member *source, uint64_t now_us) {
    struct replication *replication = campaign->replication;
    const struct upstream *upstream = &replication->upstream;
    uint64_t patience_us = takeover_patience_us(&replication->takeover, now_us);
    bool is_new = !upstream->is_source || !id_equals(campaign->source_id, source->id);
    if (is_new) {
        campaign->source_id = source->id;
        role_fetch_from(replication, source);
    }
    /* We do not read while our own disk is behind. */
    if (is_new || (upstream_is_linked(upstream) && (upstream->heard_us != campaign->source_heard_us ||
                                                    disk_is_behind(replication->disk, 0)))) {
        campaign->source_heard_us = upstream->heard_us;
        campaign->source_awaited_until_us = patience_us + TAKEOVER_PATIENCE_US;
    }
    if (patience_us < campaign->source_awaited_until_us)
        return;
    report_problem(&replication->reporter,
                   "member %s:%u has a longer log, but fell silent before it was fetched",
                   source->address.host, source->address.port);
    takeover_give_up_on(&replication->takeover, source->id);
    role_fetch_from(replication, NULL);
}

static void note_stranding(struct campaign *campaign, uint64_t now_us) {
    struct replication *replication = campaign->replication;
    struct takeover *takeover = &replication->takeover;
    takeover->may_go_alone |= replication->policy.ack_count == 0;
    if (takeover->is_stranded == takeover_is_out_of_touch(takeover, now_us))
        return;
    takeover->is_stranded = !takeover->is_stranded;
    if (takeover->is_stranded) {
        report_warning(&replication->reporter,
                       "refusing writes: none of the %zu other members answers, so the takeover waits (hint: "
                       "bring one back, or give up those that are gone with LAPSE.FORGET)",
                       takeover->count);
    } else {
        /* Connections that were tried during the cut are backing off. */
        end_calls(campaign);
        if (replication->upstream.is_source && !upstream_is_linked(&replication->upstream))
            role_fetch_from(replication, NULL);
    }
    role_publish(replication);
}

static void advance_takeover(struct campaign *campaign, uint64_t now_us) {
    struct replication *replication = campaign->replication;
    struct takeover *takeover = &replication->takeover;
    takeover_attend(takeover, now_us);
    note_stranding(campaign, now_us);
    for (size_t i = 0; i < takeover->count; i++)
        call_on(campaign, &takeover->list[i].member, now_us);
    struct takeover_step step = takeover_next(takeover, role_rank(replication), now_us);
    if (step.action == TAKEOVER_FETCHES) {
        fetch(campaign, step.source, now_us);
        step = takeover_next(takeover, role_rank(replication), now_us); /* It may have given up. */
    }
    if (step.action == TAKEOVER_ENDS)
        role_end_takeover(replication);
}

void campaign_advance(struct campaign *campaign) {
    struct replication *replication = campaign->replication;
    if (!still_claims(replication, &campaign->fence)) {
        end_calls(campaign);
        campaign->fence = (struct fence){replication->history.id, replication->promise};
    }
    uint64_t now_us = machine_steady_us();
    if (replication->standing == STANDS_TAKING_OVER)
        advance_takeover(campaign, now_us);
    const struct members *members = &replication->members;
    for (size_t i = 0; replication->standing == STANDS_AS_PRIMARY && i < members->count; i++)
        if (!id_equals(members->list[i].id, replication->node_id) &&
            !feed_is_lively(feed_of(replication, members->list[i].id)))
            call_on(campaign, &members->list[i], now_us);
}
