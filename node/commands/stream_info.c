/* XINFO. */
#include <sys/param.h>

#include "node/commands/arguments.h"
#include "node/commands/consumers.h"
#include "node/commands/families.h"

enum { DEFAULT_FULL_COUNT = 10, STREAM_HEAD_PAIRS = 7 };

static void reply_size(struct reply *reply, const char *name, size_t size) {
    reply_integer_pair(reply, name, (int64_t)size);
}

static void reply_if_known(struct reply *reply, const char *name, int64_t number) {
    reply_text(reply, name);
    if (number == STREAM_UNKNOWN)
        reply_null(reply);
    else
        reply_integer(reply, number);
}

static void reply_named_id(struct reply *reply, const char *name, struct stream_id id) {
    reply_text(reply, name);
    reply_id(reply, id);
}

static void begin_named_map(struct reply *reply, size_t pair_count, struct bytes name) {
    reply_map(reply, pair_count);
    reply_text(reply, "name");
    reply_bulk(reply, name);
}

static void reply_progress(struct reply *reply, const struct stream *stream,
                           const struct stream_group *group) {
    reply_named_id(reply, "last-delivered-id", group->last_id);
    reply_if_known(reply, "entries-read", group->read_count);
    reply_if_known(reply, "lag", group_lag(stream, group));
}

/* The group is the third argument, if there is one. */
static bool open_stream(struct call *call, struct group_access *access) {
    if (!open_group(call, call->argv[2], call->argc > 3 ? call->argv[3] : BYTES(""), FIND_READ, access))
        return false;
    if (access->stream == NULL)
        reply_error(call->reply, "ERR no such key");
    return access->stream != NULL;
}

static void command_consumers(struct call *call) {
    struct group_access access;
    if (!open_stream(call, &access) || !check_subcommand_group(&access))
        return;
    reply_array(call->reply, rank_tree_count(&access.group->consumers));
    const struct stream_consumer *consumer;
    for (size_t i = 0; (consumer = stream_consumer_at(access.group, i)) != NULL; i++) {
        begin_named_map(call->reply, 4, consumer->name);
        reply_size(call->reply, "pending", rank_tree_count(&consumer->pending));
        reply_integer_pair(call->reply, "idle", idle_ms(call, consumer->seen_ms));
        reply_integer_pair(call->reply, "inactive",
                           consumer->active_ms != STREAM_UNKNOWN ? idle_ms(call, consumer->active_ms) : -1);
    }
}

static void command_groups(struct call *call) {
    struct group_access access;
    if (!open_stream(call, &access))
        return;
    reply_array(call->reply, stream_group_count(access.stream));
    const struct stream_group *group;
    for (size_t i = 0; (group = stream_group_at(access.stream, i)) != NULL; i++) {
        begin_named_map(call->reply, 6, group->name);
        reply_size(call->reply, "consumers", rank_tree_count(&group->consumers));
        reply_size(call->reply, "pending", rank_tree_count(&group->pending));
        reply_progress(call->reply, access.stream, group);
    }
}

/* Two pairs: of the consumer or, if that is NULL, of the whole group. */
static void reply_pending(struct reply *reply, const struct stream_group *group,
                          const struct stream_consumer *consumer, size_t limit) {
    size_t count = rank_tree_count(consumer != NULL ? &consumer->pending : &group->pending);
    reply_size(reply, "pel-count", count);
    reply_text(reply, "pending");
    reply_array(reply, MIN(count, limit));
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct stream_pending *pending = stream_pending_at(group, consumer, i);
        reply_array(reply, consumer != NULL ? 3 : 4);
        reply_id(reply, pending->id);
        if (consumer == NULL)
            reply_bulk(reply, pending->consumer->name);
        reply_integer(reply, pending->delivered_ms);
        reply_integer(reply, pending->delivery_count);
    }
}

