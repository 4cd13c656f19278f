#include "replication/group_clock.h"

#include <sys/param.h>

static uint64_t upper_bound_us(struct clock_sample sample, uint64_t local_us) {
    uint64_t elapsed_us = local_us - sample.local_us;
    return sample.group_us + elapsed_us + elapsed_us / (1000000 / CLOCK_DRIFT_PPM);
}

struct group_clock group_clock_lead(struct clock_sample now) {
    return (struct group_clock){.anchor = now};
}

struct group_clock group_clock_follow(struct clock_sample sample) {
    return (struct group_clock){.anchor = sample, .allows_for_drift = true};
}

void group_clock_steer(struct group_clock *clock, struct clock_sample sample, uint64_t local_us) {
    uint64_t shown_us = group_clock_read(clock, local_us);
    bool was_wrong =
        clock->is_guess && shown_us > upper_bound_us(sample, local_us) + CLOCK_GUESS_TOLERANCE_US;
    *clock = group_clock_follow(sample);
    clock->floor_us = was_wrong ? 0 : shown_us;
}

uint64_t group_clock_read(const struct group_clock *clock, uint64_t local_us) {
    if (!clock->allows_for_drift)
        return clock->anchor.group_us + (local_us - clock->anchor.local_us);
    uint64_t bound_us = upper_bound_us(clock->anchor, local_us);
    return MAX(bound_us, clock->floor_us);
}

bool group_clock_outdoes(const struct group_clock *clock, struct clock_sample sample, uint64_t local_us) {
    return clock->allows_for_drift && !clock->is_guess && sample.local_us >= clock->anchor.local_us &&
           !clock_sample_is_tighter(sample, clock->anchor) &&
           !clock_sample_refutes(sample, clock->anchor, local_us);
}

bool clock_sample_is_tighter(struct clock_sample later, struct clock_sample earlier) {
    return later.local_us >= earlier.local_us && later.group_us < upper_bound_us(earlier, later.local_us);
}

bool clock_sample_refutes(struct clock_sample later, struct clock_sample earlier, uint64_t local_us) {
    return later.group_us > upper_bound_us(earlier, local_us);
}
