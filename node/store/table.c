#include "node/store/table.h"

#include "node/base/memory.h"
#include "node/base/random.h"
#include "node/store/table_layout.h"

/* A walk through the buckets that may hold a key. */
struct probe {
    struct segment *segment;
    unsigned bucket_count, home, index;
    uint8_t tag;
};

static inline struct probe probe_start(const struct table *table, uint64_t hash) {
    uint32_t position = position_of(table, hash);
    struct route route = table->directory[route_index(table, position)];
    unsigned home = home_bucket(position, route.depth, route.bucket_count);
    return (struct probe){route_segment(route), route.bucket_count, home, home, tag_of(hash)};
}

static inline struct bucket *probe_bucket(const struct probe *probe) {
    return &probe->segment->buckets[probe->index];
}

static inline slot_set probe_candidates(const struct probe *probe) {
    return bucket_slots_tagged(probe_bucket(probe), probe->tag);
}

static inline bool probe_advance(struct probe *probe) {
    if (probe_bucket(probe)->spilled == 0)
        return false;
    probe->index = next_bucket(probe->index, probe->bucket_count);
    return probe->index != probe->home;
}

/* Leaves the probe at the item's bucket, and returns its slot; BUCKET_SLOTS if it is not in the table. */
static unsigned probe_for(struct probe *probe, const void *item) {
    do {
        for (slot_set slots = probe_candidates(probe); slots != 0; slots = slots_rest(slots))
            if (bucket_item(probe_bucket(probe), slots_first(slots)) == item)
                return slots_first(slots);
    } while (probe_advance(probe));
    return BUCKET_SLOTS;
}

/* The same for an item that is in the table. */
static unsigned probe_to(struct probe *probe, const void *item) {
    unsigned slot = probe_for(probe, item);
    assert(slot < BUCKET_SLOTS);
    return slot;
}

struct table *table_create(const struct table_kind *kind, const struct hasher *hasher, uint64_t salt) {
    struct table *table = memory_allocate(sizeof *table);
    *table =
        (struct table){.multiplier = random_next(&(struct random){salt}) | 1, .kind = kind, .hasher = hasher};
    table_lay_out(table);
    return table;
}

struct table *table_create_like(const struct table *table) {
    return table_create(table->kind, table->hasher, table->multiplier);
}

void table_destroy(struct table *table, void (*release)(void *item)) {
    for (size_t i = 0; i < segment_heap_count(&table->heap); i++) {
        struct segment *segment = segment_heap_nodes(&table->heap)[i].segment;
        void *items[SEGMENT_MAX_ITEMS];
        size_t count = release != NULL ? segment_items(segment, items) : 0;
        for (size_t item = 0; item < count; item++)
            release(items[item]);
        free(segment);
    }
    buffer_release(&table->heap.nodes);
    free(table->directory);
    free(table);
}

size_t table_bytes(const struct table *table) {
    return sizeof *table + (sizeof *table->directory << table->depth) + table->heap.nodes.capacity +
           table->segment_bytes;
}

size_t table_count(const struct table *table) {
    return table->count;
}

uint64_t table_hash(const struct table *table, struct bytes key) {
    return hasher_hash(table->hasher, key);
}

void *table_find(const struct table *table, struct bytes key, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    do {
        for (slot_set slots = probe_candidates(&probe); slots != 0; slots = slots_rest(slots)) {
            void *item = bucket_item(probe_bucket(&probe), slots_first(slots));
            if (bytes_equal(table->kind->key(item), key))
                return item;
        }
    } while (probe_advance(&probe));
    return NULL;
}

bool table_holds(const struct table *table, const void *item, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    return probe_for(&probe, item) < BUCKET_SLOTS;
}

void table_insert(struct table *table, void *item, uint64_t hash) {
    struct placement placement = placement_of(table, item, hash);
    struct segment *segment;
    while (segment_is_full(segment = segment_at(table, placement.position)))
        table_grow(table, segment);
    if (segment_add(segment, &placement))
        segment_heap_update(&table->heap, segment);
    table->count++;
}

void table_remove(struct table *table, const void *item, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    unsigned slot = probe_to(&probe, item);
    segment_remove(probe.segment, probe.home, probe.index, slot);
    table->count--;
    if (segment_is_sparse(probe.segment))
        table_shrink(table, probe.segment);
}

void table_replace(struct table *table, const void *old_item, void *new_item, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    unsigned slot = probe_to(&probe, old_item);
    bucket_set_item(probe_bucket(&probe), slot, new_item);
}

void table_hasten(struct table *table, const void *item, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    probe_to(&probe, item);
    if (segment_lower_bound(probe.segment, probe.index, item_bound_ms(table, item)))
        segment_heap_update(&table->heap, probe.segment);
}

void table_tighten(struct table *table, const void *item, uint64_t hash, uint64_t old_ms, uint64_t new_ms) {
    struct probe probe = probe_start(table, hash);
    probe_to(&probe, item);
    const struct bucket *bucket = probe_bucket(&probe);
    if (bucket->bound_ms != bound_of(old_ms))
        return;
    bucket_prefetch_items(bucket);
    uint64_t bound_ms = bound_of(new_ms);
    for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots)) {
        const void *other = bucket_item(bucket, slots_first(slots));
        if (other != item && item_bound_ms(table, other) < bound_ms)
            bound_ms = item_bound_ms(table, other);
    }
    if (segment_raise_bound(probe.segment, probe.index, bound_ms))
        segment_heap_update(&table->heap, probe.segment);
}

void table_prefetch_bucket(const struct table *table, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    prefetch(probe_bucket(&probe));
}

const void *table_prefetch_item(const struct table *table, uint64_t hash) {
    struct probe probe = probe_start(table, hash);
    do {
        slot_set slots = probe_candidates(&probe);
        if (slots != 0) {
            const void *item = bucket_item(probe_bucket(&probe), slots_first(slots));
            prefetch(item);
            return item;
        }
    } while (probe_advance(&probe));
    return NULL;
}
