#include "node/store/segment.h"

#include "node/base/memory.h"

enum { ROOMY_PER_BUCKET = 6, SPILLED_STUCK = 255 };

static unsigned buckets_for(size_t item_count) {
    /* With its header, each is one of the allocator's sizes. The step between the last two keeps a large
     * table about three quarters full. */
    static const uint8_t sizes[] = {1, 3, 7, 15, 31, 47};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (item_count <= (size_t)sizes[i] * ROOMY_PER_BUCKET)
            return sizes[i];
    return SEGMENT_MAX_BUCKETS;
}

struct segment *segment_create(uint32_t first_position, unsigned depth, size_t item_count) {
    unsigned bucket_count = buckets_for(item_count);
    struct segment *segment = memory_allocate_lines(segment_size(bucket_count));
    *segment = (struct segment){
        .first_position = first_position, .bucket_count = (uint8_t)bucket_count, .depth = (uint8_t)depth};
    for (unsigned group = 0; group < SEGMENT_GROUPS; group++)
        segment->group_bounds_ms[group] = BOUND_NONE;
    for (unsigned i = 0; i < bucket_count; i++)
        segment->buckets[i] = (struct bucket){.bound_ms = BOUND_NONE};
    return segment;
}

bool segment_is_full(const struct segment *segment) {
    return segment->count == segment->bucket_count * SEGMENT_FULL_PER_BUCKET;
}

bool segment_is_sparse(const struct segment *segment) {
    return segment->count < segment->bucket_count;
}

uint64_t segment_position_of(const struct segment *segment, unsigned bucket_index) {
    uint64_t scaled = (uint64_t)bucket_index << (POSITION_BITS - segment->depth);
    return segment->first_position + (scaled + segment->bucket_count - 1) / segment->bucket_count;
}

bool segment_lower_bound(struct segment *segment, unsigned bucket_index, uint64_t bound_ms) {
    struct bucket *bucket = &segment->buckets[bucket_index];
    if (bound_ms >= bucket->bound_ms)
        return false;
    bucket->bound_ms = bound_ms & BOUND_NONE;
    uint64_t *group_bound_ms = &segment->group_bounds_ms[bucket_index / GROUP_BUCKETS];
    if (bound_ms >= *group_bound_ms)
        return false;
    *group_bound_ms = bound_ms;
    return true;
}

bool segment_raise_bound(struct segment *segment, unsigned bucket_index, uint64_t bound_ms) {
    unsigned group = bucket_index / GROUP_BUCKETS;
    uint64_t old_ms = segment->buckets[bucket_index].bound_ms;
    segment->buckets[bucket_index].bound_ms = bound_ms & BOUND_NONE;
    if (bound_ms == old_ms || old_ms != segment->group_bounds_ms[group])
        return false;
    for (unsigned i = group * GROUP_BUCKETS; i < segment_group_end(segment, group); i++)
        if (segment->buckets[i].bound_ms < bound_ms)
            bound_ms = segment->buckets[i].bound_ms;
    segment->group_bounds_ms[group] = bound_ms;
    return bound_ms != old_ms;
}

unsigned segment_earliest_group(const struct segment *segment) {
    unsigned earliest = 0;
    for (unsigned group = 1; group < SEGMENT_GROUPS; group++)
        if (segment->group_bounds_ms[group] < segment->group_bounds_ms[earliest])
            earliest = group;
    return earliest;
}

bool segment_add(struct segment *segment, const struct placement *placement) {
    assert(!segment_is_full(segment));
    unsigned index = home_bucket(placement->position, segment->depth, segment->bucket_count);
    slot_set free_slots;
    while ((free_slots = bucket_slots_tagged(&segment->buckets[index], 0)) == 0) {
        if (segment->buckets[index].spilled != SPILLED_STUCK)
            segment->buckets[index].spilled++;
        index = next_bucket(index, segment->bucket_count);
    }
    unsigned slot = slots_first(free_slots);
    segment->buckets[index].tags |= (uint64_t)placement->tag << slot * 8;
    bucket_set_item(&segment->buckets[index], slot, placement->item);
    segment->count++;
    return segment_lower_bound(segment, index, placement->bound_ms);
}

void segment_remove(struct segment *segment, unsigned home, unsigned bucket_index, unsigned slot) {
    for (unsigned index = home; index != bucket_index; index = next_bucket(index, segment->bucket_count))
        if (segment->buckets[index].spilled != SPILLED_STUCK)
            segment->buckets[index].spilled--;
    segment->buckets[bucket_index].tags &= ~(UINT64_C(0xff) << slot * 8);
    segment->count--;
}

size_t segment_items(const struct segment *segment, void **items) {
    size_t count = 0;
    for (unsigned i = 0; i < segment->bucket_count; i++) {
        const struct bucket *bucket = &segment->buckets[i];
        for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots))
            items[count++] = bucket_item(bucket, slots_first(slots));
    }
    return count;
}
