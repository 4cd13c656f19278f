#include "tests/sim/sabotage.h"

#include "replication/group/takeover.h"
#include "replication/group_clock.h"
#include "replication/machine.h"

#define WRAPPED(name)                                                                                        \
    __typeof__(name) real_##name __asm__("__real_" #name), sabotaged_##name __asm__("__wrap_" #name)

WRAPPED(fence_decide);
WRAPPED(takeover_next);
WRAPPED(group_clock_lead);

static enum sabotage chosen;

void sabotage_set(enum sabotage sabotage) {
    chosen = sabotage;
}

struct fence_decision sabotaged_fence_decide(struct id history_id, struct ballot promise,
                                             const struct fence *fence) {
    struct fence_decision decision = real_fence_decide(history_id, promise, fence);
    decision.submits &= chosen != SABOTAGE_FENCING;
    return decision;
}

struct takeover_step sabotaged_takeover_next(const struct takeover *takeover, struct log_rank own_rank,
                                             uint64_t now_us) {
    struct takeover_step step = real_takeover_next(takeover, own_rank, now_us);
    if (chosen == SABOTAGE_CATCH_UP && step.action == TAKEOVER_FETCHES)
        step.action = TAKEOVER_ENDS;
    return step;
}

struct group_clock sabotaged_group_clock_lead(struct clock_sample now) {
    if (chosen == SABOTAGE_CLOCK)
        now.group_us = machine_unix_us();
    return real_group_clock_lead(now);
}
