/* What the commands on streams share. A function that takes a call and returns false has replied with
 * Redis's error. */
#pragma once

#include "node/commands/command.h"
#include "node/store/values/stream_changes.h"

enum { STREAM_ID_TEXT_BYTES = 41 };

/* Reads "ms-sequence", or "ms" with this sequence. */
bool stream_id_parse(struct bytes text, uint64_t sequence, struct stream_id *id);
/* The result lies in the room, which has STREAM_ID_TEXT_BYTES. */
struct bytes stream_id_format(char *room, struct stream_id id);

bool argument_id(struct call *call, size_t index, struct stream_id *id);
/* Also takes - and +. */
bool argument_loose_id(struct call *call, size_t index, struct stream_id *id);
/* Whether all the arguments from the index on are ids. */
bool arguments_are_ids(struct call *call, size_t first);
/* The ends of an interval, which also take -, + and a ( before an id that is left out. */
bool argument_start(struct call *call, size_t index, struct stream_id *id);
bool argument_end(struct call *call, size_t index, struct stream_id *id);

void reply_id(struct reply *reply, struct stream_id id);
void reply_item(struct reply *reply, const struct stream_item *item);
/* An array of at most so many. */
void reply_items(struct reply *reply, struct stream_iterator *iterator, size_t limit);

/* Never negative, whatever a client or an import has said the time was. */
static inline int64_t idle_ms(const struct call *call, int64_t since_ms) {
    int64_t now_ms = call_unix_ms(call);
    return since_ms >= now_ms ? 0 : now_ms - (since_ms > 0 ? since_ms : 0);
}

static inline void change_stream(struct call *call, struct key *key, struct change change, enum cause cause) {
    change.cause = cause;
    keyspace_change(call->keyspace, key, &change);
}

/* Where the keys of XREAD or XREADGROUP are; their ids follow. The count is 0 if the call is malformed. */
struct stream_read_layout {
    size_t first_key, key_count;
    bool may_block;
};

struct stream_read_layout stream_read_layout(const struct bytes *argv, size_t argc);
