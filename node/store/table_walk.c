/* The ways through a table: by position, for scans, and by deadline. */
#include "node/store/table_layout.h"

enum { SCAN_PREFETCH_BUCKETS = 2 };

static_assert(GROUP_BUCKETS * BUCKET_SLOTS <= TABLE_MAX_DUE, "a whole group may be due");

uint32_t table_position(const struct table *table, uint64_t hash) {
    return position_of(table, hash);
}

/* One step covers the positions from the cursor to the end of its home bucket. */
uint32_t table_scan(const struct table *table, uint32_t cursor, table_visitor *visit, void *context) {
    const struct segment *segment = segment_at(table, cursor);
    unsigned home = home_bucket(cursor, segment->depth, segment->bucket_count);
    uint64_t end = segment_position_of(segment, home + 1);
    if (home + SCAN_PREFETCH_BUCKETS < segment->bucket_count)
        bucket_prefetch_items(&segment->buckets[home + SCAN_PREFETCH_BUCKETS]);

    unsigned index = home;
    for (bool goes_on = true; goes_on;) {
        const struct bucket *bucket = &segment->buckets[index];
        for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots)) {
            void *item = bucket_item(bucket, slots_first(slots));
            uint32_t position = position_of(table, table_hash(table, table->kind->key(item)));
            if (position >= cursor && position < end)
                visit(context, item);
        }
        index = next_bucket(index, segment->bucket_count);
        goes_on = bucket->spilled != 0 && index != home;
    }
    return (uint32_t)end;
}

/* Whether any item whose home is this bucket may have a deadline. */
static bool may_be_timed(const struct segment *segment, unsigned home) {
    return segment->buckets[home].bound_ms != BOUND_NONE || segment->buckets[home].spilled != 0;
}

uint32_t table_scan_timed(const struct table *table, uint32_t cursor, table_visitor *visit, void *context) {
    const struct segment *segment = segment_at(table, cursor);
    if (segment->group_bounds_ms[segment_earliest_group(segment)] == BOUND_NONE)
        return (uint32_t)segment_position_of(segment, segment->bucket_count);
    unsigned home = home_bucket(cursor, segment->depth, segment->bucket_count);
    if (!may_be_timed(segment, home))
        return (uint32_t)segment_position_of(segment, home + 1);
    return table_scan(table, cursor, visit, context);
}

uint64_t table_earliest(const struct table *table) {
    uint64_t bound_ms = segment_heap_nodes(&table->heap)[0].bound_ms;
    return bound_ms == BOUND_NONE ? DEADLINE_NONE : bound_ms;
}

/* Stores the bucket's due items, and makes its bound exact for the rest. */
static size_t take_due_from(const struct table *table, struct bucket *bucket, uint64_t now_ms, void **due) {
    size_t count = 0;
    uint64_t rest_ms = BOUND_NONE;
    for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots)) {
        void *item = bucket_item(bucket, slots_first(slots));
        uint64_t bound_ms = item_bound_ms(table, item);
        if (deadline_is_due(bound_ms, now_ms))
            due[count++] = item;
        else if (bound_ms < rest_ms)
            rest_ms = bound_ms;
    }
    bucket->bound_ms = rest_ms & BOUND_NONE;
    return count;
}

size_t table_take_due(struct table *table, uint64_t now_ms, void *due[TABLE_MAX_DUE]) {
    struct segment *segment = segment_heap_nodes(&table->heap)[0].segment;
    unsigned group = segment_earliest_group(segment);
    unsigned first = group * GROUP_BUCKETS;
    unsigned end =
        first + GROUP_BUCKETS < segment->bucket_count ? first + GROUP_BUCKETS : segment->bucket_count;
    for (unsigned i = first; i < end; i++)
        if (deadline_is_due(segment->buckets[i].bound_ms, now_ms))
            bucket_prefetch_items(&segment->buckets[i]);

    size_t count = 0;
    uint64_t rest_ms = BOUND_NONE;
    for (unsigned i = first; i < end; i++) {
        struct bucket *bucket = &segment->buckets[i];
        if (deadline_is_due(bucket->bound_ms, now_ms))
            count += take_due_from(table, bucket, now_ms, due + count);
        if (bucket->bound_ms < rest_ms)
            rest_ms = bucket->bound_ms;
    }
    segment->group_bounds_ms[group] = rest_ms;
    segment_heap_update(&table->heap, segment);
    return count;
}
