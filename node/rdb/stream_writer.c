#include "node/rdb/listpack.h"
#include "node/rdb/output.h"
#include "node/rdb/stream.h"
#include "node/store/values/stream_changes.h"

/* Redis's defaults. */
enum { BLOCK_ITEMS = 100, BLOCK_BYTES = 4096 };

static void write_id(struct buffer *out, struct stream_id id) {
    rdb_write_number(out, id.ms);
    rdb_write_number(out, id.sequence);
}

static void write_raw_id(struct buffer *out, struct stream_id id) {
    rdb_write_big_endian(out, id.ms, sizeof id.ms);
    rdb_write_big_endian(out, id.sequence, sizeof id.sequence);
}

static void add_item(struct listpack *items, struct stream_item item, const struct stream_item *first) {
    size_t count_before = items->count;
    bool has_own_names = !bytes_equal(item.names, first->names);
    listpack_add_integer(items, has_own_names ? 0 : RDB_ITEM_HAS_BLOCK_NAMES);
    listpack_add_integer(items, item.id.ms - first->id.ms);
    listpack_add_integer(items, item.id.sequence - first->id.sequence);
    if (has_own_names)
        listpack_add_integer(items, packed_words_count(item.names));
    while (item.values.size > 0) {
        if (has_own_names)
            listpack_add_text(items, packed_words_take(&item.names));
        listpack_add_text(items, packed_words_take(&item.values));
    }
    listpack_add_integer(items, items->count - count_before);
}

/* Starts with the item. Returns whether that is then the first of another block. */
static bool write_block(struct buffer *out, struct stream_iterator *iterator, struct stream_item *item) {
    struct stream_item first = *item;
    struct listpack head = {0}, items = {0};
    size_t count = 0;
    bool has_more = true;
    for (; has_more && count < BLOCK_ITEMS && items.elements.size < BLOCK_BYTES; count++) {
        add_item(&items, *item, &first);
        has_more = stream_next(iterator, item);
    }
    listpack_add_integer(&head, count);
    listpack_add_integer(&head, 0);
    listpack_add_integer(&head, packed_words_count(first.names));
    while (first.names.size > 0)
        listpack_add_text(&head, packed_words_take(&first.names));
    listpack_add_integer(&head, 0);
    rdb_write_number(out, RDB_RAW_ID_BYTES);
    write_raw_id(out, first.id);
    listpack_finish(&head, &items, out);
    return has_more;
}

static void write_blocks(struct buffer *out, const struct stream *stream) {
    struct stream_iterator iterator;
    stream_iterate(&iterator, stream, STREAM_ID_MIN, STREAM_ID_MAX, false);
    struct stream_item item;
    struct buffer blocks = {0};
    size_t count = 0;
    for (bool has_more = stream_next(&iterator, &item); has_more; count++)
        has_more = write_block(&blocks, &iterator, &item);
    rdb_write_number(out, count);
    buffer_append(out, buffer_bytes(&blocks));
    buffer_release(&blocks);
}

static void write_consumer(struct buffer *out, const struct stream_group *group,
                           const struct stream_consumer *consumer) {
    rdb_write_string(out, consumer->name);
    rdb_write_unsigned(out, (uint64_t)consumer->seen_ms, RDB_TIME_BYTES);
    size_t count = rank_tree_count(&consumer->pending);
    rdb_write_number(out, count);
    for (size_t i = 0; i < count; i++)
        write_raw_id(out, stream_pending_at(group, consumer, i)->id);
}

static void write_group(struct buffer *out, const struct stream_group *group) {
    rdb_write_string(out, group->name);
    write_id(out, group->last_id);
    rdb_write_number(out, (uint64_t)group->read_count);
    rdb_write_number(out, rank_tree_count(&group->pending));
    for (size_t i = 0; i < rank_tree_count(&group->pending); i++) {
        const struct stream_pending *pending = stream_pending_at(group, NULL, i);
        write_raw_id(out, pending->id);
        rdb_write_unsigned(out, (uint64_t)pending->delivered_ms, RDB_TIME_BYTES);
        rdb_write_number(out, (uint64_t)pending->delivery_count);
    }
    rdb_write_number(out, rank_tree_count(&group->consumers));
    for (size_t i = 0; i < rank_tree_count(&group->consumers); i++)
        write_consumer(out, group, stream_consumer_at(group, i));
}

void rdb_write_stream(struct buffer *out, const struct entry *entry) {
    const struct stream *stream = stream_of(entry);
    const struct stream_state *state = stream_state(stream);
    write_blocks(out, stream);
    rdb_write_number(out, stream_length(stream));
    write_id(out, state->last_id);
    write_id(out, stream_first_id(stream));
    write_id(out, state->max_deleted_id);
    rdb_write_number(out, state->added_count);
    rdb_write_number(out, stream_group_count(stream));
    for (size_t i = 0; i < stream_group_count(stream); i++)
        write_group(out, stream_group_at(stream, i));
}
