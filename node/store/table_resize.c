#include "node/base/memory.h"
#include "node/store/table_layout.h"

enum {
    MERGED_MAX_ITEMS = SEGMENT_MAX_ITEMS / 2,
    /* Any deeper, and a segment would have fewer positions than buckets. */
    MAX_DEPTH = POSITION_BITS - 6,
    PREFETCH_DISTANCE = 16,
};

/* Items on their way from old segments to new ones. */
struct moving {
    size_t count;
    struct placement placements[SEGMENT_MAX_ITEMS];
};

static uint64_t span_at(unsigned depth) {
    return UINT64_C(1) << (POSITION_BITS - depth);
}

static bool is_within(uint32_t position, uint32_t first_position, unsigned depth) {
    return (uint32_t)(position - first_position) < span_at(depth);
}

/* Frees the segment. Its routes dangle until build() covers them. */
static void dismantle(struct table *table, struct segment *segment, struct moving *moving) {
    void *items[SEGMENT_MAX_ITEMS];
    size_t count = segment_items(segment, items);
    assert(moving->count + count <= SEGMENT_MAX_ITEMS);
    for (size_t i = 0; i < count + PREFETCH_DISTANCE; i++) {
        if (i < count)
            prefetch(items[i]);
        if (i >= PREFETCH_DISTANCE) {
            void *item = items[i - PREFETCH_DISTANCE];
            uint64_t hash = table_hash(table, table->kind->key(item));
            moving->placements[moving->count++] = placement_of(table, item, hash);
        }
    }
    table->deepest_count -= segment->depth == table->depth;
    table->segment_bytes -= segment_size(segment->bucket_count);
    segment_heap_remove(&table->heap, segment);
    free(segment);
}

static void adopt(struct table *table, struct segment *segment) {
    table->segment_bytes += segment_size(segment->bucket_count);
    segment_heap_add(&table->heap, segment);
    table->deepest_count += segment->depth == table->depth;

    struct route route = {segment->bucket_count, segment->depth, (uintptr_t)segment & (UINT64_MAX >> 16)};
    assert(route_segment(route) == segment);
    struct route *routes = &table->directory[route_index(table, segment->first_position)];
    for (size_t i = 0; i < (size_t)1 << (table->depth - segment->depth); i++)
        routes[i] = route;
}

/* Makes the segment for one stretch of positions, with the moving items that fall in it. */
static void build(struct table *table, uint32_t first_position, unsigned depth, const struct moving *moving) {
    const struct placement *members[SEGMENT_MAX_ITEMS];
    size_t count = 0;
    for (size_t i = 0; i < moving->count; i++) {
        members[count] = &moving->placements[i];
        count += is_within(moving->placements[i].position, first_position, depth);
    }
    struct segment *segment = segment_create(first_position, depth, count);
    for (size_t i = 0; i < count; i++)
        segment_add(segment, members[i]);
    adopt(table, segment);
}

static void resize_directory(struct table *table, unsigned depth) {
    assert(depth <= MAX_DEPTH);
    struct route *directory = memory_allocate(sizeof *directory << depth);
    table->deepest_count = 0;
    for (size_t i = 0; i < (size_t)1 << depth; i++) {
        directory[i] = table->directory[i << table->depth >> depth];
        table->deepest_count += directory[i].depth == depth;
    }
    free(table->directory);
    table->directory = directory;
    table->depth = depth;
}

void table_lay_out(struct table *table) {
    struct moving nothing;
    nothing.count = 0;
    table->directory = memory_allocate(sizeof *table->directory);
    build(table, 0, 0, &nothing);
}

struct table *table_copy(const struct table *table, void *(*copy)(void *context, const void *item),
                         void *context) {
    struct table *twin = memory_allocate(sizeof *twin);
    *twin = (struct table){.directory = memory_allocate(sizeof *twin->directory << table->depth),
                           .depth = table->depth,
                           .multiplier = table->multiplier,
                           .kind = table->kind,
                           .hasher = table->hasher,
                           .count = table->count};
    for (size_t i = 0; i < segment_heap_count(&table->heap); i++) {
        const struct segment *original = segment_heap_nodes(&table->heap)[i].segment;
        size_t size = segment_size(original->bucket_count);
        struct segment *segment = memcpy(memory_allocate_lines(size), original, size);
        for (struct bucket *bucket = segment->buckets; bucket < segment->buckets + segment->bucket_count;
             bucket++) {
            bucket_prefetch_items(bucket);
            for (slot_set slots = bucket_slots_used(bucket); slots != 0; slots = slots_rest(slots))
                bucket_set_item(bucket, slots_first(slots),
                                copy(context, bucket_item(bucket, slots_first(slots))));
        }
        adopt(twin, segment);
    }
    return twin;
}

void table_grow(struct table *table, struct segment *full) {
    uint32_t first_position = full->first_position;
    bool splits = full->bucket_count == SEGMENT_MAX_BUCKETS;
    unsigned depth = full->depth + (unsigned)splits;
    if (depth > table->depth)
        resize_directory(table, depth);
    struct moving moving;
    moving.count = 0;
    dismantle(table, full, &moving);
    build(table, first_position, depth, &moving);
    if (splits)
        build(table, (uint32_t)(first_position + span_at(depth)), depth, &moving);
}

/* The other half of a stretch, if it is one segment that the moving items can join. */
static struct segment *mergeable_sibling(const struct table *table, uint32_t first_position, unsigned depth,
                                         size_t item_count) {
    if (depth == 0)
        return NULL;
    struct segment *sibling = segment_at(table, first_position ^ (uint32_t)span_at(depth));
    return sibling->depth == depth && sibling->count + item_count <= MERGED_MAX_ITEMS ? sibling : NULL;
}

void table_shrink(struct table *table, struct segment *sparse) {
    uint32_t first_position = sparse->first_position;
    unsigned depth = sparse->depth;
    if (sparse->bucket_count == 1 && mergeable_sibling(table, first_position, depth, sparse->count) == NULL)
        return;
    struct moving moving;
    moving.count = 0;
    dismantle(table, sparse, &moving);
    for (struct segment *sibling;
         (sibling = mergeable_sibling(table, first_position, depth, moving.count));) {
        dismantle(table, sibling, &moving);
        first_position &= ~(uint32_t)span_at(depth);
        depth--;
    }
    build(table, first_position, depth, &moving);
    while (table->deepest_count == 0)
        resize_directory(table, table->depth - 1);
}
