/* What an entry remembers of its use, in 32 bits: the second of its last access, which wraps after 194 days,
 * and one byte of detail. Readers record their accesses under a shared lock, so they write only when the bits
 * differ, and a race between two loses one access. */
#pragma once

#include "node/base/random.h"
#include "node/store/entry.h"

enum usage_detail {
    DETAIL_NONE,
    DETAIL_FRACTION, /* When in that second, to 1/32 of it. */
    DETAIL_FREQUENCY /* A count of accesses that grows logarithmically and decays with time. */
};

struct usage_rules {
    enum usage_detail detail;
    uint64_t log_factor;
    uint64_t decay_period_s; /* The frequency falls by one in each; 0 for never. */
};

/* For an entry that is new. */
void usage_start(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms);

/* What another server knew of a key's use. All zeroes is nothing. */
struct past_usage {
    uint64_t idle_s;
    bool has_frequency;
    uint8_t frequency;
};

/* For an entry that is new here. Takes the frequency if that is counted, and otherwise the idle time. */
void usage_restore(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms,
                   struct past_usage past);
/* An access. Without random, it does not add to the frequency. */
void usage_touch(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms,
                 struct random *random);

uint64_t usage_idle_seconds(const struct entry *entry, uint64_t now_ms);
/* Under DETAIL_FREQUENCY. */
unsigned usage_frequency(const struct entry *entry, const struct usage_rules *rules, uint64_t now_ms);
/* Lower for an entry that is used less often, if that is counted, or else less recently. Only an access
 * raises it. */
uint64_t usage_rank(const struct entry *entry, const struct usage_rules *rules, uint64_t now_ms);
