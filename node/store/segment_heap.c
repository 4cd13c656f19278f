#include "node/store/segment_heap.h"

static void put(struct heap_node *nodes, size_t index, struct heap_node node) {
    nodes[index] = node;
    node.segment->heap_index = (uint32_t)index;
}

/* Returns parent if it has no child. */
static size_t earliest_child(const struct heap_node *nodes, size_t count, size_t parent) {
    size_t first = parent * HEAP_FAN_OUT + 1;
    if (first >= count)
        return parent;
    size_t earliest = first;
    for (size_t child = first + 1; child < first + HEAP_FAN_OUT && child < count; child++)
        if (nodes[child].bound_ms < nodes[earliest].bound_ms)
            earliest = child;
    return earliest;
}

/* Moves the hole at index to where the node belongs, and fills it. */
static void settle(struct segment_heap *heap, size_t index, struct heap_node node) {
    struct heap_node *nodes = segment_heap_nodes(heap);
    while (index > 0 && node.bound_ms < nodes[(index - 1) / HEAP_FAN_OUT].bound_ms) {
        put(nodes, index, nodes[(index - 1) / HEAP_FAN_OUT]);
        index = (index - 1) / HEAP_FAN_OUT;
    }
    for (;;) {
        size_t child = earliest_child(nodes, segment_heap_count(heap), index);
        if (child == index || nodes[child].bound_ms >= node.bound_ms)
            break;
        put(nodes, index, nodes[child]);
        index = child;
    }
    put(nodes, index, node);
}

void segment_heap_add(struct segment_heap *heap, struct segment *segment) {
    segment->heap_index = (uint32_t)segment_heap_count(heap);
    BUFFER_PUSH(&heap->nodes, struct heap_node);
    segment_heap_update(heap, segment);
}

void segment_heap_remove(struct segment_heap *heap, const struct segment *segment) {
    heap->nodes.size -= sizeof(struct heap_node);
    size_t last = segment_heap_count(heap);
    if (segment->heap_index != last)
        settle(heap, segment->heap_index, segment_heap_nodes(heap)[last]);
}

void segment_heap_update(struct segment_heap *heap, struct segment *segment) {
    uint64_t bound_ms = segment->group_bounds_ms[segment_earliest_group(segment)];
    settle(heap, segment->heap_index, (struct heap_node){bound_ms, segment});
}
