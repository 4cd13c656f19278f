/* Pushes, pops and moves at the ends of lists, and their forms that wait. */
#include "node/commands/arguments.h"
#include "node/commands/blocking.h"
#include "node/commands/families.h"
#include "node/commands/lists.h"
#include "node/commands/pops.h"
#include "node/store/values/list.h"

/* Returns the new length. */
static size_t push_elements(struct keyspace *keyspace, struct key *key, enum list_end end,
                            const struct bytes *elements, size_t count) {
    enum cause cause = end == AT_HEAD ? CAUSE_LPUSH : CAUSE_RPUSH;
    size_t length = key->entry != NULL ? list_length(key->entry) : 0;
    for (size_t i = 0; i < count; i++, length++)
        keyspace_change(keyspace, key,
                        &(struct change){.kind = CHANGE_LIST_INSERT,
                                         .cause = cause_take(&cause),
                                         .value = elements[i],
                                         .number = end == AT_HEAD ? 0 : length});
    return length;
}

static void push(struct call *call, enum list_end end, bool creates) {
    struct key key;
    size_t count = call->argc - 2;
    if (!argument_key(call, VALUE_LIST, FIND_WRITE, &key) || !check_list_room(call, key.entry, count))
        return;
    size_t length =
        creates || key.entry != NULL ? push_elements(call->keyspace, &key, end, call->argv + 2, count) : 0;
    reply_integer(call->reply, (int64_t)length);
}

static void command_lpush(struct call *call) {
    push(call, AT_HEAD, true);
}

static void command_rpush(struct call *call) {
    push(call, AT_TAIL, true);
}

static void command_lpushx(struct call *call) {
    push(call, AT_HEAD, false);
}

static void command_rpushx(struct call *call) {
    push(call, AT_TAIL, false);
}

/* Replies with the elements: as an array if there is a count, and otherwise with just one. */
static void pop_elements(struct call *call, struct key *key, enum list_end end, int64_t wanted) {
    size_t length = list_length(key->entry), count = 1;
    if (wanted != NO_COUNT) {
        count = (uint64_t)wanted < length ? (size_t)wanted : length;
        reply_array(call->reply, count);
    }
    if (count == 0)
        return;
    if (end == AT_HEAD) {
        reply_list_elements(call->reply, key->entry, 0, count, AT_TAIL);
        keyspace_remove_elements(call->keyspace, key, 0, count, CAUSE_LPOP);
    } else {
        reply_list_elements(call->reply, key->entry, length - 1, count, AT_HEAD);
        keyspace_remove_elements(call->keyspace, key, length - count, count, CAUSE_RPOP);
    }
    if (count == length)
        keyspace_delete(call->keyspace, key);
}

static void pop(struct call *call, enum list_end end) {
    if (call->argc > 3) {
        reply_arity_error(call->reply, call->command);
        return;
    }
    int64_t count = NO_COUNT;
    struct key key;
    if ((call->argc == 3 && !argument_count(call, 2, &count)) ||
        !argument_key(call, VALUE_LIST, FIND_WRITE, &key))
        return;
    if (key.entry != NULL)
        pop_elements(call, &key, end, count);
    else if (count == NO_COUNT)
        reply_null(call->reply);
    else
        reply_null_array(call->reply);
}

static void command_lpop(struct call *call) {
    pop(call, AT_HEAD);
}

static void command_rpop(struct call *call) {
    pop(call, AT_TAIL);
}

static void pop_with_name(struct call *call, struct key *key, unsigned end, int64_t count) {
    reply_array(call->reply, 2);
    reply_bulk(call->reply, key->name);
    pop_elements(call, key, end, count);
}

static const struct pop_kind list_pops = {
    VALUE_LIST, {[AT_HEAD] = "left", [AT_TAIL] = "right"}, pop_with_name};

static void command_blpop(struct call *call) {
    run_blocking_pop(call, &list_pops, AT_HEAD);
}

static void command_brpop(struct call *call) {
    run_blocking_pop(call, &list_pops, AT_TAIL);
}

static void command_lmpop(struct call *call) {
    run_multiple_pop(call, &list_pops);
}

static void command_blmpop(struct call *call) {
    run_blocking_multiple_pop(call, &list_pops);
}

/* The push comes first, so a list that is moved onto itself is never empty. */
static void move_element(struct call *call, struct key *source, enum list_end from, struct key *target,
                         enum list_end to) {
    struct list_iterator iterator =
        list_iterate(source->entry, from == AT_HEAD ? 0 : list_length(source->entry) - 1);
    struct element element;
    list_next(&iterator, &element);
    reply_bulk(call->reply, element.text);

    struct buffer apart = {0};
    if (target == source) {
        buffer_append(&apart, element.text);
        element.text = buffer_bytes(&apart);
    }
    push_elements(call->keyspace, target, to, &element.text, 1);
    buffer_release(&apart);

    /* If it was pushed onto this very end, it is the copy that goes, which comes to the same. */
    size_t index = from == AT_HEAD ? 0 : list_length(source->entry) - 1;
    keyspace_remove_elements(call->keyspace, source, index, 1, from == AT_HEAD ? CAUSE_LPOP : CAUSE_RPOP);
    keyspace_delete_if_empty(call->keyspace, source);
}

