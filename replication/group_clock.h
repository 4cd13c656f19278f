/* Group time as a function of this machine's steady clock, which is passed in as local_us.
 *
 * A primary's runs at the local rate. A replica's is an upper bound of its primary's: if a question left at
 * local time t0, and the primary read G after it arrived, then at local time t the primary's clock shows at
 * most G + (t - t0), plus what two crystals can drift apart meanwhile. How long the answer took is of no
 * account, so a link that is full of data does not loosen the bound. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    CLOCK_DRIFT_PPM = 200,
    CLOCK_GUESS_TOLERANCE_US = 100000, /* A guess that proves further ahead than this is taken back. */
};

struct clock_sample {
    uint64_t local_us; /* t0 */
    uint64_t group_us; /* G */
};

struct group_clock {
    struct clock_sample anchor;
    bool allows_for_drift;
    bool is_guess;     /* From a slow answer, or from a restart and so perhaps a stepped wall clock. */
    uint64_t floor_us; /* Has been shown. The clock rests here until a tighter bound catches up. */
};

/* A primary's clock, at the start of a history or of an epoch. */
struct group_clock group_clock_lead(struct clock_sample now);
/* A replica's clock, that owes nothing to what was shown before. */
struct group_clock group_clock_follow(struct clock_sample sample);
/* Goes over to another bound without stepping back, unless from a guess that was far out. */
void group_clock_steer(struct group_clock *clock, struct clock_sample sample, uint64_t local_us);
/* local_us is never less than in an earlier call or sample. */
uint64_t group_clock_read(const struct group_clock *clock, uint64_t local_us);

/* Whether a replica's clock is a better bound than a new link's first sample of the same primary. */
bool group_clock_outdoes(const struct group_clock *clock, struct clock_sample sample, uint64_t local_us);

/* Whether the later of two samples of one primary gives the lower bound. */
bool clock_sample_is_tighter(struct clock_sample later, struct clock_sample earlier);
/* Whether a later sample, whose answer had come by local_us, shows that the earlier one is no bound after
 * all: the clocks have drifted more than is allowed for, as when one is slewed or its virtual machine is
 * paused. */
bool clock_sample_refutes(struct clock_sample later, struct clock_sample earlier, uint64_t local_us);
