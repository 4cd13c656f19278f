/* XREAD and XREADGROUP. */
#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/commands/blocking.h"
#include "node/commands/consumers.h"
#include "node/commands/families.h"

struct read {
    struct stream_read_layout layout;
    bool is_for_group, skips_pending;
    const struct bytes *group, *consumer;
    size_t limit;
    uint64_t timeout_ms;
};

struct stream_read_layout stream_read_layout(const struct bytes *argv, size_t argc) {
    struct stream_read_layout layout = {0};
    for (size_t i = 1; i < argc; i++) {
        if (bytes_is_word(argv[i], "streams")) {
            layout.first_key = i + 1;
            layout.key_count = (argc - layout.first_key) % 2 == 0 ? (argc - layout.first_key) / 2 : 0;
            break;
        }
        layout.may_block |= bytes_is_word(argv[i], "block");
        i += bytes_is_word(argv[i], "group") ? 2 : !bytes_is_word(argv[i], "noack");
    }
    return layout;
}

static bool check_group_option(struct call *call, const struct read *read, const char *option) {
    if (!read->is_for_group)
        reply_error(call->reply,
                    "ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option);
    return read->is_for_group;
}

/* Leaves the index at the option's last argument. */
static bool read_option(struct call *call, size_t *index, struct read *read) {
    struct bytes word = call->argv[*index];
    size_t following = call->argc - *index - 1;
    if (following > 0 && bytes_is_word(word, "block"))
        return argument_timeout_ms(call, ++*index, &read->timeout_ms);
    if (following > 0 && bytes_is_word(word, "count")) {
        int64_t count = 0;
        bool is_integer = argument_integer(call, ++*index, &count);
        read->limit = count > 0 ? (size_t)count : SIZE_MAX;
        return is_integer;
    }
    if (following > 1 && bytes_is_word(word, "group")) {
        read->group = &call->argv[++*index];
        read->consumer = &call->argv[++*index];
        return check_group_option(call, read, "GROUP");
    }
    if (bytes_is_word(word, "noack")) {
        read->skips_pending = true;
        return check_group_option(call, read, "NOACK");
    }
    reply_syntax_error(call->reply);
    return false;
}

static bool read_options(struct call *call, bool is_for_group, struct read *read) {
    *read = (struct read){.layout = stream_read_layout(call->argv, call->argc),
                          .is_for_group = is_for_group,
                          .limit = SIZE_MAX};
    size_t first_key = read->layout.first_key;
    for (size_t i = 1; i < (first_key != 0 ? first_key - 1 : call->argc); i++)
        if (!read_option(call, &i, read))
            return false;
    if (first_key == 0 || first_key == call->argc)
        reply_syntax_error(call->reply);
    else if (read->layout.key_count == 0)
        reply_error(
            call->reply,
            "ERR Unbalanced '%s' list of streams: for each stream key an ID or '%c' must be specified.",
            call->command->name, is_for_group ? '>' : '$');
    else if (is_for_group && read->group == NULL)
        reply_error(call->reply, "ERR Missing GROUP option for XREADGROUP");
    else
        return true;
    return false;
}

/* These take the index of a key in the call. */

/* The character that stands in place of its id, or 0. */
static char sign_for(const struct call *call, const struct read *read, size_t index) {
    struct bytes id = call->argv[index + read->layout.key_count];
    if (id.size == 1 && (id.data[0] == '$' || id.data[0] == '+' || id.data[0] == '>'))
        return id.data[0];
    return '\0';
}

/* Of the first item that may follow its id. Returns false if there can be none. */
static bool start_for(const struct call *call, const struct read *read, size_t index,
                      struct stream_id *start) {
    return stream_id_parse(call->argv[index + read->layout.key_count], 0, start) &&
           stream_id_increment(start);
}

static bool check_source(struct call *call, const struct read *read, size_t index) {
    struct group_access access;
    if (!open_group(call, call->argv[index], read->is_for_group ? *read->group : BYTES(""),
                    read->is_for_group ? FIND_READ_WRITE : FIND_READ, &access))
        return false;
    char sign = sign_for(call, read, index);
    if (read->is_for_group && access.group == NULL)
        reply_error(call->reply,
                    "NOGROUP No such key '%.*s' or consumer group '%.*s' in XREADGROUP with GROUP option",
                    NAME_SHOWN(call->argv[index]), NAME_SHOWN(*read->group));
    else if (read->is_for_group && (sign == '$' || sign == '+'))
        reply_error(
            call->reply,
            "ERR The %c ID is meaningless in the context of XREADGROUP: you want to read the history of "
            "this consumer by specifying a proper ID, or use the > ID to get new messages. The %c ID "
            "would just return an empty result set.",
            sign, sign);
    else if (!read->is_for_group && sign == '>')
        reply_error(call->reply, "ERR The > ID can be specified only when calling XREADGROUP using the GROUP "
                                 "<group> <consumer> option.");
    else
        return sign != '\0' || argument_id(call, index + read->layout.key_count, &(struct stream_id){0});
    return false;
}

static void begin_source(struct call *call, size_t index) {
    if (call->reply->protocol == RESP2)
        reply_array(call->reply, 2);
    reply_bulk(call->reply, call->argv[index]);
}

/* This and serve_group() return whether they added to the reply. */
static bool serve_reader(struct call *call, const struct read *read, size_t index) {
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[index], FIND_READ).entry;
    if (entry == NULL || stream_length(stream_of(entry)) == 0)
        return false;
    struct stream_id top = stream_top_id(stream_of(entry)), start = top;
    if ((sign_for(call, read, index) != '+' && !start_for(call, read, index, &start)) ||
        stream_id_is_before(top, start))
        return false;
    struct stream_iterator iterator;
    stream_iterate(&iterator, stream_of(entry), start, top, false);
    begin_source(call, index);
    reply_items(call->reply, &iterator, read->limit);
    return true;
}

