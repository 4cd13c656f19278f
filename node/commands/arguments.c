#include "node/commands/arguments.h"

#include <limits.h>

#include "node/base/glob.h"
#include "node/base/integer.h"

bool argument_integer(struct call *call, size_t index, int64_t *value) {
    if (integer_parse(call->argv[index], value))
        return true;
    reply_not_an_integer(call->reply);
    return false;
}

bool argument_at_least(struct call *call, size_t index, int64_t least, const char *complaint,
                       int64_t *value) {
    if (integer_parse(call->argv[index], value) && *value >= least)
        return true;
    reply_error(call->reply, "ERR %s", complaint);
    return false;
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
