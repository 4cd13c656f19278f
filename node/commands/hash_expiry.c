/* Commands that set, report and remove the deadlines of a hash's fields, alone or with a read or a write. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/field_arguments.h"
#include "node/commands/fields.h"

enum { NO_FIELD = -2, NO_DEADLINE = -1, CONDITION_FAILED = 0, DEADLINE_CHANGED = 1, FIELD_DELETED = 2 };

static void reply_array_for(struct reply *reply, struct field_list fields) {
    reply_array(reply, fields.end - fields.first);
}

static int set_one_deadline(struct hash_edit *edit, struct bytes name, const struct field_options *options) {
    struct field field;
    if (!hash_edit_find(edit, name, &field))
        return NO_FIELD;
    if (options->deadline_ms == DEADLINE_NONE && field.deadline_ms == DEADLINE_NONE)
        return NO_DEADLINE;
    if (!conditions_hold(options->conditions, field.deadline_ms, options->deadline_ms))
        return CONDITION_FAILED;
    return hash_edit_set_deadline(edit, name, options->deadline_ms) ? DEADLINE_CHANGED : FIELD_DELETED;
}

static void set_each_deadline(struct call *call, struct hash_edit *edit,
                              const struct field_options *options) {
    reply_array_for(call->reply, options->fields);
    for (size_t i = options->fields.first; i < options->fields.end; i++)
        reply_integer(call->reply, set_one_deadline(edit, call->argv[i], options));
    hash_edit_end(edit);
}

static void set_deadlines(struct call *call, enum time_form form) {
    struct hash_edit edit;
    struct field_options options;
    if (hash_edit_begin(call, CAUSE_HEXPIRE, &edit) && argument_hexpire_options(call, form, &options))
        set_each_deadline(call, &edit, &options);
}

static void command_hpersist(struct call *call) {
    struct hash_edit edit;
    struct field_options options = {.deadline_ms = DEADLINE_NONE};
    if (hash_edit_begin(call, CAUSE_HPERSIST, &edit) && argument_fields(call, &options.fields))
        set_each_deadline(call, &edit, &options);
}

static void report_deadlines(struct call *call, enum time_form form) {
    struct key key;
    struct field_list fields;
    if (!argument_key(call, VALUE_HASH, FIND_READ, &key) || !argument_fields(call, &fields))
        return;
    reply_array_for(call->reply, fields);
    for (size_t i = fields.first; i < fields.end; i++) {
        struct field field;
        if (!map_find(key.entry, call->argv[i], call->keyspace->now_ms, &field))
            reply_integer(call->reply, NO_FIELD);
        else if (field.deadline_ms == DEADLINE_NONE)
            reply_integer(call->reply, NO_DEADLINE);
        else
            reply_integer(call->reply, time_from_field_deadline(call->keyspace, field.deadline_ms, form));
    }
}

/* Replies with the value or a null, and returns whether the field is there. */
static bool give_value(struct call *call, struct hash_edit *edit, struct bytes name, struct field *field) {
    bool is_found = hash_edit_find(edit, name, field);
    reply_field_value(call->reply, is_found ? field : NULL);
    return is_found;
}

static void command_hgetex(struct call *call) {
    struct hash_edit edit;
    struct field_options options;
    if (!hash_edit_begin(call, CAUSE_HEXPIRE, &edit) || !argument_hgetex_options(call, &options))
        return;
    bool persists = options.deadline_ms == DEADLINE_NONE;
    if (persists)
        edit.cause = CAUSE_HPERSIST;
    reply_array_for(call->reply, options.fields);
    for (size_t i = options.fields.first; i < options.fields.end; i++) {
        struct field field;
        if (give_value(call, &edit, call->argv[i], &field) && options.has_lifetime &&
            !(persists && field.deadline_ms == DEADLINE_NONE))
            hash_edit_set_deadline(&edit, call->argv[i], options.deadline_ms);
    }
    hash_edit_end(&edit);
}

static void command_hgetdel(struct call *call) {
    struct hash_edit edit;
    struct field_list fields;
    if (!hash_edit_begin(call, CAUSE_HDEL, &edit) || !argument_fields(call, &fields))
        return;
    reply_array_for(call->reply, fields);
    for (size_t i = fields.first; i < fields.end; i++) {
        struct field field;
        if (give_value(call, &edit, call->argv[i], &field))
            hash_edit_remove(&edit, call->argv[i]);
    }
    hash_edit_end(&edit);
}