static size_t deliver_news(struct group_access *access, const struct read *read) {
    struct stream_id last_id = access->group->last_id, start = last_id;
    int64_t read_count = access->group->read_count, now_ms = call_unix_ms(access->call);
    struct stream_iterator iterator;
    stream_id_increment(&start);
    stream_iterate(&iterator, access->stream, start, STREAM_ID_MAX, false);
    size_t count = 0;
    for (struct stream_item item; count < read->limit && stream_next(&iterator, &item); count++) {
        reply_item(access->call->reply, &item);
        read_count = read_count_after(access->stream, last_id, read_count, item.id);
        last_id = item.id;
        if (!read->skips_pending)
            deliver(access, &(struct stream_delivery){item.id, *read->consumer, now_ms, 1});
    }
    move_group(access, *read->group, last_id, read_count, CAUSE_NONE);
    return count;
}

static size_t deliver_again(struct group_access *access, const struct read *read,
                            const struct stream_consumer *consumer, struct stream_id start) {
    struct reply *reply = access->call->reply;
    size_t first = stream_pending_before(access->group, consumer, start), count = 0;
    const struct stream_pending *pending;
    for (; count < read->limit && (pending = stream_pending_at(access->group, consumer, first + count));
         count++) {
        struct stream_item item;
        if (stream_find(access->stream, pending->id, &item)) {
            reply_item(reply, &item);
            deliver(access, &(struct stream_delivery){item.id, consumer->name, call_unix_ms(access->call),
                                                      count_one_more(pending->delivery_count)});
        } else {
            reply_array(reply, 2);
            reply_id(reply, pending->id);
            reply_null_array(reply);
        }
    }
    return count;
}

static bool serve_group(struct call *call, const struct read *read, size_t index) {
    struct group_access access = find_group(call, call->argv[index], *read->group, FIND_READ_WRITE);
    bool wants_news = sign_for(call, read, index) == '>';
    if (wants_news && !stream_id_is_before(access.group->last_id, stream_top_id(access.stream))) {
        /* Or each new item would add to the log for every consumer that waits. */
        if (!call->is_rerun)
            see_consumer(&access, *read->consumer, false);
        return false;
    }
    const struct stream_consumer *consumer =
        see_consumer(&access, *read->consumer, wants_news && !read->skips_pending);
    begin_source(call, index);
    size_t mark = reply_mark(call->reply), count = 0;
    struct stream_id start;
    if (wants_news)
        count = deliver_news(&access, read);
    else if (start_for(call, read, index, &start))
        count = deliver_again(&access, read, consumer, start);
    reply_array_at(call->reply, mark, count);
    close_group(&access);
    return true;
}

/* The call that waits has each $ replaced by what it means now. */
static bool wait_for_news(struct call *call, const struct read *read) {
    size_t first_key = read->layout.first_key, key_count = read->layout.key_count;
    struct bytes *argv = memory_allocate(call->argc * sizeof *argv + key_count * STREAM_ID_TEXT_BYTES);
    char *room = mempcpy(argv, call->argv, call->argc * sizeof *argv);
    for (size_t i = first_key; i < first_key + key_count; i++, room += STREAM_ID_TEXT_BYTES) {
        if (sign_for(call, read, i) != '$')
            continue;
        const struct entry *entry = keyspace_find(call->keyspace, argv[i], FIND_TOUCH).entry;
        argv[i + key_count] =
            stream_id_format(room, entry != NULL ? stream_state(stream_of(entry))->last_id : STREAM_ID_MIN);
    }
    struct call resolved = *call;
    resolved.argv = argv;
    bool waits = call_block(&resolved, first_key, key_count, VALUE_STREAM, read->timeout_ms);
    free(argv);
    return waits;
}

static void read_streams(struct call *call, bool is_for_group) {
    struct read read;
    if (!read_options(call, is_for_group, &read))
        return;
    size_t first_key = read.layout.first_key, end = first_key + read.layout.key_count;
    for (size_t i = first_key; i < end; i++)
        if (!check_source(call, &read, i))
            return;
    size_t mark = reply_mark(call->reply), count = 0;
    for (size_t i = first_key; i < end; i++)
        count += is_for_group ? serve_group(call, &read, i) : serve_reader(call, &read, i);
    if (count > 0)
        (call->reply->protocol == RESP2 ? reply_array_at : reply_map_at)(call->reply, mark, count);
    else if (!read.layout.may_block || !wait_for_news(call, &read))
        reply_null_array(call->reply);
}

static void command_xread(struct call *call) {
    read_streams(call, false);
}

static void command_xreadgroup(struct call *call) {
    read_streams(call, true);
}

#define READING (COMMAND_BLOCKING | COMMAND_STREAM_KEYS)

static const struct command commands[] = {
    {"xread", command_xread, -4, READING | COMMAND_READONLY, CLASS_STREAM, NO_KEYS,
     "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
     "Reads the entries after these ids, and can wait until there are some."},
    {"xreadgroup", command_xreadgroup, -7, READING | COMMAND_WRITE, CLASS_STREAM, NO_KEYS,
     "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key [key ...] id [id ...]",
     "Gives a consumer the entries that its group has not had, or its own pending ones again."},
};

const struct command_family stream_read_commands = COMMAND_FAMILY("stream", commands);
