/* Reading a stream: its entries, which are called items here, and its consumer groups. Whatever these
 * functions give is borrowed, and valid until the key next changes. Groups, consumers and pending items move
 * only when they are removed. For changes, see stream_changes.h. */
#pragma once

#include "node/store/entry.h"
#include "node/store/values/rank_tree.h"
#include "node/store/values/stream_id.h"

enum { STREAM_BLOCK_ITEMS = 100, STREAM_MAX_ITEM_BYTES = MAX_STRING_BYTES, STREAM_UNKNOWN = -1 };

struct stream_state {
    struct stream_id last_id, max_deleted_id;
    uint64_t added_count; /* Of all the items that it has ever had. */
};

/* Names and values are packed words, as many of the one as of the other: see stream_changes.h. */
struct stream_item {
    struct stream_id id;
    struct bytes names, values;
};

/* Times are in Unix milliseconds. */
struct stream_consumer {
    struct rank_node in_group;
    struct bytes name;
    int64_t seen_ms, active_ms; /* The second is STREAM_UNKNOWN until it is given an item. */
    struct rank_tree pending;
};

/* An item that was delivered and is not acknowledged. It may have left the stream. */
struct stream_pending {
    struct rank_node in_group, in_consumer;
    struct stream_id id;
    struct stream_consumer *consumer;
    int64_t delivered_ms, delivery_count;
};

struct stream_group {
    struct rank_node in_stream;
    struct bytes name;
    struct stream_id last_id;
    int64_t read_count; /* Of items up to last_id, deleted ones too; or STREAM_UNKNOWN. */
    struct rank_tree consumers, pending;
};

struct stream;

/* The entry is a stream. */
const struct stream *stream_of(const struct entry *entry);
const struct stream_state *stream_state(const struct stream *stream);
size_t stream_length(const struct stream *stream);
size_t stream_block_count(const struct stream *stream);
/* Of the items that it holds now; 0-0 if there is none. */
struct stream_id stream_first_id(const struct stream *stream);
struct stream_id stream_top_id(const struct stream *stream);
bool stream_find(const struct stream *stream, struct stream_id id, struct stream_item *item);

struct stream_iterator {
    const struct stream *stream;
    struct stream_id first, last;
    bool is_backward;
    size_t block;
    uint32_t at;                          /* Forward, an offset in the block. Backward, a count of offsets. */
    uint32_t offsets[STREAM_BLOCK_ITEMS]; /* Backward only: of the block's items that are still to come. */
};

/* Over the items from first to last, both included. It outlasts changes to groups. */
void stream_iterate(struct stream_iterator *iterator, const struct stream *stream, struct stream_id first,
                    struct stream_id last, bool is_backward);
bool stream_next(struct stream_iterator *iterator, struct stream_item *item);

struct stream_trim {
    size_t max_length;       /* Items go while there are more than this, */
    struct stream_id min_id; /* or while they are before this. */
    bool is_approximate;     /* Only whole blocks go, and no more items than the limit. */
    size_t limit;
};

/* How many items the trim would remove and, if any, the last of them. */
size_t stream_measure_trim(const struct stream *stream, const struct stream_trim *trim,
                           struct stream_id *last);

/* Groups and consumers are in order of name, and pending items in order of id. A lookup gives NULL for what
 * is missing, or past the end. Count consumers and pending items with rank_tree_count(). */
size_t stream_group_count(const struct stream *stream);
struct stream_group *stream_group_at(const struct stream *stream, size_t index);
struct stream_group *stream_find_group(const struct stream *stream, struct bytes name);
struct stream_consumer *stream_consumer_at(const struct stream_group *group, size_t index);
struct stream_consumer *stream_find_consumer(const struct stream_group *group, struct bytes name);
struct stream_pending *stream_find_pending(const struct stream_group *group, struct stream_id id);
/* Among the pending items of the consumer or, if that is NULL, of the whole group. */
struct stream_pending *stream_pending_at(const struct stream_group *group,
                                         const struct stream_consumer *consumer, size_t index);
size_t stream_pending_before(const struct stream_group *group, const struct stream_consumer *consumer,
                             struct stream_id id);
