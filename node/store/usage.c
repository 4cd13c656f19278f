#include "node/store/usage.h"

enum {
    DETAIL_BITS = 8,
    DETAIL_MASK = (1 << DETAIL_BITS) - 1,
    SECONDS_MASK = (1 << 24) - 1,
    MAX_AHEAD_S = 3600, /* Another reader's clock may be ahead of that of a long command. */
    MAX_RESTORED_IDLE_S = SECONDS_MASK / 2, /* Leaves the key time to idle on before its seconds wrap. */
    FRACTIONS_PER_SECOND = 32,
    NEW_FREQUENCY = 5, /* Gives a new key time to be used before it is the least used. */
    RANK_FREQUENCY_SHIFT = 48,
};

static uint32_t load(const struct entry *entry) {
    return atomic_load_explicit(&entry->usage, memory_order_relaxed);
}

static uint32_t pack(uint64_t now_ms, unsigned detail) {
    return (uint32_t)(now_ms / 1000) << DETAIL_BITS | detail;
}

static uint64_t idle_seconds(uint32_t usage, uint64_t now_ms) {
    uint64_t idle_s = (now_ms / 1000 - (usage >> DETAIL_BITS)) & SECONDS_MASK;
    return idle_s <= SECONDS_MASK - MAX_AHEAD_S && idle_s <= now_ms / 1000 ? idle_s : 0;
}

static unsigned decayed_frequency(uint32_t usage, const struct usage_rules *rules, uint64_t now_ms) {
    unsigned frequency = usage & DETAIL_MASK;
    uint64_t now_s = now_ms / 1000, idle_s = idle_seconds(usage, now_ms), period_s = rules->decay_period_s;
    if (idle_s == 0 || period_s == 0)
        return frequency;
    uint64_t periods = now_s / period_s - (now_s - idle_s) / period_s;
    return periods < frequency ? frequency - (unsigned)periods : 0;
}

static bool should_count(unsigned frequency, const struct usage_rules *rules, struct random *random) {
    uint64_t earned = frequency > NEW_FREQUENCY ? frequency - NEW_FREQUENCY : 0;
    return frequency < DETAIL_MASK && random_below(random, earned * rules->log_factor + 1) == 0;
}

static unsigned fraction(const struct usage_rules *rules, uint64_t now_ms) {
    return rules->detail == DETAIL_FRACTION ? (unsigned)(now_ms % 1000) * FRACTIONS_PER_SECOND / 1000 : 0;
}

void usage_start(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms) {
    unsigned detail = rules->detail == DETAIL_FREQUENCY ? NEW_FREQUENCY : fraction(rules, now_ms);
    atomic_store_explicit(&entry->usage, pack(now_ms, detail), memory_order_relaxed);
}

void usage_restore(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms,
                   struct past_usage past) {
    if (rules->detail != DETAIL_FREQUENCY) {
        uint64_t idle_s = past.idle_s < MAX_RESTORED_IDLE_S ? past.idle_s : MAX_RESTORED_IDLE_S;
        usage_start(entry, rules, now_ms - idle_s * 1000);
    } else if (past.has_frequency) {
        atomic_store_explicit(&entry->usage, pack(now_ms, past.frequency), memory_order_relaxed);
    }
}

void usage_touch(struct entry *entry, const struct usage_rules *rules, uint64_t now_ms,
                 struct random *random) {
    uint32_t usage = load(entry);
    unsigned detail = fraction(rules, now_ms);
    if (rules->detail == DETAIL_FREQUENCY) {
        detail = decayed_frequency(usage, rules, now_ms);
        detail += random != NULL && should_count(detail, rules, random);
    }
    if (usage != pack(now_ms, detail))
        atomic_store_explicit(&entry->usage, pack(now_ms, detail), memory_order_relaxed);
}

uint64_t usage_idle_seconds(const struct entry *entry, uint64_t now_ms) {
    return idle_seconds(load(entry), now_ms);
}

unsigned usage_frequency(const struct entry *entry, const struct usage_rules *rules, uint64_t now_ms) {
    return decayed_frequency(load(entry), rules, now_ms);
}

uint64_t usage_rank(const struct entry *entry, const struct usage_rules *rules, uint64_t now_ms) {
    uint32_t usage = load(entry);
    uint64_t accessed_s = now_ms / 1000 - idle_seconds(usage, now_ms);
    if (rules->detail == DETAIL_FREQUENCY)
        return (uint64_t)decayed_frequency(usage, rules, now_ms) << RANK_FREQUENCY_SHIFT | accessed_s;
    return accessed_s << DETAIL_BITS | (usage & DETAIL_MASK);
}
