/* What the files that make up the stream type share. */
#pragma once

#include "node/store/recorder.h"
#include "node/store/values/deque.h"
#include "node/store/values/stream.h"

struct stream {
    struct stream_state state;
    struct deque blocks; /* Of pointers, in order of id. No block is empty. */
    size_t length;
    struct rank_tree groups;
    size_t bytes; /* Of its blocks, groups, consumers and pending items. */
};

/* stream_items.c */

/* Where an item would go. */
struct stream_place {
    size_t block;
    bool is_new_block;
};

/* Returns false unless the id falls between two blocks, or before or after them all. */
bool stream_place_item(const struct stream *stream, const struct stream_item *item,
                       struct stream_place *place);
/* How many blocks lie wholly before the id. */
size_t stream_blocks_before(const struct stream *stream, struct stream_id id);

struct stream_span {
    struct stream_id first, last;
};

struct stream_span stream_block_span(const struct stream *stream, size_t index);
/* The item has a place. */
void stream_add_item(struct stream *stream, const struct stream_item *item);
void stream_remove_item(struct stream *stream, struct stream_id id);
void stream_remove_through(struct stream *stream, struct stream_id id);
/* Into a stream that has no blocks, not even an empty deque of them. */
void stream_copy_items(struct stream *copy, const struct stream *stream);
void stream_release_items(struct stream *stream);

/* stream_groups.c */

size_t stream_groups_before(const struct stream *stream, struct bytes name);
bool stream_groups_accept(const struct stream *stream, const struct change *change);
void stream_edit_groups(struct stream *stream, const struct change *change);
void stream_copy_groups(struct stream *copy, const struct stream *stream);
void stream_release_groups(struct stream *stream);

/* stream_snapshot.c: see value_kind.h. */

uint64_t stream_record(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder);
uint64_t stream_follow(const struct entry *entry, uint64_t cursor, const struct change *change,
                       struct recorder *recorder);

static inline struct stream_item stream_change_item(const struct change *change) {
    return (struct stream_item){{change->number, change->count}, change->field, change->value};
}

/* An id that is not past the last one is that of an item that a snapshot is filling in. */
static inline void stream_state_note_add(struct stream_state *state, struct stream_id id) {
    if (stream_id_is_before(state->last_id, id)) {
        state->last_id = id;
        state->added_count += state->added_count < INT64_MAX;
    }
}
