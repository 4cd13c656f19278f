/* A stream always lies outside its entry, and is still a value when it has no items. */
#include "node/store/values/stream.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/store/values/stream_changes.h"
#include "node/store/values/stream_layout.h"
#include "node/store/values/value_kind.h"

const struct stream *stream_of(const struct entry *entry) {
    assert(entry->type == VALUE_STREAM);
    return entry_outside(entry);
}

const struct stream_state *stream_state(const struct stream *stream) {
    return &stream->state;
}

size_t stream_length(const struct stream *stream) {
    return stream->length;
}

static void destroy(void *stream) {
    stream_release_items(stream);
    stream_release_groups(stream);
    free(stream);
}

static void *copy(const void *value) {
    const struct stream *stream = value;
    struct stream *twin = memory_allocate(sizeof *twin);
    *twin = (struct stream){.state = stream->state};
    stream_copy_items(twin, stream);
    stream_copy_groups(twin, stream);
    return twin;
}

static size_t bytes(const void *value) {
    const struct stream *stream = value;
    return memory_rounded(sizeof *stream) + stream->blocks.capacity + stream->bytes;
}

static bool accepts_item(const struct entry *entry, struct stream_item item) {
    size_t field_count = packed_words_count(item.names);
    struct stream_place place;
    return field_count > 0 && field_count == packed_words_count(item.values) &&
           item.names.size + item.values.size <= STREAM_MAX_ITEM_BYTES &&
           !stream_id_equal(item.id, STREAM_ID_MIN) &&
           (entry == NULL || stream_place_item(stream_of(entry), &item, &place));
}

static bool accepts(const struct entry *entry, const struct change *change) {
    struct stream_state state;
    switch (change->kind) {
    case CHANGE_STREAM_SET_STATE:
        return stream_read_state(change, &state) &&
               (entry == NULL || !stream_id_is_before(state.last_id, stream_top_id(stream_of(entry))));
    case CHANGE_STREAM_ADD:
        return accepts_item(entry, stream_change_item(change));
    case CHANGE_STREAM_REMOVE:
    case CHANGE_STREAM_TRIM:
        return true;
    default:
        return stream_groups_accept(stream_of(entry), change);
    }
}

static struct entry *edit(struct entry *entry, const struct change *change,
                          const struct value_context *context) {
    (void)context;
    struct stream *stream = entry_outside(entry);
    if (UNLIKELY(stream == NULL)) {
        stream = memory_allocate(sizeof *stream);
        *stream = (struct stream){.blocks = deque_create(sizeof(void *), false)};
        entry = entry_set_outside(entry, stream);
    }
    struct stream_item item = stream_change_item(change);
    switch (change->kind) {
    case CHANGE_STREAM_SET_STATE:
        stream_read_state(change, &stream->state);
        break;
    case CHANGE_STREAM_ADD:
        stream_add_item(stream, &item);
        stream_state_note_add(&stream->state, item.id);
        break;
    case CHANGE_STREAM_REMOVE:
        stream_remove_item(stream, item.id);
        if (stream_id_is_before(stream->state.max_deleted_id, item.id))
            stream->state.max_deleted_id = item.id;
        break;
    case CHANGE_STREAM_TRIM:
        stream_remove_through(stream, item.id);
        break;
    default:
        stream_edit_groups(stream, change);
    }
    return entry;
}

const struct value_kind stream_kind = {
    .name = "stream",
    .inline_encoding = "stream",
    .outside_encoding = "stream",
    .large_bytes = 64 * KILOBYTE,
    .destroy = destroy,
    .copy = copy,
    .bytes = bytes,
    .accepts = accepts,
    .edit = edit,
    .record = stream_record,
    .follow = stream_follow,
};
