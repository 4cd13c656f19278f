/* Commands that treat a string as a number. An absent key counts as 0, and a key keeps its deadline. */
#include <math.h>

#include "node/base/decimal.h"
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/strings.h"
#include "node/store/values/string.h"

static struct bytes number_in(const struct key *key) {
    return key->entry != NULL ? entry_string(key->entry) : BYTES("0");
}

static void add(struct call *call, int64_t increment) {
    struct key key;
    if (!argument_key(call, VALUE_STRING, FIND_WRITE, &key))
        return;
    int64_t value;
    if (!integer_parse(number_in(&key), &value)) {
        reply_not_an_integer(call->reply);
    } else if (__builtin_add_overflow(value, increment, &value)) {
        reply_error(call->reply, "ERR increment or decrement would overflow");
    } else {
        char text[INTEGER_MAX_TEXT_BYTES];
        replace_string(call, &key, (struct bytes){text, integer_format(text, value)}, CAUSE_INCRBY);
        reply_integer(call->reply, value);
    }
}

static void command_incr(struct call *call) {
    add(call, 1);
}

static void command_decr(struct call *call) {
    add(call, -1);
}

static void command_incrby(struct call *call) {
    int64_t increment;
    if (argument_integer(call, 2, &increment))
        add(call, increment);
}

static void command_decrby(struct call *call) {
    int64_t decrement;
    if (!argument_integer(call, 2, &decrement))
        return;
    if (decrement == INT64_MIN)
        reply_error(call->reply, "ERR decrement would overflow");
    else
        add(call, -decrement);
}

static void command_incrbyfloat(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_STRING, FIND_WRITE, &key))
        return;
    long double value, increment;
    if (!decimal_parse(number_in(&key), &value) || !decimal_parse(call->argv[2], &increment)) {
        reply_error(call->reply, "ERR value is not a valid float");
    } else if (!isfinite(value + increment)) {
        reply_error(call->reply, "ERR increment would produce NaN or Infinity");
    } else {
        char room[DECIMAL_MAX_TEXT_BYTES];
        struct bytes text = decimal_format(room, value + increment);
        replace_string(call, &key, text, CAUSE_INCRBYFLOAT);
        reply_bulk(call->reply, text);
    }
}

static const struct command commands[] = {
    {"incr", command_incr, 2, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY, "key",
     "Adds one to a counter."},
    {"decr", command_decr, 2, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY, "key",
     "Takes one from a counter."},
    {"incrby", command_incrby, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key increment", "Adds an integer to a counter."},
    {"decrby", command_decrby, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key decrement", "Takes an integer from a counter."},
    {"incrbyfloat", command_incrbyfloat, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING,
     ONE_KEY, "key increment", "Adds a number that may have a fraction to a counter."},
};

const struct command_family counter_commands = COMMAND_FAMILY("string", commands);