static void reply_full_group(struct reply *reply, const struct stream *stream,
                             const struct stream_group *group, size_t limit) {
    begin_named_map(reply, 7, group->name);
    reply_progress(reply, stream, group);
    reply_pending(reply, group, NULL, limit);
    reply_text(reply, "consumers");
    reply_array(reply, rank_tree_count(&group->consumers));
    const struct stream_consumer *consumer;
    for (size_t i = 0; (consumer = stream_consumer_at(group, i)) != NULL; i++) {
        begin_named_map(reply, 5, consumer->name);
        reply_integer_pair(reply, "seen-time", consumer->seen_ms);
        reply_integer_pair(reply, "active-time", consumer->active_ms);
        reply_pending(reply, group, consumer, limit);
    }
}

/* Clients insist on the two figures of a radix tree. Both are the count of blocks, which have a flat index.
 */
static void begin_stream(struct reply *reply, const struct stream *stream, size_t more_pairs) {
    const struct stream_state *state = stream_state(stream);
    reply_map(reply, STREAM_HEAD_PAIRS + more_pairs);
    reply_size(reply, "length", stream_length(stream));
    reply_size(reply, "radix-tree-keys", stream_block_count(stream));
    reply_size(reply, "radix-tree-nodes", stream_block_count(stream));
    reply_named_id(reply, "last-generated-id", state->last_id);
    reply_named_id(reply, "max-deleted-entry-id", state->max_deleted_id);
    reply_integer_pair(reply, "entries-added", (int64_t)state->added_count);
    reply_named_id(reply, "recorded-first-entry-id", stream_first_id(stream));
}

static void reply_full_stream(struct reply *reply, const struct stream *stream, size_t limit) {
    begin_stream(reply, stream, 2);
    struct stream_iterator iterator;
    stream_iterate(&iterator, stream, STREAM_ID_MIN, STREAM_ID_MAX, false);
    reply_text(reply, "entries");
    reply_items(reply, &iterator, limit);
    reply_text(reply, "groups");
    reply_array(reply, stream_group_count(stream));
    for (size_t i = 0; i < stream_group_count(stream); i++)
        reply_full_group(reply, stream, stream_group_at(stream, i), limit);
}

static void reply_named_item(struct reply *reply, const char *name, const struct stream *stream,
                             struct stream_id id) {
    struct stream_item item;
    reply_text(reply, name);
    if (stream_find(stream, id, &item))
        reply_item(reply, &item);
    else
        reply_null(reply);
}

static void command_stream(struct call *call) {
    struct group_access access;
    if (!open_stream(call, &access))
        return;
    int64_t count = DEFAULT_FULL_COUNT;
    bool has_count = call->argc == 6 && bytes_is_word(call->argv[4], "count");
    if (call->argc == 3) {
        begin_stream(call->reply, access.stream, 3);
        reply_size(call->reply, "groups", stream_group_count(access.stream));
        reply_named_item(call->reply, "first-entry", access.stream, stream_first_id(access.stream));
        reply_named_item(call->reply, "last-entry", access.stream, stream_top_id(access.stream));
    } else if (!bytes_is_word(call->argv[3], "full") || (call->argc > 4 && !has_count)) {
        reply_subcommand_misuse(call, "XINFO");
    } else if (!has_count || argument_integer(call, 5, &count)) {
        count = count < 0 ? DEFAULT_FULL_COUNT : count;
        reply_full_stream(call->reply, access.stream, count > 0 ? (size_t)count : SIZE_MAX);
    }
}

static const struct command commands[] = {
    {"xinfo", NULL, -2, 0, CLASS_STREAM, NO_KEYS, "subcommand [argument ...]", "Describes a stream."},
    {"xinfo|stream", command_stream, -3, COMMAND_READONLY, CLASS_STREAM, SUBCOMMAND_KEY,
     "key [FULL [COUNT count]]", "Gives a stream's size and ends or, in full, its entries and groups."},
    {"xinfo|groups", command_groups, 3, COMMAND_READONLY, CLASS_STREAM, SUBCOMMAND_KEY, "key",
     "Lists a stream's groups, and how far each has read."},
    {"xinfo|consumers", command_consumers, 4, COMMAND_READONLY, CLASS_STREAM, SUBCOMMAND_KEY, "key group",
     "Lists a group's consumers, and how long each has been idle."},
};

const struct command_family stream_info_commands = COMMAND_FAMILY("stream", commands);
