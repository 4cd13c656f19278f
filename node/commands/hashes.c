/* Commands that read and write the fields of a hash by name. */
#include <math.h>

#include "node/base/decimal.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/fields.h"

/* False means that it has replied with an error. */
static bool put_pairs(struct call *call, int64_t *added) {
    struct hash_edit edit;
    if (call->argc % 2 != 0) {
        reply_arity_error(call->reply, call->command);
        return false;
    }
    if (!hash_edit_begin(call, CAUSE_HSET, &edit))
        return false;
    *added = 0;
    for (size_t i = 2; i < call->argc; i += 2)
        *added += hash_edit_put(&edit, call->argv[i], call->argv[i + 1], DEADLINE_NONE);
    return true;
}

static void command_hset(struct call *call) {
    int64_t added;
    if (put_pairs(call, &added))
        reply_integer(call->reply, added);
}

static void command_hmset(struct call *call) {
    int64_t added;
    if (put_pairs(call, &added))
        reply_ok(call->reply);
}

static void command_hsetnx(struct call *call) {
    struct hash_edit edit;
    struct field field;
    if (hash_edit_begin(call, CAUSE_HSET, &edit))
        reply_integer(call->reply, !hash_edit_find(&edit, call->argv[2], &field) &&
                                       hash_edit_put(&edit, call->argv[2], call->argv[3], DEADLINE_NONE));
}

static void command_hdel(struct call *call) {
    struct hash_edit edit;
    if (!hash_edit_begin(call, CAUSE_HDEL, &edit))
        return;
    int64_t removed = 0;
    for (size_t i = 2; i < call->argc; i++) {
        struct field field;
        if (hash_edit_find(&edit, call->argv[i], &field)) {
            hash_edit_remove(&edit, call->argv[i]);
            removed++;
        }
    }
    hash_edit_end(&edit);
    reply_integer(call->reply, removed);
}

/* The field in argv[2]. One that is missing counts as 0. */
static void find_counter(struct call *call, struct hash_edit *edit, struct field *field) {
    if (!hash_edit_find(edit, call->argv[2], field)) {
        field->value.text = BYTES("0");
        field->deadline_ms = DEADLINE_NONE;
    }
}

static void command_hincrby(struct call *call) {
    int64_t increment, value;
    struct hash_edit edit;
    if (!argument_integer(call, 3, &increment) || !hash_edit_begin(call, CAUSE_HINCRBY, &edit))
        return;
    struct field field;
    find_counter(call, &edit, &field);
    if (!integer_parse(field.value.text, &value)) {
        reply_error(call->reply, "ERR hash value is not an integer");
    } else if (__builtin_add_overflow(value, increment, &value)) {
        reply_error(call->reply, "ERR increment or decrement would overflow");
    } else {
        char text[INTEGER_MAX_TEXT_BYTES];
        hash_edit_put(&edit, call->argv[2], (struct bytes){text, integer_format(text, value)},
                      field.deadline_ms);
        reply_integer(call->reply, value);
    }
}

static bool read_float_increment(struct call *call, long double *increment) {
    if (!decimal_parse(call->argv[3], increment))
        reply_error(call->reply, "ERR value is not a valid float");
    else if (!isfinite(*increment))
        reply_error(call->reply, "ERR value is NaN or Infinity");
    else
        return true;
    return false;
}

static void command_hincrbyfloat(struct call *call) {
    long double increment, value;
    struct hash_edit edit;
    if (!read_float_increment(call, &increment) || !hash_edit_begin(call, CAUSE_HINCRBYFLOAT, &edit))
        return;
    struct field field;
    find_counter(call, &edit, &field);
    if (!decimal_parse(field.value.text, &value)) {
        reply_error(call->reply, "ERR hash value is not a float");
    } else if (!isfinite(value + increment)) {
        reply_error(call->reply, "ERR increment would produce NaN or Infinity");
    } else {
        char room[DECIMAL_MAX_TEXT_BYTES];
        struct bytes text = decimal_format(room, value + increment);
        hash_edit_put(&edit, call->argv[2], text, field.deadline_ms);
        reply_bulk(call->reply, text);
    }
}

/* Returns field, filled in for the name in argv[index], or NULL. */
static const struct field *find(const struct call *call, const struct key *key, size_t index,
                                struct field *field) {
    return map_find(key->entry, call->argv[index], call->keyspace->now_ms, field) ? field : NULL;
}

static void command_hget(struct call *call) {
    struct key key;
    struct field field;
    if (argument_key(call, VALUE_HASH, FIND_READ, &key))
        reply_field_value(call->reply, find(call, &key, 2, &field));
}

static void command_hmget(struct call *call) {
    struct key key;
    struct field field;
    if (!argument_key(call, VALUE_HASH, FIND_READ, &key))
        return;
    reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_field_value(call->reply, find(call, &key, i, &field));
}

static void command_hexists(struct call *call) {
    struct key key;
    struct field field;
    if (argument_key(call, VALUE_HASH, FIND_READ, &key))
        reply_integer(call->reply, find(call, &key, 2, &field) != NULL);
}

static void command_hstrlen(struct call *call) {
    struct key key;
    struct field field;
    if (argument_key(call, VALUE_HASH, FIND_READ, &key))
        reply_integer(call->reply, find(call, &key, 2, &field) != NULL ? (int64_t)field.value.text.size : 0);
}

static const struct command commands[] = {
    {"hset", command_hset, -4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key field value [field value ...]", "Writes fields, drops their deadlines, and counts the new ones."},
    {"hmset", command_hmset, -4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key field value [field value ...]", "The same as HSET, but says OK."},
    {"hsetnx", command_hsetnx, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key field value", "Writes a field unless it is there already."},
    {"hdel", command_hdel, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY, "key field [field ...]",
     "Deletes fields, and the key with the last of them."},
    {"hincrby", command_hincrby, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key field increment", "Adds an integer to a field, which keeps its deadline."},
    {"hincrbyfloat", command_hincrbyfloat, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH,
     ONE_KEY, "key field increment", "Adds a number that may have a fraction to a field."},
    {"hget", command_hget, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY, "key field",
     "Reads one field."},
    {"hmget", command_hmget, -3, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key field [field ...]", "Reads several fields, with a null for each that is missing."},
    {"hexists", command_hexists, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY, "key field",
     "Tells whether a field is there."},
    {"hstrlen", command_hstrlen, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY, "key field",
     "Tells how many bytes a field's value has."},
};

const struct command_family hash_commands = COMMAND_FAMILY("hash", commands);
