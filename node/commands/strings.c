/* Commands that read or write a string whole. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/times.h"
#include "node/store/values/string.h"

struct set_options {
    bool if_absent, if_present, returns_old, keeps_deadline;
    struct time_argument time;
};

static void reply_string_or_null(struct reply *reply, const struct entry *entry) {
    if (entry != NULL && entry->type == VALUE_STRING)
        reply_stored(reply, entry_string(entry));
    else
        reply_null(reply);
}

/* Replies as GET does. Returns false if that was with an error. */
static bool get(struct call *call, enum find_flags flags, struct key *key) {
    if (!argument_key(call, VALUE_STRING, flags, key))
        return false;
    reply_string_or_null(call->reply, key->entry);
    return true;
}

static void command_get(struct call *call) {
    struct key key;
    get(call, FIND_READ, &key);
}

static void command_getdel(struct call *call) {
    struct key key;
    if (get(call, FIND_READ_WRITE, &key) && key.entry != NULL)
        keyspace_delete(call->keyspace, &key);
}

static bool read_getex_options(struct call *call, struct time_argument *time, bool *persists) {
    for (size_t i = 2; i < call->argc; i++) {
        if (time->index == 0 && bytes_is_word(call->argv[i], "persist")) {
            *persists = true;
        } else if (*persists || !take_time_option(call, &i, time)) {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static void command_getex(struct call *call) {
    struct time_argument time = {0};
    bool persists = false;
    struct key key;
    if (!read_getex_options(call, &time, &persists) ||
        !argument_key(call, VALUE_STRING, FIND_READ_WRITE, &key))
        return;
    if (key.entry == NULL) {
        reply_null(call->reply);
        return;
    }
    uint64_t deadline_ms = DEADLINE_NONE;
    if (time.index != 0 && !argument_positive_deadline(call, time, &deadline_ms))
        return;
    reply_bulk(call->reply, entry_string(key.entry));
    if (time.index != 0 || (persists && entry_has_deadline(key.entry)))
        keyspace_set_deadline(call->keyspace, &key, deadline_ms);
}

static void command_mget(struct call *call) {
    reply_array(call->reply, call->argc - 1);
    for (size_t i = 1; i < call->argc; i++)
        reply_string_or_null(call->reply, keyspace_find(call->keyspace, call->argv[i], FIND_READ).entry);
}

static void set(struct call *call, struct bytes value, const struct set_options *options) {
    bool is_timed = options->time.index != 0;
    uint64_t deadline_ms = DEADLINE_NONE;
    if (is_timed && !argument_positive_deadline(call, options->time, &deadline_ms))
        return;
    struct key key;
    if (!options->returns_old)
        key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    else if (!get(call, FIND_READ_WRITE, &key))
        return;

    bool applies = key.entry != NULL ? !options->if_absent : !options->if_present;
    if (options->keeps_deadline && key.entry != NULL)
        deadline_ms = key.entry->deadline_ms;
    if (applies)
        keyspace_set_string(call->keyspace, &key, value, deadline_ms,
                            is_timed ? CAUSE_SET_AND_EXPIRE : CAUSE_SET);
    if (options->returns_old)
        return;
    if (applies)
        reply_ok(call->reply);
    else
        reply_null(call->reply);
}

static bool parse_set_options(const struct call *call, struct set_options *options) {
    for (size_t i = 3; i < call->argc; i++) {
        if (take_time_option(call, &i, &options->time))
            continue;
        struct bytes word = call->argv[i];
        if (bytes_is_word(word, "nx"))
            options->if_absent = true;
        else if (bytes_is_word(word, "xx"))
            options->if_present = true;
        else if (bytes_is_word(word, "get"))
            options->returns_old = true;
        else if (bytes_is_word(word, "keepttl"))
            options->keeps_deadline = true;
        else
            return false;
    }
    return !(options->if_absent && options->if_present) &&
           !(options->keeps_deadline && options->time.index != 0);
}

static void command_set(struct call *call) {
    struct set_options options = {0};
    if (parse_set_options(call, &options))
        set(call, call->argv[2], &options);
    else
        reply_syntax_error(call->reply);
}

static void command_setex(struct call *call) {
    set(call, call->argv[3], &(struct set_options){.time = {2, SECONDS_FROM_NOW}});
}

static void command_psetex(struct call *call) {
    set(call, call->argv[3], &(struct set_options){.time = {2, MILLISECONDS_FROM_NOW}});
}

static void command_getset(struct call *call) {
    set(call, call->argv[2], &(struct set_options){.returns_old = true});
}

static bool check_pairs(struct call *call) {
    if (call->argc % 2 == 1)
        return true;
    reply_arity_error(call->reply, call->command);
    return false;
}

static void set_pairs(struct call *call) {
    for (size_t i = 1; i < call->argc; i += 2) {
        struct key key = keyspace_find(call->keyspace, call->argv[i], FIND_WRITE);
        keyspace_set_string(call->keyspace, &key, call->argv[i + 1], DEADLINE_NONE, CAUSE_SET);
    }
}

static void command_mset(struct call *call) {
    if (!check_pairs(call))
        return;
    set_pairs(call);
    reply_ok(call->reply);
}

static void command_setnx(struct call *call) {
    struct key key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    bool is_absent = key.entry == NULL;
    if (is_absent)
        keyspace_set_string(call->keyspace, &key, call->argv[2], DEADLINE_NONE, CAUSE_SET);
    reply_integer(call->reply, is_absent);
}

static void command_msetnx(struct call *call) {
    if (!check_pairs(call))
        return;
    bool all_absent = true;
    for (size_t i = 1; all_absent && i < call->argc; i += 2)
        all_absent = keyspace_find(call->keyspace, call->argv[i], FIND_WRITE).entry == NULL;
    if (all_absent)
        set_pairs(call);
    reply_integer(call->reply, all_absent);
}

static const struct command commands[] = {
    {"get", command_get, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_STRING, ONE_KEY, "key", "Reads a string."},
    {"getdel", command_getdel, 2, COMMAND_WRITE | COMMAND_FAST, CLASS_STRING, ONE_KEY, "key",
     "Reads a string and deletes its key."},
    {"getex", command_getex, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|PERSIST]",
     "Reads a string and changes its deadline."},
    {"mget", command_mget, -2, COMMAND_READONLY | COMMAND_FAST, CLASS_STRING, ALL_KEYS, "key [key ...]",
     "Reads several strings at one instant."},
    {"set", command_set, -3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_STRING, ONE_KEY,
     "key value [NX|XX] [GET] [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|KEEPTTL]",
     "Stores a string in place of whatever the key held."},
    {"setex", command_setex, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_STRING, ONE_KEY,
     "key seconds value", "Stores a string for so many seconds."},
    {"psetex", command_psetex, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_STRING, ONE_KEY,
     "key milliseconds value", "Stores a string for so many milliseconds."},
    {"setnx", command_setnx, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key value", "Stores a string unless the key is taken."},
    {"getset", command_getset, 3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_STRING, ONE_KEY,
     "key value", "Stores a string and gives back the one that it replaces."},
    {"mset", command_mset, -3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_STRING, KEY_VALUE_PAIRS,
     "key value [key value ...]", "Stores several strings at one instant."},
    {"msetnx", command_msetnx, -3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_STRING,
     KEY_VALUE_PAIRS, "key value [key value ...]",
     "Stores several strings, or none if any of the keys is taken."},
};

const struct command_family string_commands = COMMAND_FAMILY("string", commands);
