/* The ways through a table: by position, for scans, by chance and by deadline. */
#include "node/store/table_layout.h"

enum { SCAN_PREFETCH_BUCKETS = 2, SCAN_STEPS_PER_ITEM = 10 };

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

struct counted_visits {
    table_visitor *visit;
    void *context;
    size_t count;
};

static void count_visit(void *context, void *item) {
    struct counted_visits *visits = context;
    visits->count++;
    visits->visit(visits->context, item);
}

uint32_t table_scan_some(const struct table *table, uint32_t cursor, size_t count, table_visitor *visit,
                         void *context) {
    struct counted_visits visits = {visit, context, 0};
    bool is_whole = cursor == 0 && count >= table->count;
    size_t steps = 0;
    do
        cursor = table_scan(table, cursor, count_visit, &visits);
    while (cursor != 0 && (is_whole || (visits.count < count && ++steps / SCAN_STEPS_PER_ITEM < count)));
    return cursor;
}

void table_each(const struct table *table, table_visitor *visit, void *context, const bool *stop) {
    uint32_t position = 0;
    do {
        const struct segment *segment = segment_at(table, position);
        for (unsigned i = 0; i < segment->bucket_count; i++) {
            const struct bucket *bucket = &segment->buckets[i];
            if (i + SCAN_PREFETCH_BUCKETS < segment->bucket_count)
                bucket_prefetch_items(bucket + SCAN_PREFETCH_BUCKETS);
            for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots)) {
                visit(context, bucket_item(bucket, slots_first(slots)));
                if (*stop)
                    return;
            }
        }
        position = (uint32_t)segment_position_of(segment, segment->bucket_count);
    } while (position != 0);
}

/* Draws among slots until one is in use. To be fair, it treats every segment as if it were of the largest
 * size. Sparse segments are merged, so a few draws do. */
void *table_random(const struct table *table, struct random *random) {
    assert(table->count > 0);
    const struct heap_node *nodes = segment_heap_nodes(&table->heap);
    size_t segment_count = segment_heap_count(&table->heap);
    uint64_t bucket_count = segment_count == 1 ? nodes[0].segment->bucket_count : SEGMENT_MAX_BUCKETS;
    for (;;) {
        const struct segment *segment = nodes[random_below(random, segment_count)].segment;
        unsigned place = (unsigned)random_below(random, bucket_count * BUCKET_SLOTS);
        unsigned index = place / BUCKET_SLOTS, slot = place % BUCKET_SLOTS;
        if (index < segment->bucket_count && (uint8_t)(segment->buckets[index].tags >> slot * 8) != 0)
            return bucket_item(&segment->buckets[index], slot);
    }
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

/* The items that are due, and the earliest bound of the rest. */
struct census {
    uint64_t now_ms, next_ms;
    size_t due_count;
    size_t steps_left; /* Each is a segment or a bucket. At 0 the census is given up. */
};

static bool is_due_or_noted(struct census *census, uint64_t bound_ms) {
    if (deadline_is_due(bound_ms, census->now_ms))
        return true;
    if (bound_ms < census->next_ms)
        census->next_ms = bound_ms;
    return false;
}

static void survey_bucket(const struct table *table, const struct bucket *bucket, struct census *census) {
    bucket_prefetch_items(bucket);
    for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots))
        census->due_count +=
            is_due_or_noted(census, item_bound_ms(table, bucket_item(bucket, slots_first(slots))));
}

static void survey_segment(const struct table *table, const struct segment *segment, struct census *census) {
    census->steps_left--;
    for (unsigned i = 0; i < segment->bucket_count && census->steps_left > 0; i++) {
        const struct bucket *bucket = &segment->buckets[i];
        if (!is_due_or_noted(census, segment->group_bounds_ms[i / GROUP_BUCKETS]) ||
            !is_due_or_noted(census, bucket->bound_ms))
            continue;
        census->steps_left--;
        survey_bucket(table, bucket, census);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the heap.
static void survey_under(const struct table *table, size_t node_index, struct census *census) {
    const struct heap_node *nodes = segment_heap_nodes(&table->heap);
    if (node_index >= segment_heap_count(&table->heap) || census->steps_left == 0 ||
        !is_due_or_noted(census, nodes[node_index].bound_ms))
        return;
    survey_segment(table, nodes[node_index].segment, census);
    for (size_t child = 1; child <= HEAP_FAN_OUT; child++)
        survey_under(table, node_index * HEAP_FAN_OUT + child, census);
}

static struct census survey(const struct table *table, uint64_t now_ms, size_t max_steps) {
    struct census census = {.now_ms = now_ms, .next_ms = BOUND_NONE, .steps_left = max_steps};
    survey_under(table, 0, &census);
    return census;
}

size_t table_count_due(const struct table *table, uint64_t now_ms) {
    return survey(table, now_ms, SIZE_MAX).due_count;
}

uint64_t table_next_deadline(const struct table *table, uint64_t now_ms) {
    uint64_t next_ms = survey(table, now_ms, SIZE_MAX).next_ms;
    return next_ms == BOUND_NONE ? DEADLINE_NONE : next_ms;
}

/* The samples are spread evenly through the heap, and so over early and late segments alike. */
static size_t sample_due(const struct table *table, uint64_t now_ms, size_t sample_count) {
    assert(sample_count > 0);
    const struct heap_node *nodes = segment_heap_nodes(&table->heap);
    size_t segment_count = segment_heap_count(&table->heap), weighted_count = 0;
    for (size_t i = 0; i < sample_count; i++) {
        const struct heap_node *node = &nodes[(2 * i + 1) * segment_count / (2 * sample_count)];
        if (!deadline_is_due(node->bound_ms, now_ms))
            continue;
        struct census census = {.now_ms = now_ms};
        survey_bucket(table, &node->segment->buckets[i % node->segment->bucket_count], &census);
        weighted_count += census.due_count * node->segment->bucket_count;
    }
    return weighted_count * segment_count / sample_count;
}

size_t table_estimate_due(const struct table *table, uint64_t now_ms, size_t effort) {
    struct census census = survey(table, now_ms, effort);
    if (census.steps_left > 0)
        return census.due_count;
    size_t estimate = sample_due(table, now_ms, effort);
    return estimate < census.due_count ? census.due_count : estimate < table->count ? estimate : table->count;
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
    unsigned end = segment_group_end(segment, group);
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
