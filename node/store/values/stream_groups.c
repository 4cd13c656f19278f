/* Each pending item is in two trees: its group's, which owns it, and its consumer's. */
#include "node/base/memory.h"
#include "node/store/values/stream_changes.h"
#include "node/store/values/stream_layout.h"

/* A group, a consumer and a pending item each begin with the node of the tree that owns them. */
static struct stream_pending *pending_in_consumer(const struct rank_node *node) {
    return node != NULL ? (struct stream_pending *)(node - 1) : NULL;
}

_Static_assert(offsetof(struct stream_pending, in_consumer) == sizeof(struct rank_node),
               "it is the second node");

static int order_groups(const void *name, const struct rank_node *node) {
    return bytes_compare(*(const struct bytes *)name, ((const struct stream_group *)node)->name);
}

static int order_consumers(const void *name, const struct rank_node *node) {
    return bytes_compare(*(const struct bytes *)name, ((const struct stream_consumer *)node)->name);
}

static int order_in_group(const void *id, const struct rank_node *node) {
    struct stream_id a = *(const struct stream_id *)id, b = ((const struct stream_pending *)node)->id;
    return stream_id_is_before(b, a) - stream_id_is_before(a, b);
}

static int order_in_consumer(const void *id, const struct rank_node *node) {
    return order_in_group(id, node - 1);
}

size_t stream_group_count(const struct stream *stream) {
    return rank_tree_count(&stream->groups);
}

size_t stream_groups_before(const struct stream *stream, struct bytes name) {
    return rank_tree_count_before(&stream->groups, order_groups, &name);
}

struct stream_group *stream_group_at(const struct stream *stream, size_t index) {
    return (struct stream_group *)rank_tree_at(&stream->groups, index);
}

struct stream_group *stream_find_group(const struct stream *stream, struct bytes name) {
    return (struct stream_group *)rank_tree_find(&stream->groups, order_groups, &name);
}

struct stream_consumer *stream_consumer_at(const struct stream_group *group, size_t index) {
    return (struct stream_consumer *)rank_tree_at(&group->consumers, index);
}

struct stream_consumer *stream_find_consumer(const struct stream_group *group, struct bytes name) {
    return (struct stream_consumer *)rank_tree_find(&group->consumers, order_consumers, &name);
}

struct stream_pending *stream_find_pending(const struct stream_group *group, struct stream_id id) {
    return (struct stream_pending *)rank_tree_find(&group->pending, order_in_group, &id);
}

struct stream_pending *stream_pending_at(const struct stream_group *group,
                                         const struct stream_consumer *consumer, size_t index) {
    return consumer != NULL ? pending_in_consumer(rank_tree_at(&consumer->pending, index))
                            : (struct stream_pending *)rank_tree_at(&group->pending, index);
}

size_t stream_pending_before(const struct stream_group *group, const struct stream_consumer *consumer,
                             struct stream_id id) {
    return consumer != NULL ? rank_tree_count_before(&consumer->pending, order_in_consumer, &id)
                            : rank_tree_count_before(&group->pending, order_in_group, &id);
}

static void *allocate(struct stream *stream, size_t size) {
    stream->bytes += memory_rounded(size);
    return memory_allocate(size);
}

static void release(struct stream *stream, void *block, size_t size) {
    stream->bytes -= memory_rounded(size);
    free(block);
}

static void release_pending(void *stream, struct rank_node *node) {
    release(stream, node, sizeof(struct stream_pending));
}

static void release_consumer(void *stream, struct rank_node *node) {
    struct stream_consumer *consumer = (struct stream_consumer *)node;
    release(stream, consumer, sizeof *consumer + consumer->name.size);
}

static void release_group(void *stream, struct rank_node *node) {
    struct stream_group *group = (struct stream_group *)node;
    rank_tree_drain(&group->pending, release_pending, stream);
    rank_tree_drain(&group->consumers, release_consumer, stream);
    release(stream, group, sizeof *group + group->name.size);
}

void stream_release_groups(struct stream *stream) {
    rank_tree_drain(&stream->groups, release_group, stream);
}

static struct stream_group *put_group(struct stream *stream, struct bytes name, struct stream_id last_id,
                                      int64_t read_count) {
    struct stream_group *group = stream_find_group(stream, name);
    if (group == NULL) {
        group = allocate(stream, sizeof *group + name.size);
        *group = (struct stream_group){.name = {memcpy(group + 1, name.data, name.size), name.size}};
        rank_tree_insert(&stream->groups, order_groups, &name, &group->in_stream);
    }
    group->last_id = last_id;
    group->read_count = read_count;
    return group;
}

