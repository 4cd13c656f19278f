#include "node/commands/consumers.h"

#include "node/commands/arguments.h"

struct group_access find_group(struct call *call, struct bytes key, struct bytes group,
                               enum find_flags flags) {
    struct group_access access = {.call = call, .key = keyspace_find(call->keyspace, key, flags)};
    if (access.key.entry != NULL && access.key.entry->type == VALUE_STREAM) {
        access.stream = stream_of(access.key.entry);
        access.group = stream_find_group(access.stream, group);
    }
    return access;
}

bool open_group(struct call *call, struct bytes key, struct bytes group, enum find_flags flags,
                struct group_access *access) {
    *access = find_group(call, key, group, flags);
    return check_type(call, access->key.entry, VALUE_STREAM);
}

bool check_named_group(const struct group_access *access) {
    struct call *call = access->call;
    if (!check_type(call, access->key.entry, VALUE_STREAM))
        return false;
    if (access->group == NULL)
        reply_error(call->reply, "NOGROUP No such key '%.*s' or consumer group '%.*s'",
                    NAME_SHOWN(call->argv[1]), NAME_SHOWN(call->argv[2]));
    return access->group != NULL;
}

bool check_subcommand_group(const struct group_access *access) {
    const struct call *call = access->call;
    if (access->group == NULL)
        reply_error(call->reply, "NOGROUP No such consumer group '%.*s' for key name '%.*s'",
                    NAME_SHOWN(call->argv[3]), NAME_SHOWN(call->argv[2]));
    return access->group != NULL;
}

void close_group(struct group_access *access) {
    buffer_release(&access->scratch);
}

void move_group(struct group_access *access, struct bytes name, struct stream_id last_id, int64_t read_count,
                enum cause cause) {
    change_stream(access->call, &access->key,
                  stream_group_change(name, last_id, read_count, &access->scratch), cause);
}

const struct stream_consumer *see_consumer(struct group_access *access, struct bytes name, bool is_active) {
    const struct stream_consumer *consumer = stream_find_consumer(access->group, name);
    int64_t now_ms = call_unix_ms(access->call);
    int64_t active_ms = consumer != NULL ? consumer->active_ms : STREAM_UNKNOWN;
    active_ms = is_active ? now_ms : active_ms;
    if (consumer == NULL || consumer->seen_ms != now_ms || consumer->active_ms != active_ms)
        change_stream(access->call, &access->key,
                      stream_consumer_change(access->group->name, name, now_ms, active_ms),
                      consumer == NULL ? CAUSE_XGROUP_CREATECONSUMER : CAUSE_NONE);
    return consumer != NULL ? consumer : stream_find_consumer(access->group, name);
}

void deliver(struct group_access *access, const struct stream_delivery *delivery) {
    change_stream(access->call, &access->key,
                  stream_pending_change(access->group->name, delivery, &access->scratch), CAUSE_NONE);
}

bool forget_pending(struct group_access *access, struct stream_id id) {
    if (stream_find_pending(access->group, id) == NULL)
        return false;
    struct change change = change_at_id(CHANGE_PENDING_REMOVE, id);
    change.field = access->group->name;
    change_stream(access->call, &access->key, change, CAUSE_NONE);
    return true;
}

/* Whether an item at or past the id may have been deleted from among those that are left. */
static bool has_gaps_from(const struct stream *stream, struct stream_id id) {
    struct stream_id deleted = stream_state(stream)->max_deleted_id;
    return !stream_id_is_before(deleted, id) && !stream_id_is_before(deleted, stream_first_id(stream));
}

/* Whether a group at this id can go on counting from where it is. */
static bool keeps_count(const struct stream *stream, struct stream_id last_id, int64_t read_count) {
    return read_count != STREAM_UNKNOWN && !stream_id_is_before(last_id, stream_first_id(stream)) &&
           !has_gaps_from(stream, last_id);
}

/* How many items were ever added up to the id, in a stream that is not empty. */
static int64_t count_added_through(const struct stream *stream, struct stream_id id) {
    const struct stream_state *state = stream_state(stream);
    if (stream_id_equal(id, state->last_id))
        return (int64_t)state->added_count;
    struct stream_id first = stream_first_id(stream);
    if (stream_id_is_before(first, id) || has_gaps_from(stream, first))
        return STREAM_UNKNOWN;
    return (int64_t)(state->added_count - stream_length(stream) + stream_id_equal(id, first));
}

int64_t read_count_after(const struct stream *stream, struct stream_id last_id, int64_t read_count,
                         struct stream_id next) {
    return keeps_count(stream, last_id, read_count) ? count_one_more(read_count)
                                                    : count_added_through(stream, next);
}

int64_t group_lag(const struct stream *stream, const struct stream_group *group) {
    if (stream_length(stream) == 0)
        return 0;
    int64_t read_count = keeps_count(stream, group->last_id, group->read_count)
                             ? group->read_count
                             : count_added_through(stream, group->last_id);
    uint64_t added_count = stream_state(stream)->added_count;
    if (read_count == STREAM_UNKNOWN)
        return STREAM_UNKNOWN;
    return (uint64_t)read_count < added_count ? (int64_t)(added_count - (uint64_t)read_count) : 0;
}
