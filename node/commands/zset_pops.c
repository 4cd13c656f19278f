/* Pops at the ends of sorted sets, and their forms that wait. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/pops.h"
#include "node/commands/zset_spans.h"

enum { LOWEST, HIGHEST };

static struct zset_span span_at_end(const struct entry *entry, unsigned end, int64_t wanted) {
    size_t all = zset_count(entry);
    size_t most = wanted == NO_COUNT ? 1 : (size_t)wanted;
    size_t count = most < all ? most : all;
    return (struct zset_span){end == HIGHEST ? all - count : 0, count, end == HIGHEST};
}

static void remove_popped(struct call *call, struct key *key, struct zset_span span) {
    remove_span(call->keyspace, key, span, span.is_descending ? CAUSE_ZPOPMAX : CAUSE_ZPOPMIN);
}

static void pop(struct call *call, unsigned end) {
    if (call->argc > 3) {
        reply_syntax_error(call->reply);
        return;
    }
    int64_t count = NO_COUNT;
    struct key key;
    if ((call->argc == 3 && !argument_count(call, 2, &count)) ||
        !argument_key(call, VALUE_ZSET, FIND_WRITE, &key))
        return;
    struct zset_span span = span_at_end(key.entry, end, count);
    struct member_writer flat = {call->reply, SCORES_FLAT};
    write_span(count == NO_COUNT ? flat : member_writer_for(call->reply, true), key.entry, span);
    remove_popped(call, &key, span);
}

static void command_zpopmin(struct call *call) {
    pop(call, LOWEST);
}

static void command_zpopmax(struct call *call) {
    pop(call, HIGHEST);
}

static void pop_with_name(struct call *call, struct key *key, unsigned end, int64_t count) {
    struct zset_span span = span_at_end(key->entry, end, count);
    reply_array(call->reply, count == NO_COUNT ? 3 : 2);
    reply_bulk(call->reply, key->name);
    if (count == NO_COUNT)
        zset_visit(key->entry, span, write_member, &(struct member_writer){call->reply, SCORES_FLAT});
    else
        write_span((struct member_writer){call->reply, SCORES_PAIRED}, key->entry, span);
    remove_popped(call, key, span);
}

static const struct pop_kind zset_pops = {VALUE_ZSET, {[LOWEST] = "min", [HIGHEST] = "max"}, pop_with_name};

static void command_bzpopmin(struct call *call) {
    run_blocking_pop(call, &zset_pops, LOWEST);
}

static void command_bzpopmax(struct call *call) {
    run_blocking_pop(call, &zset_pops, HIGHEST);
}

static void command_zmpop(struct call *call) {
    run_multiple_pop(call, &zset_pops);
}

static void command_bzmpop(struct call *call) {
    run_blocking_multiple_pop(call, &zset_pops);
}

static const struct command commands[] = {
    {"zpopmin", command_zpopmin, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY, "key [count]",
     "Takes the members with the lowest scores."},
    {"zpopmax", command_zpopmax, -2, COMMAND_WRITE | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY, "key [count]",
     "Takes the members with the highest scores."},
    {"zmpop", command_zmpop, -4, COMMAND_WRITE, CLASS_SORTEDSET, COUNTED_KEYS(1),
     "numkeys key [key ...] MIN|MAX [COUNT count]",
     "Takes members from one end of the first of these sorted sets that exists."},
    {"bzpopmin", command_bzpopmin, -3, COMMAND_WRITE | COMMAND_FAST | COMMAND_BLOCKING, CLASS_SORTEDSET,
     KEYS_THEN_TIMEOUT, "key [key ...] seconds",
     "Waits until one of these sorted sets exists, and takes its lowest member."},
    {"bzpopmax", command_bzpopmax, -3, COMMAND_WRITE | COMMAND_FAST | COMMAND_BLOCKING, CLASS_SORTEDSET,
     KEYS_THEN_TIMEOUT, "key [key ...] seconds",
     "Waits until one of these sorted sets exists, and takes its highest member."},
    {"bzmpop", command_bzmpop, -5, COMMAND_WRITE | COMMAND_BLOCKING, CLASS_SORTEDSET, COUNTED_KEYS(2),
     "seconds numkeys key [key ...] MIN|MAX [COUNT count]",
     "ZMPOP, but waits until one of the sorted sets exists."},
};

const struct command_family zset_pop_commands = COMMAND_FAMILY("sorted-set", commands);
