/* A segment is a small open-addressed table that holds one stretch of a table's positions.
 *
 * An item's home is the bucket at the same fraction of the segment as its position is of the stretch. When
 * that is full, the item spills into the next bucket with room, and each bucket on the way counts it, so a
 * lookup stops at the first bucket that nothing has spilled past.
 *
 * Each bucket, and each group of buckets, keeps a bound: no deadline in it is earlier. Bounds are lowered at
 * once and raised only when they fall due, so putting off a deadline costs nothing. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include "node/base/macros.h"
#include "node/store/deadline.h"

enum {
    BUCKET_SLOTS = 8,
    SEGMENT_GROUPS = 6,
    GROUP_BUCKETS = 11,
    SEGMENT_MAX_BUCKETS = 63,
    SEGMENT_FULL_PER_BUCKET = 7,
    SEGMENT_MAX_ITEMS = SEGMENT_MAX_BUCKETS * SEGMENT_FULL_PER_BUCKET,
    POSITION_BITS = 32,
};

#define BOUND_NONE ((UINT64_C(1) << 56) - 1)

/* Addresses take 48 bits, which is all that Linux hands out unasked. */
struct bucket {
    uint64_t tags; /* A byte of each item's hash; 0 marks a free slot. */
    uint32_t address_low[BUCKET_SLOTS];
    uint16_t address_high[BUCKET_SLOTS];
    uint64_t spilled : 8; /* Sticks once it reaches its largest value. */
    uint64_t bound_ms : 56;
};

struct segment {
    uint64_t group_bounds_ms[SEGMENT_GROUPS];
    uint32_t first_position;
    uint32_t heap_index;
    uint16_t count;
    uint8_t bucket_count;
    uint8_t depth; /* How many leading bits its positions share. */
    _Alignas(CACHE_LINE_BYTES) struct bucket buckets[];
};

static_assert(sizeof(struct bucket) == CACHE_LINE_BYTES, "a probe reads one cache line");
static_assert(sizeof(struct segment) == CACHE_LINE_BYTES, "the largest segment fills a page");
static_assert(SEGMENT_GROUPS * GROUP_BUCKETS >= SEGMENT_MAX_BUCKETS, "every bucket is in a group");

/* A set of a bucket's slots: the top bit of each one's byte. */
typedef uint64_t slot_set;

static inline slot_set bucket_slots_tagged(const struct bucket *bucket, uint8_t tag) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    uint64_t difference = bucket->tags ^ (tag * UINT64_C(0x0101010101010101));
    return ~(((difference & low_bits) + low_bits) | difference | low_bits);
}

static inline slot_set bucket_slots_used(const struct bucket *bucket) {
    return bucket_slots_tagged(bucket, 0) ^ 0x8080808080808080;
}

static inline unsigned slots_first(slot_set slots) {
    return (unsigned)__builtin_ctzll(slots) / 8;
}

static inline slot_set slots_rest(slot_set slots) {
    return slots & (slots - 1);
}

static inline void *bucket_item(const struct bucket *bucket, unsigned slot) {
    uintptr_t address = (uintptr_t)bucket->address_high[slot] << 32 | bucket->address_low[slot];
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline void bucket_set_item(struct bucket *bucket, unsigned slot, void *item) {
    uintptr_t address = (uintptr_t)item;
    assert(address >> 48 == 0);
    bucket->address_low[slot] = (uint32_t)address;
    bucket->address_high[slot] = (uint16_t)(address >> 32);
}

static inline void bucket_prefetch_items(const struct bucket *bucket) {
    for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots))
        prefetch(bucket_item(bucket, slots_first(slots)));
}

static inline unsigned home_bucket(uint32_t position, unsigned depth, unsigned bucket_count) {
    return (unsigned)((uint64_t)(uint32_t)(position << depth) * bucket_count >> POSITION_BITS);
}

static inline unsigned next_bucket(unsigned index, unsigned bucket_count) {
    return index + 1 == bucket_count ? 0 : index + 1;
}

static inline uint64_t bound_of(uint64_t deadline_ms) {
    if (deadline_ms == DEADLINE_NONE)
        return BOUND_NONE;
    return deadline_ms < BOUND_NONE ? deadline_ms : BOUND_NONE - 1;
}

/* The index after a group's last bucket. */
static inline unsigned segment_group_end(const struct segment *segment, unsigned group) {
    unsigned end = (group + 1) * GROUP_BUCKETS;
    return end < segment->bucket_count ? end : segment->bucket_count;
}

static inline size_t segment_size(unsigned bucket_count) {
    return sizeof(struct segment) + bucket_count * sizeof(struct bucket);
}

/* Where an item belongs. */
struct placement {
    void *item;
    uint64_t bound_ms;
    uint32_t position;
    uint8_t tag;
};

/* With room to spare for item_count items, if any segment has. The caller frees it. */
struct segment *segment_create(uint32_t first_position, unsigned depth, size_t item_count);
bool segment_is_full(const struct segment *segment);
bool segment_is_sparse(const struct segment *segment);
/* The first position whose home is this bucket; for bucket_count, the first one after the segment. */
uint64_t segment_position_of(const struct segment *segment, unsigned bucket_index);

/* Both return whether a group's bound went down, and so perhaps the segment's. */
bool segment_add(struct segment *segment, const struct placement *placement);
bool segment_lower_bound(struct segment *segment, unsigned bucket_index, uint64_t bound_ms);
/* Returns whether a group's bound went up. */
bool segment_raise_bound(struct segment *segment, unsigned bucket_index, uint64_t bound_ms);
unsigned segment_earliest_group(const struct segment *segment);

void segment_remove(struct segment *segment, unsigned home, unsigned bucket_index, unsigned slot);
/* Stores up to SEGMENT_MAX_ITEMS items, and returns how many. */
size_t segment_items(const struct segment *segment, void **items);