/* Whether FNX or FXX, if given, holds for every field. */
static bool may_set(const struct call *call, struct hash_edit *edit, const struct field_options *options) {
    if (!options->conditions.if_none && !options->conditions.if_some)
        return true;
    struct field field;
    for (size_t i = options->fields.first; i < options->fields.end; i += 2)
        if (hash_edit_find(edit, call->argv[i], &field) != options->conditions.if_some)
            return false;
    return true;
}

static void set_fields(const struct call *call, struct hash_edit *edit, const struct field_options *options) {
    bool is_over = options->deadline_ms <= call->keyspace->now_ms;
    bool keeps_deadline = options->has_lifetime && options->deadline_ms == DEADLINE_NONE;
    if (!is_over && options->deadline_ms != DEADLINE_NONE)
        edit->cause = CAUSE_HSET_AND_EXPIRE;
    struct field field;
    for (size_t i = options->fields.first; i < options->fields.end; i += 2) {
        uint64_t deadline_ms = is_over ? call->keyspace->now_ms : options->deadline_ms;
        if (keeps_deadline && hash_edit_find(edit, call->argv[i], &field))
            deadline_ms = field.deadline_ms;
        hash_edit_put(edit, call->argv[i], call->argv[i + 1], deadline_ms);
    }
    for (size_t i = options->fields.first; is_over && i < options->fields.end; i += 2)
        if (hash_edit_find(edit, call->argv[i], &field))
            hash_edit_set_deadline(edit, call->argv[i], options->deadline_ms);
    hash_edit_end(edit);
}

static void command_hsetex(struct call *call) {
    struct hash_edit edit;
    struct field_options options;
    if (!argument_hsetex_options(call, &options) || !hash_edit_begin(call, CAUSE_HSET, &edit))
        return;
    bool applies = may_set(call, &edit, &options);
    if (applies)
        set_fields(call, &edit, &options);
    reply_integer(call->reply, applies);
}

static void command_hexpire(struct call *call) {
    set_deadlines(call, SECONDS_FROM_NOW);
}

static void command_hpexpire(struct call *call) {
    set_deadlines(call, MILLISECONDS_FROM_NOW);
}

static void command_hexpireat(struct call *call) {
    set_deadlines(call, UNIX_SECONDS);
}

static void command_hpexpireat(struct call *call) {
    set_deadlines(call, UNIX_MILLISECONDS);
}

static void command_httl(struct call *call) {
    report_deadlines(call, SECONDS_FROM_NOW);
}

static void command_hpttl(struct call *call) {
    report_deadlines(call, MILLISECONDS_FROM_NOW);
}

static void command_hexpiretime(struct call *call) {
    report_deadlines(call, UNIX_SECONDS);
}

static void command_hpexpiretime(struct call *call) {
    report_deadlines(call, UNIX_MILLISECONDS);
}

static const struct command commands[] = {
    {"hexpire", command_hexpire, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key seconds [NX|XX|GT|LT] FIELDS count field [field ...]", "Gives fields so many seconds to live."},
    {"hpexpire", command_hpexpire, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key milliseconds [NX|XX|GT|LT] FIELDS count field [field ...]",
     "Gives fields so many milliseconds to live."},
    {"hexpireat", command_hexpireat, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key unix-seconds [NX|XX|GT|LT] FIELDS count field [field ...]",
     "Gives fields a deadline in Unix seconds."},
    {"hpexpireat", command_hpexpireat, -6, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key unix-milliseconds [NX|XX|GT|LT] FIELDS count field [field ...]",
     "Gives fields a deadline in Unix milliseconds."},
    {"httl", command_httl, -5, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Tells how many seconds fields have left."},
    {"hpttl", command_hpttl, -5, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Tells how many milliseconds fields have left."},
    {"hexpiretime", command_hexpiretime, -5, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Tells the deadlines of fields in Unix seconds."},
    {"hpexpiretime", command_hpexpiretime, -5, COMMAND_READONLY | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Tells the deadlines of fields in Unix milliseconds."},
    {"hpersist", command_hpersist, -5, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Takes the deadlines of fields away."},
    {"hgetex", command_hgetex, -5, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|PERSIST] FIELDS count field "
     "[field ...]",
     "Reads fields, and gives them a new deadline or none."},
    {"hgetdel", command_hgetdel, -5, COMMAND_WRITE | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key FIELDS count field [field ...]", "Reads fields for the last time."},
    {"hsetex", command_hsetex, -6, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_HASH, ONE_KEY,
     "key [FNX|FXX] [EX seconds|PX milliseconds|EXAT unix-seconds|PXAT unix-milliseconds|KEEPTTL] FIELDS "
     "count field value [field value ...]",
     "Writes fields together with their deadline, all of them or none."},
};

const struct command_family hash_expiry_commands = COMMAND_FAMILY("hash", commands);