/* Returns false, without a reply, if the source does not exist. */
static bool move(struct call *call, enum list_end from, enum list_end to) {
    struct key source;
    if (!argument_key(call, VALUE_LIST, FIND_WRITE, &source))
        return true;
    if (source.entry == NULL)
        return false;
    struct key target = keyspace_find(call->keyspace, call->argv[2], FIND_WRITE);
    if (check_type(call, target.entry, VALUE_LIST) && check_list_room(call, target.entry, 1))
        move_element(call, &source, from, target.entry == source.entry ? &source : &target, to);
    return true;
}

static void move_or_wait(struct call *call, enum list_end from, enum list_end to) {
    uint64_t timeout_ms;
    if (argument_timeout(call, call->argc - 1, &timeout_ms) && !move(call, from, to) &&
        !call_block(call, 1, 1, VALUE_LIST, timeout_ms))
        reply_null(call->reply);
}

static void command_lmove(struct call *call) {
    unsigned from, to;
    if (argument_pop_end(call, 3, &list_pops, &from) && argument_pop_end(call, 4, &list_pops, &to) &&
        !move(call, from, to))
        reply_null(call->reply);
}

static void command_rpoplpush(struct call *call) {
    if (!move(call, AT_TAIL, AT_HEAD))
        reply_null(call->reply);
}

static void command_blmove(struct call *call) {
    unsigned from, to;
    if (argument_pop_end(call, 3, &list_pops, &from) && argument_pop_end(call, 4, &list_pops, &to))
        move_or_wait(call, from, to);
}

static void command_brpoplpush(struct call *call) {
    move_or_wait(call, AT_TAIL, AT_HEAD);
}

#define PUSHING (COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST)
#define MOVING (COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF)
#define BLOCKING_POP (COMMAND_WRITE | COMMAND_BLOCKING | COMMAND_BRIEF)

static const struct command commands[] = {
    {"lpush", command_lpush, -3, PUSHING, CLASS_LIST, ONE_KEY, "key element [element ...]",
     "Adds elements, one after another, at the head of a list."},
    {"rpush", command_rpush, -3, PUSHING, CLASS_LIST, ONE_KEY, "key element [element ...]",
     "Adds elements at the tail of a list."},
    {"lpushx", command_lpushx, -3, PUSHING, CLASS_LIST, ONE_KEY, "key element [element ...]",
     "LPUSH, but only to a list that exists."},
    {"rpushx", command_rpushx, -3, PUSHING, CLASS_LIST, ONE_KEY, "key element [element ...]",
     "RPUSH, but only to a list that exists."},
    {"lpop", command_lpop, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_LIST, ONE_KEY, "key [count]",
     "Takes elements from the head of a list."},
    {"rpop", command_rpop, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_LIST, ONE_KEY, "key [count]",
     "Takes elements from the tail of a list."},
    {"lmpop", command_lmpop, -4, COMMAND_WRITE, CLASS_LIST, COUNTED_KEYS(1),
     "numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     "Takes elements from the first of these lists that exists."},
    {"lmove", command_lmove, 5, MOVING, CLASS_LIST, TWO_KEYS, "source target LEFT|RIGHT LEFT|RIGHT",
     "Moves an element from an end of one list to an end of another."},
    {"rpoplpush", command_rpoplpush, 3, MOVING, CLASS_LIST, TWO_KEYS, "source target",
     "Moves the tail of one list to the head of another."},
    {"blpop", command_blpop, -3, BLOCKING_POP, CLASS_LIST, KEYS_THEN_TIMEOUT, "key [key ...] seconds",
     "Waits until one of these lists exists, and takes its head."},
    {"brpop", command_brpop, -3, BLOCKING_POP, CLASS_LIST, KEYS_THEN_TIMEOUT, "key [key ...] seconds",
     "Waits until one of these lists exists, and takes its tail."},
    {"blmpop", command_blmpop, -5, COMMAND_WRITE | COMMAND_BLOCKING, CLASS_LIST, COUNTED_KEYS(2),
     "seconds numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     "LMPOP, but waits until one of the lists exists."},
    {"blmove", command_blmove, 6, MOVING | COMMAND_BLOCKING, CLASS_LIST, TWO_KEYS,
     "source target LEFT|RIGHT LEFT|RIGHT seconds", "LMOVE, but waits until the source exists."},
    {"brpoplpush", command_brpoplpush, 4, MOVING | COMMAND_BLOCKING, CLASS_LIST, TWO_KEYS,
     "source target seconds", "RPOPLPUSH, but waits until the source exists."},
};

const struct command_family list_end_commands = COMMAND_FAMILY("list", commands);
