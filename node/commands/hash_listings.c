/* Commands that count, list, scan or draw the fields of a hash. */
#include "node/base/glob.h"
#include "node/commands/arguments.h"
#include "node/commands/draws.h"
#include "node/commands/families.h"
#include "node/commands/scan.h"
#include "node/store/values/map.h"

static bool write_name(void *context, const struct field *field) {
    struct reply *reply = context;
    reply_bulk(reply, field->name.text);
    return !reply->overflowed;
}

static bool write_value(void *context, const struct field *field) {
    struct reply *reply = context;
    reply_bulk(reply, field->value.text);
    return !reply->overflowed;
}

static bool write_both(void *reply, const struct field *field) {
    return write_name(reply, field) && write_value(reply, field);
}

static bool write_pair(void *context, const struct field *field) {
    struct reply *reply = context;
    if (reply->protocol == RESP3)
        reply_array(reply, 2);
    return write_both(reply, field);
}

static void reply_count(struct reply *reply, size_t count) {
    reply_integer(reply, (int64_t)count);
}

static void list(struct call *call, void (*write_count)(struct reply *, size_t), field_visitor *write_field) {
    struct key key;
    if (!argument_key(call, VALUE_HASH, FIND_READ, &key))
        return;
    write_count(call->reply, map_count(key.entry, call->keyspace->now_ms));
    if (write_field != NULL)
        map_each(key.entry, call->keyspace->now_ms, write_field, call->reply);
}

static void command_hlen(struct call *call) {
    list(call, reply_count, NULL);
}

static void command_hkeys(struct call *call) {
    list(call, reply_array, write_name);
}

static void command_hvals(struct call *call) {
    list(call, reply_array, write_value);
}

static void command_hgetall(struct call *call) {
    list(call, reply_map, write_both);
}

static bool add_if_selected(void *context, const struct field *field) {
    struct scan *scan = context;
    if (glob_selects(scan->pattern, field->name.text)) {
        scan_add(scan, field->name.text);
        if (!scan->omits_values)
            scan_add(scan, field->value.text);
    }
    return true;
}

static void command_hscan(struct call *call) {
    struct scan scan;
    const struct entry *entry;
    if (!scan_begin_in(call, VALUE_HASH, &scan, &entry))
        return;
    uint32_t cursor = 0;
    if (!scan.is_past_end)
        cursor = map_scan(entry, call->keyspace->now_ms, scan.cursor, scan.count, add_if_selected, &scan);
    scan_finish(&scan, cursor, call->reply);
}

static void command_hrandfield(struct call *call) {
    struct keyspace *keyspace = call->keyspace;
    bool has_count = call->argc > 2;
    struct draw_request request = {.count = 1};
    struct key key;
    if ((has_count && !argument_draw(call, "withvalues", &request)) ||
        !argument_key(call, VALUE_HASH, FIND_READ, &key) ||
        (has_count && !draw_begin_reply(call, &request, map_count(key.entry, keyspace->now_ms))))
        return;
    if (!has_count && key.entry == NULL)
        reply_null(call->reply);
    map_draw(key.entry, keyspace->now_ms,
             (struct map_draw){&keyspace->random, request.count, request.is_distinct},
             request.with_values ? write_pair : write_name, call->reply);
}

static const struct command commands[] = {
    {"hlen", command_hlen, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY, "key",
     "Counts the fields of a hash."},
    {"hkeys", command_hkeys, 2, COMMAND_READONLY, CLASS_HASH, ONE_KEY, "key",
     "Lists the names of all fields."},
    {"hvals", command_hvals, 2, COMMAND_READONLY, CLASS_HASH, ONE_KEY, "key",
     "Lists the values of all fields."},
    {"hgetall", command_hgetall, 2, COMMAND_READONLY, CLASS_HASH, ONE_KEY, "key", "Reads a whole hash."},
    {"hscan", command_hscan, -3, COMMAND_READONLY, CLASS_HASH, ONE_KEY,
     "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", "Goes through a hash a few fields at a time."},
    {"hrandfield", command_hrandfield, -2, COMMAND_READONLY, CLASS_HASH, ONE_KEY, "key [count [WITHVALUES]]",
     "Draws fields by chance, with repeats if the count is negative."},
};

const struct command_family hash_listing_commands = COMMAND_FAMILY("hash", commands);
