/* Commands that read or write part of a string. An absent key reads as an empty one. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/strings.h"
#include "node/store/values/string.h"

static void command_strlen(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_STRING, FIND_READ, &key))
        reply_integer(call->reply, (int64_t)string_or_empty(key.entry).size);
}

static struct bytes slice(struct bytes string, int64_t first, int64_t last) {
    size_t start = offset_of_index(first, string.size);
    size_t end = offset_of_index(last, string.size) + 1;
    if (end > string.size)
        end = string.size;
    if (start >= end || (first < 0 && first > last))
        return BYTES("");
    return (struct bytes){string.data + start, end - start};
}

static void command_getrange(struct call *call) {
    int64_t first, last;
    struct key key;
    if (argument_integer(call, 2, &first) && argument_integer(call, 3, &last) &&
        argument_key(call, VALUE_STRING, FIND_READ, &key))
        reply_bulk(call->reply, slice(string_or_empty(key.entry), first, last));
}

static void write_range(struct call *call, struct key *key, size_t offset, struct bytes value,
                        enum cause cause) {
    if (offset + value.size > call->max_string_bytes) {
        reply_string_too_long(call->reply);
        return;
    }
    keyspace_write_range(call->keyspace, key, offset, value, cause);
    reply_integer(call->reply, (int64_t)entry_string(key->entry).size);
}

static void command_append(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_STRING, FIND_WRITE, &key))
        write_range(call, &key, string_or_empty(key.entry).size, call->argv[2], CAUSE_APPEND);
}

static void command_setrange(struct call *call) {
    int64_t offset;
    if (!argument_integer(call, 2, &offset))
        return;
    if (offset < 0) {
        reply_error(call->reply, "ERR offset is out of range");
        return;
    }
    struct key key;
    if (!argument_key(call, VALUE_STRING, FIND_WRITE, &key))
        return;
    if (call->argv[3].size == 0)
        reply_integer(call->reply, (int64_t)string_or_empty(key.entry).size);
    else
        write_range(call, &key, (size_t)offset, call->argv[3], CAUSE_SETRANGE);
}

static const struct command commands[] = {
    {"strlen", command_strlen, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_STRING, ONE_KEY, "key",
     "Counts the bytes of a string."},
    {"getrange", command_getrange, 4, COMMAND_READONLY, CLASS_STRING, ONE_KEY, "key first last",
     "Reads the bytes of a string from one index to another."},
    {"substr", command_getrange, 4, COMMAND_READONLY, CLASS_STRING, ONE_KEY, "key first last",
     "An older name for GETRANGE."},
    {"append", command_append, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key value", "Adds bytes to the end of a string."},
    {"setrange", command_setrange, 4, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_STRING, ONE_KEY,
     "key offset value", "Writes bytes into a string, after zeroes if it is too short."},
};

const struct command_family substring_commands = COMMAND_FAMILY("string", commands);
