/* The changes to a stream, and the bytes in them, which are part of the stored format. A number takes eight
 * bytes, low byte first. Packed words are strings, each after its size as a base-128 varint.
 *
 * The changes that are made here have no db, key or cause yet. They borrow what they are given, and what
 * they encode in scratch, which is overwritten. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/values/stream.h"

enum { VARINT_MAX_BYTES = 10 };

/* These return the address after what they wrote or read. */
static inline char *varint_write(char *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at = (char)number;
    return at + 1;
}

static inline const char *varint_read(const char *at, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0;; shift += 7) {
        *number |= (uint64_t)(*at & 0x7f) << shift;
        if (!(*at++ & 0x80))
            return at;
    }
}

/* Needs room for the word and VARINT_MAX_BYTES. */
static inline char *packed_words_write(char *at, struct bytes word) {
    return mempcpy(varint_write(at, word.size), word.data, word.size);
}

void packed_words_append(struct buffer *words, struct bytes word);
/* Takes the first word off words that are well formed and not empty. */
struct bytes packed_words_take(struct bytes *words);
/* 0 if they are malformed. */
size_t packed_words_count(struct bytes words);

static inline struct change change_at_id(enum change_kind kind, struct stream_id id) {
    return (struct change){.kind = kind, .number = id.ms, .count = id.sequence};
}

static inline struct stream_id stream_change_id(const struct change *change) {
    return (struct stream_id){change->number, change->count};
}

/* An item has at least one field, and an id other than 0-0. It goes after all that the stream holds. */
static inline struct change stream_add_change(const struct stream_item *item) {
    return (struct change){.kind = CHANGE_STREAM_ADD,
                           .field = item->names,
                           .value = item->values,
                           .number = item->id.ms,
                           .count = item->id.sequence};
}

/* The last id is not before any item. */
struct change stream_state_change(const struct stream_state *state, struct buffer *scratch);
struct change stream_group_change(struct bytes group, struct stream_id last_id, int64_t read_count,
                                  struct buffer *scratch);
/* The group exists. */
struct change stream_consumer_change(struct bytes group, struct bytes consumer, int64_t seen_ms,
                                     int64_t active_ms);

struct stream_delivery {
    struct stream_id id;
    struct bytes consumer;
    int64_t delivered_ms, delivery_count;
};

static inline struct stream_delivery stream_delivery_of(const struct stream_pending *pending) {
    return (struct stream_delivery){pending->id, pending->consumer->name, pending->delivered_ms,
                                    pending->delivery_count};
}

/* The group and the consumer exist. */
struct change stream_pending_change(struct bytes group, const struct stream_delivery *delivery,
                                    struct buffer *scratch);

/* Each reads a change of its kind, and returns false if that is malformed. */
bool stream_read_state(const struct change *change, struct stream_state *state);
bool stream_read_group(const struct change *change, int64_t *read_count);
bool stream_read_pending(const struct change *change, struct stream_delivery *delivery);
