/* The inside of a table, for table*.c alone.
 *
 * A key's hash gives it a 32-bit position. The leading bits of that index a directory, which routes to a
 * segment of at most a page (extendible hashing). A table grows and shrinks by rebuilding, splitting or
 * merging one segment, so no step moves more than a few hundred items, and no lookup sees half a resize.
 *
 * Positions never change, and a scan goes through them in order. Its cursor is therefore just the next
 * position, whatever has happened to the segments. */
#pragma once

#include "node/store/segment_heap.h"
#include "node/store/table.h"

/* Repeats the segment's shape, so that a lookup need not read its header. */
struct route {
    uint64_t bucket_count : 8;
    uint64_t depth : 8;
    uint64_t address : 48;
};

struct table {
    struct route *directory; /* 1 << depth routes. A shallower segment has a run of them. */
    unsigned depth;
    uint64_t multiplier;
    const struct table_kind *kind;
    const struct hasher *hasher;
    size_t count;
    size_t segment_bytes;
    size_t deepest_count; /* Segments as deep as the directory. With none, it can be halved. */
    struct segment_heap heap;
};

static inline uint32_t position_of(const struct table *table, uint64_t hash) {
    return (uint32_t)(hash * table->multiplier >> POSITION_BITS);
}

static inline uint8_t tag_of(uint64_t hash) {
    uint8_t tag = (uint8_t)(hash >> 56);
    return tag != 0 ? tag : 1;
}

static inline size_t route_index(const struct table *table, uint32_t position) {
    return (uint64_t)position >> (POSITION_BITS - table->depth);
}

static inline struct segment *route_segment(struct route route) {
    return (struct segment *)(uintptr_t)route.address; // NOLINT(performance-no-int-to-ptr)
}

static inline struct segment *segment_at(const struct table *table, uint32_t position) {
    return route_segment(table->directory[route_index(table, position)]);
}

static inline uint64_t item_bound_ms(const struct table *table, const void *item) {
    return table->kind->deadline != NULL ? bound_of(table->kind->deadline(item)) : BOUND_NONE;
}

static inline struct placement placement_of(const struct table *table, void *item, uint64_t hash) {
    return (struct placement){item, item_bound_ms(table, item), position_of(table, hash), tag_of(hash)};
}

/* table_resize.c */

/* Gives a new table its directory and its one segment. */
void table_lay_out(struct table *table);
/* Both may free the segment. */
void table_grow(struct table *table, struct segment *full);
void table_shrink(struct table *table, struct segment *sparse);
