/* Commands on the members of a set. An absent key reads as an empty one. */
#include "node/commands/sets.h"
#include "node/base/glob.h"

#include "node/commands/arguments.h"
#include "node/commands/draws.h"
#include "node/commands/families.h"
#include "node/commands/scan.h"
#include "node/store/values/set.h"

static void remove_member(struct call *call, struct key *key, struct bytes member, enum cause cause) {
    keyspace_change(call->keyspace, key,
                    &(struct change){.kind = CHANGE_SET_REMOVE, .cause = cause, .field = member});
}

static void command_sadd(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_SET, FIND_WRITE, &key))
        return;
    int64_t added = 0;
    for (size_t i = 2; i < call->argc; i++)
        if (!set_contains(key.entry, call->argv[i]))
            set_add_member(call, &key, call->argv[i], added++ == 0 ? CAUSE_SADD : CAUSE_NONE);
    reply_integer(call->reply, added);
}

static void command_srem(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_SET, FIND_WRITE, &key))
        return;
    int64_t removed = 0;
    for (size_t i = 2; i < call->argc; i++)
        if (set_contains(key.entry, call->argv[i]))
            remove_member(call, &key, call->argv[i], removed++ == 0 ? CAUSE_SREM : CAUSE_NONE);
    keyspace_delete_if_empty(call->keyspace, &key);
    reply_integer(call->reply, removed);
}

static void command_smove(struct call *call) {
    struct key source = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    struct key target = keyspace_find(call->keyspace, call->argv[2], FIND_WRITE);
    if (source.entry != NULL &&
        !(check_type(call, source.entry, VALUE_SET) && check_type(call, target.entry, VALUE_SET)))
        return;
    struct bytes member = call->argv[3];
    bool is_member = set_contains(source.entry, member);
    if (is_member && source.entry != target.entry) {
        remove_member(call, &source, member, CAUSE_SREM);
        keyspace_delete_if_empty(call->keyspace, &source);
        if (!set_contains(target.entry, member))
            set_add_member(call, &target, member, CAUSE_SADD);
    }
    reply_integer(call->reply, is_member);
}

static void command_scard(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_SET, FIND_READ, &key))
        reply_integer(call->reply, (int64_t)set_count(key.entry));
}

static void command_sismember(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_SET, FIND_READ, &key))
        reply_integer(call->reply, set_contains(key.entry, call->argv[2]));
}

static void command_smismember(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_SET, FIND_READ, &key))
        return;
    reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_integer(call->reply, set_contains(key.entry, call->argv[i]));
}

static bool write_member(void *context, const struct field *field) {
    struct reply *reply = context;
    reply_bulk(reply, field->name.text);
    return !reply->overflowed;
}

static void reply_members(struct reply *reply, const struct entry *entry) {
    reply_set(reply, set_count(entry));
    map_each(entry, NOTHING_DUE_MS, write_member, reply);
}

static void command_smembers(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_SET, FIND_READ, &key))
        reply_members(call->reply, key.entry);
}

static void draw(struct call *call, const struct entry *entry, size_t count, bool is_distinct,
                 field_visitor *visit, void *context) {
    map_draw(entry, NOTHING_DUE_MS, (struct map_draw){&call->keyspace->random, count, is_distinct}, visit,
             context);
}

static bool copy_member(void *members, const struct field *field) {
    buffer_append_sized(members, field->name.text);
    return true;
}

/* Removes random members, and writes each to the reply if it is given one. */
static void pop_members(struct call *call, struct key *key, size_t count, struct reply *reply) {
    struct buffer members = {0};
    enum cause cause = CAUSE_SPOP;
    draw(call, key->entry, count, true, copy_member, &members);
    for (size_t at = 0; at < members.size;) {
        struct bytes member = buffer_next_sized(&members, &at);
        if (reply != NULL)
            reply_bulk(reply, member);
        remove_member(call, key, member, cause_take(&cause));
    }
    buffer_release(&members);
}