static void put_consumer(struct stream *stream, struct stream_group *group, struct bytes name,
                         int64_t seen_ms, int64_t active_ms) {
    struct stream_consumer *consumer = stream_find_consumer(group, name);
    if (consumer == NULL) {
        consumer = allocate(stream, sizeof *consumer + name.size);
        *consumer = (struct stream_consumer){.name = {memcpy(consumer + 1, name.data, name.size), name.size}};
        rank_tree_insert(&group->consumers, order_consumers, &name, &consumer->in_group);
    }
    consumer->seen_ms = seen_ms;
    consumer->active_ms = active_ms;
}

static void put_pending(struct stream *stream, struct stream_group *group,
                        const struct stream_delivery *delivery) {
    struct stream_consumer *consumer = stream_find_consumer(group, delivery->consumer);
    struct stream_pending *pending = stream_find_pending(group, delivery->id);
    if (pending == NULL) {
        pending = allocate(stream, sizeof *pending);
        *pending = (struct stream_pending){.id = delivery->id};
        rank_tree_insert(&group->pending, order_in_group, &pending->id, &pending->in_group);
    }
    if (pending->consumer != consumer) {
        if (pending->consumer != NULL)
            rank_tree_remove(&pending->consumer->pending, order_in_consumer, &pending->id);
        rank_tree_insert(&consumer->pending, order_in_consumer, &pending->id, &pending->in_consumer);
        pending->consumer = consumer;
    }
    pending->delivered_ms = delivery->delivered_ms;
    pending->delivery_count = delivery->delivery_count;
}

static void remove_pending(struct stream *stream, struct stream_group *group,
                           struct stream_pending *pending) {
    if (pending == NULL)
        return;
    rank_tree_remove(&pending->consumer->pending, order_in_consumer, &pending->id);
    rank_tree_remove(&group->pending, order_in_group, &pending->id);
    release_pending(stream, &pending->in_group);
}

static void remove_consumer(struct stream *stream, struct stream_group *group, struct bytes name) {
    struct stream_consumer *consumer = stream_find_consumer(group, name);
    for (size_t left = rank_tree_count(&consumer->pending); left > 0; left--)
        remove_pending(stream, group, stream_pending_at(group, consumer, 0));
    rank_tree_remove(&group->consumers, order_consumers, &name);
    release_consumer(stream, &consumer->in_group);
}

bool stream_groups_accept(const struct stream *stream, const struct change *change) {
    int64_t read_count;
    if (change->kind == CHANGE_GROUP_PUT)
        return stream_read_group(change, &read_count);
    const struct stream_group *group = stream_find_group(stream, change->field);
    if (group == NULL)
        return false;
    struct stream_delivery delivery;
    if (change->kind == CHANGE_PENDING_PUT)
        return stream_read_pending(change, &delivery) &&
               stream_find_consumer(group, delivery.consumer) != NULL;
    return change->kind != CHANGE_CONSUMER_REMOVE || stream_find_consumer(group, change->value) != NULL;
}

void stream_edit_groups(struct stream *stream, const struct change *change) {
    struct stream_group *group = stream_find_group(stream, change->field);
    struct stream_delivery delivery;
    int64_t read_count;
    switch (change->kind) {
    case CHANGE_GROUP_PUT:
        stream_read_group(change, &read_count);
        put_group(stream, change->field, stream_change_id(change), read_count);
        break;
    case CHANGE_GROUP_REMOVE:
        rank_tree_remove(&stream->groups, order_groups, &change->field);
        release_group(stream, &group->in_stream);
        break;
    case CHANGE_CONSUMER_PUT:
        put_consumer(stream, group, change->value, (int64_t)change->number, (int64_t)change->count);
        break;
    case CHANGE_CONSUMER_REMOVE:
        remove_consumer(stream, group, change->value);
        break;
    case CHANGE_PENDING_PUT:
        stream_read_pending(change, &delivery);
        put_pending(stream, group, &delivery);
        break;
    default:
        remove_pending(stream, group, stream_find_pending(group, stream_change_id(change)));
    }
}

void stream_copy_groups(struct stream *copy, const struct stream *stream) {
    const struct stream_group *group;
    for (size_t i = 0; (group = stream_group_at(stream, i)) != NULL; i++) {
        struct stream_group *twin = put_group(copy, group->name, group->last_id, group->read_count);
        const struct stream_consumer *consumer;
        for (size_t j = 0; (consumer = stream_consumer_at(group, j)) != NULL; j++)
            put_consumer(copy, twin, consumer->name, consumer->seen_ms, consumer->active_ms);
        const struct stream_pending *pending;
        for (size_t j = 0; (pending = stream_pending_at(group, NULL, j)) != NULL; j++) {
            struct stream_delivery delivery = stream_delivery_of(pending);
            put_pending(copy, twin, &delivery);
        }
    }
}
