/* A table's segments, with the one that has the earliest bound on top. Borrows them. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/segment.h"

/* The children of node i start at i * HEAP_FAN_OUT + 1. Four nodes fill a cache line. */
enum { HEAP_FAN_OUT = 4 };

struct heap_node {
    uint64_t bound_ms;
    struct segment *segment;
};

/* All zeroes is empty. */
struct segment_heap {
    struct buffer nodes;
};

static inline struct heap_node *segment_heap_nodes(const struct segment_heap *heap) {
    return BUFFER_ITEMS(&heap->nodes, struct heap_node);
}

static inline size_t segment_heap_count(const struct segment_heap *heap) {
    return BUFFER_COUNT(&heap->nodes, struct heap_node);
}

void segment_heap_add(struct segment_heap *heap, struct segment *segment);
void segment_heap_remove(struct segment_heap *heap, const struct segment *segment);
/* Call after the segment's group bounds change. */
void segment_heap_update(struct segment_heap *heap, struct segment *segment);