/* One removal makes the event, and the rest goes with the key. */
static void pop_all(struct call *call, struct key *key) {
    call->keyspace->hits++; /* Redis counts this as a read too. */
    reply_members(call->reply, key->entry);
    pop_members(call, key, 1, NULL);
    keyspace_delete(call->keyspace, key);
}

static void command_spop(struct call *call) {
    if (call->argc > 3) {
        reply_syntax_error(call->reply);
        return;
    }
    bool has_count = call->argc == 3;
    int64_t count = 1;
    struct key key;
    if ((has_count && !argument_count(call, 2, &count)) || !argument_key(call, VALUE_SET, FIND_WRITE, &key))
        return;
    if (key.entry == NULL) {
        if (has_count)
            reply_set(call->reply, 0);
        else
            reply_null(call->reply);
    } else if (has_count && (size_t)count >= set_count(key.entry)) {
        pop_all(call, &key);
    } else {
        if (has_count)
            reply_set(call->reply, (size_t)count);
        pop_members(call, &key, (size_t)count, call->reply);
        keyspace_delete_if_empty(call->keyspace, &key);
    }
}

static void command_srandmember(struct call *call) {
    bool has_count = call->argc > 2;
    struct draw_request request = {.count = 1};
    struct key key;
    if (call->argc > 3) {
        reply_syntax_error(call->reply);
        return;
    }
    if ((has_count && !argument_draw(call, NULL, &request)) ||
        !argument_key(call, VALUE_SET, FIND_READ, &key) ||
        (has_count && !draw_begin_reply(call, &request, set_count(key.entry))))
        return;
    if (has_count || key.entry != NULL)
        draw(call, key.entry, request.count, request.is_distinct, write_member, call->reply);
    else
        reply_null(call->reply);
}

static bool scan_member(void *context, const struct field *field) {
    struct scan *scan = context;
    if (glob_selects(scan->pattern, field->name.text))
        scan_add(scan, field->name.text);
    return true;
}

static void command_sscan(struct call *call) {
    struct scan scan;
    const struct entry *entry;
    if (!scan_begin_in(call, VALUE_SET, &scan, &entry))
        return;
    uint32_t next =
        scan.is_past_end ? 0 : map_scan(entry, NOTHING_DUE_MS, scan.cursor, scan.count, scan_member, &scan);
    scan_finish(&scan, next, call->reply);
}

static const struct command commands[] = {
    {"sadd", command_sadd, -3, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_SET, ONE_KEY,
     "key member [member ...]", "Puts members in a set, and counts those that are new."},
    {"srem", command_srem, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_SET, ONE_KEY, "key member [member ...]",
     "Takes members out of a set, and counts those that were there."},
    {"smove", command_smove, 4, COMMAND_WRITE | COMMAND_FAST, CLASS_SET, TWO_KEYS, "source target member",
     "Takes a member out of one set and puts it in another."},
    {"spop", command_spop, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_SET, ONE_KEY, "key [count]",
     "Takes random members out of a set."},
    {"scard", command_scard, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_SET, ONE_KEY, "key",
     "Counts the members of a set."},
    {"sismember", command_sismember, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_SET, ONE_KEY, "key member",
     "Tells whether a set has a member."},
    {"smismember", command_smismember, -3, COMMAND_READONLY | COMMAND_FAST, CLASS_SET, ONE_KEY,
     "key member [member ...]", "Tells for each member whether a set has it."},
    {"smembers", command_smembers, 2, COMMAND_READONLY, CLASS_SET, ONE_KEY, "key", "Reads a whole set."},
    {"srandmember", command_srandmember, -2, COMMAND_READONLY, CLASS_SET, ONE_KEY, "key [count]",
     "Reads random members of a set; with a negative count, they may repeat."},
    {"sscan", command_sscan, -3, COMMAND_READONLY, CLASS_SET, ONE_KEY,
     "key cursor [MATCH pattern] [COUNT count]", "Takes one step of a walk through a set."},
};

const struct command_family set_commands = COMMAND_FAMILY("set", commands);
