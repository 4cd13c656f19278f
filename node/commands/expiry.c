/* Commands that set, report and remove a key's deadline. */
#include "node/commands/families.h"
#include "node/commands/times.h"

enum { TTL_NO_DEADLINE = -1, TTL_NO_KEY = -2 };

static bool read_conditions(struct call *call, struct conditions *conditions) {
    for (size_t i = 3; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        if (!take_condition(word, conditions)) {
            reply_error(call->reply, "ERR Unsupported option %.*s", BYTES_SHOWN(word));
            return false;
        }
    }
    if (conditions->if_none && (conditions->if_some || conditions->if_later || conditions->if_earlier)) {
        reply_error(call->reply, "ERR NX and XX, GT or LT options at the same time are not compatible");
        return false;
    }
    if (conditions->if_later && conditions->if_earlier) {
        reply_error(call->reply, "ERR GT and LT options at the same time are not compatible");
        return false;
    }
    return true;
}

static void set_deadline(struct call *call, enum time_form form) {
    struct conditions conditions = {0};
    uint64_t deadline_ms;
    if (!read_conditions(call, &conditions) ||
        !argument_deadline(call, (struct time_argument){2, form}, &deadline_ms))
        return;
    struct key key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    bool applies = key.entry != NULL && conditions_hold(conditions, key.entry->deadline_ms, deadline_ms);
    if (applies)
        keyspace_set_deadline(call->keyspace, &key, deadline_ms);
    reply_integer(call->reply, applies);
}

static void report_deadline(struct call *call, enum time_form form) {
    const struct entry *entry = keyspace_find(call->keyspace, call->argv[1], FIND_PEEK).entry;
    if (entry == NULL)
        reply_integer(call->reply, TTL_NO_KEY);
    else if (!entry_has_deadline(entry))
        reply_integer(call->reply, TTL_NO_DEADLINE);
    else
        reply_integer(call->reply, time_from_deadline(call->keyspace, entry->deadline_ms, form));
}

static void command_expire(struct call *call) {
    set_deadline(call, SECONDS_FROM_NOW);
}

static void command_pexpire(struct call *call) {
    set_deadline(call, MILLISECONDS_FROM_NOW);
}

static void command_expireat(struct call *call) {
    set_deadline(call, UNIX_SECONDS);
}

static void command_pexpireat(struct call *call) {
    set_deadline(call, UNIX_MILLISECONDS);
}

static void command_ttl(struct call *call) {
    report_deadline(call, SECONDS_FROM_NOW);
}

static void command_pttl(struct call *call) {
    report_deadline(call, MILLISECONDS_FROM_NOW);
}

static void command_expiretime(struct call *call) {
    report_deadline(call, UNIX_SECONDS);
}

static void command_pexpiretime(struct call *call) {
    report_deadline(call, UNIX_MILLISECONDS);
}

static void command_persist(struct call *call) {
    struct key key = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    bool had_deadline = key.entry != NULL && entry_has_deadline(key.entry);
    if (had_deadline)
        keyspace_set_deadline(call->keyspace, &key, DEADLINE_NONE);
    reply_integer(call->reply, had_deadline);
}

static const struct command commands[] = {
    {"expire", command_expire, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY,
     "key seconds [NX|XX|GT|LT]", "Gives a key so many seconds to live."},
    {"pexpire", command_pexpire, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY,
     "key milliseconds [NX|XX|GT|LT]", "Gives a key so many milliseconds to live."},
    {"expireat", command_expireat, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY,
     "key unix-seconds [NX|XX|GT|LT]", "Gives a key a deadline in Unix seconds."},
    {"pexpireat", command_pexpireat, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY,
     "key unix-milliseconds [NX|XX|GT|LT]", "Gives a key a deadline in Unix milliseconds."},
    {"ttl", command_ttl, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Tells how many seconds a key has left."},
    {"pttl", command_pttl, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Tells how many milliseconds a key has left."},
    {"expiretime", command_expiretime, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Tells a key's deadline in Unix seconds."},
    {"pexpiretime", command_pexpiretime, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Tells a key's deadline in Unix milliseconds."},
    {"persist", command_persist, 2, COMMAND_WRITE | COMMAND_FAST, CLASS_KEYSPACE, ONE_KEY, "key",
     "Takes a key's deadline away."},
};

const struct command_family expiry_commands = COMMAND_FAMILY("generic", commands);
