/* Commands that combine several sorted sets. */
#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/base/score.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/zset_algebra.h"

struct combination {
    struct zset_draft (*compute)(struct zset_operands *operands); /* NULL to count an intersection. */
    bool is_weighted;                                             /* It takes WEIGHTS and AGGREGATE. */
    enum cause cause;                                             /* CAUSE_NONE unless it stores. */

    struct zset_operands operands;
    bool with_scores;
    int64_t limit;
};

static bool read_key_count(struct call *call, size_t index, size_t *count) {
    int64_t number;
    if (!argument_integer(call, index, &number))
        return false;
    *count = (size_t)number;
    if (number < 1)
        reply_error(call->reply, "ERR at least 1 input key is needed for '%s' command", call->command->name);
    else if (*count >= call->argc - index)
        reply_syntax_error(call->reply);
    else
        return true;
    return false;
}

static bool find_operands(struct call *call, size_t first, struct zset_operands *operands) {
    for (size_t i = 0; i < operands->count; i++) {
        const struct entry *entry = keyspace_find(call->keyspace, call->argv[first + i], FIND_READ).entry;
        if (entry != NULL && entry->type != VALUE_SET && !check_type(call, entry, VALUE_ZSET))
            return false;
        operands->items[i] = zset_operand_of(entry, i);
    }
    return true;
}

/* These two return how many arguments they took, or 0 after replying with an error. */

static size_t read_weights(struct call *call, size_t first, struct zset_operands *operands) {
    for (size_t i = 0; i < operands->count; i++) {
        if (!score_parse(call->argv[first + i], &operands->items[i].weight)) {
            reply_error(call->reply, "ERR weight value is not a float");
            return 0;
        }
    }
    return operands->count;
}

static size_t read_aggregate(struct call *call, size_t index, enum aggregate *aggregate) {
    static const char *const names[] = {
        [AGGREGATE_SUM] = "sum", [AGGREGATE_MIN] = "min", [AGGREGATE_MAX] = "max"};
    for (*aggregate = 0; *aggregate < COUNT_OF(names); ++*aggregate)
        if (bytes_is_word(call->argv[index], names[*aggregate]))
            return 1;
    reply_syntax_error(call->reply);
    return 0;
}

static bool read_options(struct call *call, size_t index, struct combination *combination) {
    bool counts = combination->compute == NULL;
    while (index < call->argc) {
        struct bytes word = call->argv[index++];
        size_t rest = call->argc - index;
        size_t taken = 0;
        if (!counts && combination->cause == CAUSE_NONE && bytes_is_word(word, "withscores")) {
            combination->with_scores = true;
            continue;
        }
        if (combination->is_weighted && rest >= combination->operands.count && bytes_is_word(word, "weights"))
            taken = read_weights(call, index, &combination->operands);
        else if (combination->is_weighted && rest > 0 && bytes_is_word(word, "aggregate"))
            taken = read_aggregate(call, index, &combination->operands.aggregate);
        else if (counts && rest > 0 && bytes_is_word(word, "limit"))
            taken = argument_at_least(call, index, 0, "LIMIT can't be negative", &combination->limit) ? 1 : 0;
        else
            reply_syntax_error(call->reply);
        if (taken == 0)
            return false;
        index += taken;
    }
    return true;
}

static void answer(struct call *call, struct combination *combination) {
    if (combination->compute == NULL) {
        size_t limit = combination->limit > 0 ? (size_t)combination->limit : SIZE_MAX;
        reply_integer(call->reply, (int64_t)zset_intersection_count(&combination->operands, limit));
        return;
    }
    struct zset_draft result = combination->compute(&combination->operands);
    if (combination->cause != CAUSE_NONE)
        zset_draft_store(&result, call, combination->cause);
    else
        zset_draft_write(&result, member_writer_for(call->reply, combination->with_scores));
}

static void combine(struct call *call, struct combination combination) {
    struct zset_operands *operands = &combination.operands;
    size_t first_key = (size_t)call->command->keys.counted_at + 1;
    if (!read_key_count(call, first_key - 1, &operands->count))
        return;
    operands->items = memory_allocate(operands->count * sizeof *operands->items);
    operands->hasher = store_hasher(call->keyspace->store);
    if (find_operands(call, first_key, operands) &&
        read_options(call, first_key + operands->count, &combination))
        answer(call, &combination);
    free(operands->items);
}

static void command_zunion(struct call *call) {
    combine(call, (struct combination){zset_union, .is_weighted = true});
}

static void command_zunionstore(struct call *call) {
    combine(call, (struct combination){zset_union, .is_weighted = true, .cause = CAUSE_ZUNIONSTORE});
}

static void command_zinter(struct call *call) {
    combine(call, (struct combination){zset_intersection, .is_weighted = true});
}

static void command_zinterstore(struct call *call) {
    combine(call, (struct combination){zset_intersection, .is_weighted = true, .cause = CAUSE_ZINTERSTORE});
}

static void command_zintercard(struct call *call) {
    combine(call, (struct combination){.compute = NULL});
}

static void command_zdiff(struct call *call) {
    combine(call, (struct combination){.compute = zset_difference});
}

static void command_zdiffstore(struct call *call) {
    combine(call, (struct combination){zset_difference, .cause = CAUSE_ZDIFFSTORE});
}

#define KEYS "numkeys key [key ...]"
#define WEIGHTED_KEYS KEYS " [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX]"

static const struct command commands[] = {
    {"zunion", command_zunion, -3, COMMAND_READONLY, CLASS_SORTEDSET, COUNTED_KEYS(1),
     WEIGHTED_KEYS " [WITHSCORES]", "Lists the members that any of the sets has."},
    {"zunionstore", command_zunionstore, -4, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SORTEDSET,
     TARGET_AND_COUNTED_KEYS, "destination " WEIGHTED_KEYS, "Makes a sorted set of what ZUNION would list."},
    {"zinter", command_zinter, -3, COMMAND_READONLY, CLASS_SORTEDSET, COUNTED_KEYS(1),
     WEIGHTED_KEYS " [WITHSCORES]", "Lists the members that all of the sets have."},
    {"zinterstore", command_zinterstore, -4, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SORTEDSET,
     TARGET_AND_COUNTED_KEYS, "destination " WEIGHTED_KEYS, "Makes a sorted set of what ZINTER would list."},
    {"zintercard", command_zintercard, -3, COMMAND_READONLY, CLASS_SORTEDSET, COUNTED_KEYS(1),
     KEYS " [LIMIT limit]", "Counts the members that all of the sets have."},
    {"zdiff", command_zdiff, -3, COMMAND_READONLY, CLASS_SORTEDSET, COUNTED_KEYS(1), KEYS " [WITHSCORES]",
     "Lists the members that only the first set has."},
    {"zdiffstore", command_zdiffstore, -4, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SORTEDSET,
     TARGET_AND_COUNTED_KEYS, "destination " KEYS, "Makes a sorted set of what ZDIFF would list."},
};

const struct command_family zset_combination_commands = COMMAND_FAMILY("sorted-set", commands);
