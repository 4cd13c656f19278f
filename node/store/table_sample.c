/* A secret hash places the items, so any choice of buckets is a fair sample. The bounds let it pass over a
 * bucket or a segment in which nothing is due by the horizon, without reading the items. So the rarer those
 * are that fall due, the more of the table a budget covers. */
#include "node/store/table_sample.h"

#include <sys/param.h>

#include "node/store/table_layout.h"

/* An item and a segment's header are each a cache miss. Buckets lie side by side, and cost less. */
enum { MISS_COST = 4, BUCKET_COST = 1, PREFETCH_BUCKETS = 4 };

struct walk {
    struct table_sample *sample;
    uint64_t horizon_bound_ms;
    size_t cost;
};

static bool may_go_on(const struct walk *walk) {
    return walk->sample->covered_count == 0 || walk->sample->spent < walk->sample->budget;
}

static void account(struct walk *walk, size_t item_count, size_t cost) {
    walk->cost += cost;
    walk->sample->covered_count += item_count;
    walk->sample->spent = MIN(walk->cost / MISS_COST, walk->sample->covered_count);
}

static void cover_bucket(struct walk *walk, const struct bucket *bucket) {
    slot_set slots = bucket_slots_used(bucket);
    size_t count = (size_t)__builtin_popcountll(slots);
    if (bucket->bound_ms >= walk->horizon_bound_ms) {
        account(walk, count, BUCKET_COST);
        return;
    }
    for (; slots != 0; slots = slots_rest(slots))
        walk->sample->visit(walk->sample->context, bucket_item(bucket, slots_first(slots)));
    account(walk, count, count * MISS_COST);
}

static void cover_segment(struct walk *walk, struct heap_node node) {
    const struct segment *segment = node.segment;
    if (node.bound_ms >= walk->horizon_bound_ms) {
        account(walk, segment->count, MISS_COST);
        return;
    }
    for (unsigned i = 0; i < segment->bucket_count && may_go_on(walk); i++) {
        unsigned ahead = i + PREFETCH_BUCKETS;
        if (ahead < segment->bucket_count && segment->buckets[ahead].bound_ms < walk->horizon_bound_ms)
            bucket_prefetch_items(&segment->buckets[ahead]);
        cover_bucket(walk, &segment->buckets[i]);
    }
}

void table_sample(const struct table *table, struct table_sample *sample, struct random *random) {
    struct walk walk = {sample, bound_of(sample->horizon_ms), 0};
    const struct heap_node *nodes = segment_heap_nodes(&table->heap);
    /* The heap has the earliest segments first, so every part of it must have its share. Around a ring of a
     * power of two, an odd stride meets each place once, and one near the golden ratio spreads the stops. */
    size_t count = segment_heap_count(&table->heap), ring = 1;
    while (ring < count)
        ring *= 2;
    size_t stride = (size_t)((double)ring * 0.6180339887) | 1, place = random_below(random, ring);
    for (size_t stop = 0; stop < ring && may_go_on(&walk); stop++, place = (place + stride) & (ring - 1))
        if (place < count)
            cover_segment(&walk, nodes[place]);
}
