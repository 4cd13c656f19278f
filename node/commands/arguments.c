#include "node/commands/arguments.h"

#include <inttypes.h>
#include <limits.h>

#include "node/base/glob.h"
#include "node/base/integer.h"

bool call_refuse(struct call *call, const char *complaint) {
    reply_error(call->reply, "ERR %s", complaint);
    return false;
}

bool argument_integer(struct call *call, size_t index, int64_t *value) {
    if (integer_parse(call->argv[index], value))
        return true;
    reply_not_an_integer(call->reply);
    return false;
}

bool argument_at_least(struct call *call, size_t index, int64_t least, const char *complaint,
                       int64_t *value) {
    return (integer_parse(call->argv[index], value) && *value >= least) || call_refuse(call, complaint);
}

bool argument_count(struct call *call, size_t index, int64_t *count) {
    return argument_at_least(call, index, 0, "value is out of range, must be positive", count);
}

bool argument_signed_count(struct call *call, size_t index, int64_t *count) {
    if (!argument_integer(call, index, count))
        return false;
    if (*count == INT64_MIN)
        reply_error(call->reply, "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
                    -INT64_MAX, INT64_MAX);
    return *count != INT64_MIN;
}

bool argument_timeout_ms(struct call *call, size_t index, uint64_t *timeout_ms) {
    int64_t ms;
    if (!integer_parse(call->argv[index], &ms))
        return call_refuse(call, "timeout is not an integer or out of range");
    if (ms < 0)
        return call_refuse(call, "timeout is negative");
    if (ms > INT64_MAX - call_unix_ms(call))
        return call_refuse(call, "timeout is out of range");
    *timeout_ms = (uint64_t)ms;
    return true;
}

bool check_database(struct call *call, int64_t number) {
    if (number >= 0 && number < store_database_count(call->keyspace->store))
        return true;
    reply_error(call->reply, "ERR DB index is out of range");
    return false;
}

bool argument_is_pattern(struct call *call, size_t index) {
    if (call->argv[index].size <= GLOB_MAX_PATTERN_BYTES)
        return true;
    reply_error(call->reply, "ERR a pattern may have at most %d bytes", GLOB_MAX_PATTERN_BYTES);
    return false;
}

bool argument_database(struct call *call, size_t index, unsigned *db) {
    int64_t number;
    if (!argument_integer(call, index, &number))
        return false;
    if (number < INT_MIN || number > INT_MAX) {
        reply_error(call->reply, "ERR value is out of range, value must between %d and %d", INT_MIN, INT_MAX);
        return false;
    }
    if (!check_database(call, number))
        return false;
    *db = (unsigned)number;
    return true;
}

void reply_syntax_error(struct reply *reply) {
    reply_error(reply, "ERR syntax error");
}

void reply_arity_error(struct reply *reply, const struct command *command) {
    reply_error(reply, "ERR wrong number of arguments for '%s' command", command->name);
}

void reply_not_an_integer(struct reply *reply) {
    reply_error(reply, "ERR value is not an integer or out of range");
}

void reply_string_too_long(struct reply *reply) {
    reply_error(reply, "ERR string exceeds maximum allowed size (proto-max-bulk-len)");
}

void reply_subcommand_misuse(struct call *call, const char *container) {
    reply_error(call->reply, "ERR unknown subcommand or wrong number of arguments for '%.*s'. Try %s HELP.",
                BYTES_SHOWN(call->argv[1]), container);
}
