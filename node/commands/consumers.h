/* A command's work on one consumer group. */
#pragma once

#include "node/commands/streams.h"

struct group_access {
    struct call *call;
    struct key key;
    const struct stream *stream;      /* NULL if there is no such key. */
    const struct stream_group *group; /* NULL if there is no such key or group. */
    struct buffer scratch;            /* For the changes below; close_group() frees it. */
};

/* The two arguments of a "%.*s". Clients compare these errors, so the name is not cut short. */
#define NAME_SHOWN(name) (int)(name).size, (name).data

struct group_access find_group(struct call *call, struct bytes key, struct bytes group,
                               enum find_flags flags);
/* The same, but returns false, after replying, if the key is of another type. */
bool open_group(struct call *call, struct bytes key, struct bytes group, enum find_flags flags,
                struct group_access *access);
/* For a call whose first two arguments name them. Returns false, after replying, unless the group exists. */
bool check_named_group(const struct group_access *access);
/* For a subcommand, whose key exists. Returns false, after replying, if its group does not. */
bool check_subcommand_group(const struct group_access *access);
/* Needed only after move_group() or deliver(). */
void close_group(struct group_access *access);

/* Creates the group if it is missing. */
void move_group(struct group_access *access, struct bytes name, struct stream_id last_id, int64_t read_count,
                enum cause cause);
/* Notes that the consumer was seen now, and perhaps given items. Creates it if it is missing. */
const struct stream_consumer *see_consumer(struct group_access *access, struct bytes name, bool is_active);
void deliver(struct group_access *access, const struct stream_delivery *delivery);
/* Returns whether it was pending. */
bool forget_pending(struct group_access *access, struct stream_id id);

static inline int64_t count_one_more(int64_t count) {
    return count < INT64_MAX ? count + 1 : count;
}

/* Where deletions make these impossible to tell, they are STREAM_UNKNOWN. */

/* The read count of a group that goes from the last id to the next item. */
int64_t read_count_after(const struct stream *stream, struct stream_id last_id, int64_t read_count,
                         struct stream_id next);
/* How many items the group has yet to read. */
int64_t group_lag(const struct stream *stream, const struct stream_group *group);
