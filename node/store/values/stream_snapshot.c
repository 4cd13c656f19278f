/* The first chunk has a stream's state, groups and consumers. Then come its blocks, and then its pending
 * items, both from the last to the first. So what is new lies in the part that is sent and is passed on at
 * once, and no rate of writes can keep the snapshot from ending. Sending a pending item twice does no harm.
 */
#include <sys/param.h>

#include "node/store/values/stream_changes.h"
#include "node/store/values/stream_layout.h"
#include "node/store/values/value_kind.h"

/* What is still to send. While any block is, so is every pending item. */
struct unsent {
    size_t blocks;
    size_t groups, pending; /* So many groups, but of the last of them at most so many pending items. */
};

static const uint64_t blocks_mark = UINT64_C(1) << 63;
static const size_t all_pending = UINT32_MAX;

static uint64_t cursor_of(struct unsent unsent) {
    if (unsent.blocks > 0 || unsent.groups == SIZE_MAX)
        return blocks_mark | unsent.blocks;
    return (uint64_t)(unsent.groups + 1) << 32 | MIN(unsent.pending, all_pending);
}

static struct unsent unsent_of(uint64_t cursor) {
    if (cursor & blocks_mark)
        return (struct unsent){cursor & ~blocks_mark, SIZE_MAX, all_pending};
    return (struct unsent){0, (cursor >> 32) - 1, (uint32_t)cursor};
}

struct sender {
    const struct stream *stream;
    const struct change *to;
    struct recorder *recorder;
    struct buffer scratch;
};

static void send(struct sender *sender, struct change change) {
    change.db = sender->to->db;
    change.key = sender->to->key;
    recorder_add(sender->recorder, &change);
}

static void send_outline(struct sender *sender) {
    send(sender, stream_state_change(&sender->stream->state, &sender->scratch));
    const struct stream_group *group;
    for (size_t i = 0; (group = stream_group_at(sender->stream, i)) != NULL; i++) {
        send(sender, stream_group_change(group->name, group->last_id, group->read_count, &sender->scratch));
        const struct stream_consumer *consumer;
        for (size_t j = 0; (consumer = stream_consumer_at(group, j)) != NULL; j++)
            send(sender,
                 stream_consumer_change(group->name, consumer->name, consumer->seen_ms, consumer->active_ms));
    }
}

static void send_block(struct sender *sender, size_t index) {
    struct stream_span span = stream_block_span(sender->stream, index);
    struct stream_iterator iterator;
    stream_iterate(&iterator, sender->stream, span.first, span.last, false);
    for (struct stream_item item; stream_next(&iterator, &item);)
        send(sender, stream_add_change(&item));
}

/* Sends one, or moves on to the group before. */
static void send_pending(struct sender *sender, struct unsent *unsent) {
    const struct stream_group *group = stream_group_at(sender->stream, unsent->groups - 1);
    unsent->pending = MIN(unsent->pending, rank_tree_count(&group->pending));
    if (unsent->pending == 0) {
        *unsent = (struct unsent){0, unsent->groups - 1, all_pending};
        return;
    }
    struct stream_delivery delivery = stream_delivery_of(stream_pending_at(group, NULL, --unsent->pending));
    send(sender, stream_pending_change(group->name, &delivery, &sender->scratch));
}

uint64_t stream_record(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder) {
    struct sender sender = {stream_of(entry), to, recorder, {0}};
    size_t goal = recorder_size(recorder) + SNAPSHOT_CHUNK_BYTES + to->key.size;
    if (cursor == 0) {
        send_outline(&sender);
        cursor = blocks_mark | stream_block_count(sender.stream);
    }
    struct unsent unsent = unsent_of(cursor);
    unsent.groups = MIN(unsent.groups, stream_group_count(sender.stream));
    while (unsent.blocks + unsent.groups > 0 && recorder_size(recorder) < goal) {
        if (unsent.blocks > 0)
            send_block(&sender, --unsent.blocks);
        else
            send_pending(&sender, &unsent);
    }
    buffer_release(&sender.scratch);
    return unsent.blocks + unsent.groups > 0 ? cursor_of(unsent) : 0;
}

/* An item that joins an unsent block goes with that block, but its effect on the state cannot wait. */
static bool follows_add(struct sender *sender, struct unsent *unsent, struct stream_item item) {
    struct stream_place place;
    stream_place_item(sender->stream, &item, &place);
    if (place.block >= unsent->blocks)
        return false;
    unsent->blocks += place.is_new_block;
    struct stream_state state = sender->stream->state;
    stream_state_note_add(&state, item.id);
    send(sender, stream_state_change(&state, &sender->scratch));
    buffer_release(&sender->scratch);
    return true;
}

static size_t unsent_blocks_removed(const struct stream *stream, size_t unsent, const struct change *change) {
    struct stream_id id = stream_change_id(change);
    size_t before = stream_blocks_before(stream, id);
    if (before >= unsent)
        return change->kind == CHANGE_STREAM_TRIM ? unsent : 0;
    struct stream_span span = stream_block_span(stream, before);
    bool ends_block = stream_id_equal(span.last, id);
    return change->kind == CHANGE_STREAM_TRIM ? before + ends_block
                                              : ends_block && stream_id_equal(span.first, id);
}

static void follow_groups(const struct stream *stream, struct unsent *unsent, const struct change *change) {
    const struct stream_group *group = stream_find_group(stream, change->field);
    size_t index = stream_groups_before(stream, change->field);
    if (unsent->groups == SIZE_MAX || index >= unsent->groups)
        return;
    bool is_part_sent = index == unsent->groups - 1;
    if (group == NULL)
        unsent->groups++;
    else if (change->kind == CHANGE_GROUP_REMOVE)
        *unsent = (struct unsent){0, unsent->groups - 1, is_part_sent ? all_pending : unsent->pending};
    else if (change->kind == CHANGE_PENDING_PUT && is_part_sent)
        unsent->pending += stream_find_pending(group, stream_change_id(change)) == NULL &&
                           stream_pending_before(group, NULL, stream_change_id(change)) < unsent->pending;
}

uint64_t stream_follow(const struct entry *entry, uint64_t cursor, const struct change *change,
                       struct recorder *recorder) {
    struct sender sender = {stream_of(entry), change, recorder, {0}};
    struct unsent unsent = unsent_of(cursor);
    if (change->kind == CHANGE_STREAM_ADD && follows_add(&sender, &unsent, stream_change_item(change)))
        return cursor_of(unsent);
    if (change->kind == CHANGE_STREAM_REMOVE || change->kind == CHANGE_STREAM_TRIM)
        unsent.blocks -= unsent_blocks_removed(sender.stream, unsent.blocks, change);
    else if (change_is_to_group(change->kind))
        follow_groups(sender.stream, &unsent, change);
    recorder_add(recorder, change);
    return cursor_of(unsent);
}
