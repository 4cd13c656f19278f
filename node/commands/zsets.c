/* Commands on the members of a sorted set, one by one. */
#include <math.h>

#include "node/base/score.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/zset_spans.h"

struct add_options {
    bool only_new, only_existing, only_greater, only_less, counts_changes, increments;
    size_t first_pair;
};

enum add_outcome { ADD_NEW, ADD_CHANGED, ADD_SAME, ADD_SKIPPED, ADD_NOT_A_NUMBER };

static bool *option_named(struct add_options *options, struct bytes word) {
    if (bytes_is_word(word, "nx"))
        return &options->only_new;
    if (bytes_is_word(word, "xx"))
        return &options->only_existing;
    if (bytes_is_word(word, "gt"))
        return &options->only_greater;
    if (bytes_is_word(word, "lt"))
        return &options->only_less;
    if (bytes_is_word(word, "ch"))
        return &options->counts_changes;
    return bytes_is_word(word, "incr") ? &options->increments : NULL;
}

static bool read_add_options(struct call *call, struct add_options *options) {
    size_t index = 2;
    for (bool *option; index < call->argc && (option = option_named(options, call->argv[index])); index++)
        *option = true;
    options->first_pair = index;
    size_t rest = call->argc - index;
    if (rest == 0 || rest % 2 != 0)
        reply_syntax_error(call->reply);
    else if (options->only_new && options->only_existing)
        reply_error(call->reply, "ERR XX and NX options at the same time are not compatible");
    else if (options->only_new + options->only_greater + options->only_less > 1)
        reply_error(call->reply, "ERR GT, LT, and/or NX options at the same time are not compatible");
    else if (options->increments && rest > 2)
        reply_error(call->reply, "ERR INCR option supports a single increment-element pair");
    else
        return true;
    return false;
}

/* Checks them all, from the last back, and so is left with the first. */
static bool read_scores(struct call *call, size_t first_pair, double *first_score) {
    size_t index = call->argc;
    do {
        index -= 2;
        if (!score_parse(call->argv[index], first_score)) {
            reply_error(call->reply, "ERR value is not a valid float");
            return false;
        }
    } while (index > first_pair);
    return true;
}

/* Turns the score that was given into the one that the member is to have. */
static enum add_outcome judge(const struct add_options *options, const struct entry *entry,
                              struct bytes member, double *score) {
    double old;
    if (!zset_score(entry, member, &old))
        return options->only_existing ? ADD_SKIPPED : ADD_NEW;
    if (options->only_new)
        return ADD_SKIPPED;
    if (options->increments)
        *score += old;
    if (isnan(*score))
        return ADD_NOT_A_NUMBER;
    if ((options->only_greater && *score <= old) || (options->only_less && *score >= old))
        return ADD_SKIPPED;
    return *score == old ? ADD_SAME : ADD_CHANGED;
}

static void add(struct call *call, struct add_options options) {
    double score;
    struct key key;
    if (!read_add_options(call, &options) || !read_scores(call, options.first_pair, &score) ||
        !argument_key(call, VALUE_ZSET, FIND_WRITE, &key))
        return;
    enum cause cause = options.increments ? CAUSE_ZINCR : CAUSE_ZADD;
    enum add_outcome outcome = ADD_SKIPPED;
    int64_t count = 0;
    for (size_t i = options.first_pair; i < call->argc; i += 2) {
        if (i > options.first_pair)
            score_parse(call->argv[i], &score);
        outcome = judge(&options, key.entry, call->argv[i + 1], &score);
        if (outcome == ADD_NEW || outcome == ADD_CHANGED)
            put_member(call->keyspace, &key, call->argv[i + 1], score, cause_take(&cause));
        count += outcome == ADD_NEW || (outcome == ADD_CHANGED && options.counts_changes);
    }
    if (!options.increments)
        reply_integer(call->reply, count);
    else if (outcome == ADD_NOT_A_NUMBER)
        reply_error(call->reply, "ERR resulting score is not a number (NaN)");
    else if (outcome == ADD_SKIPPED)
        reply_null(call->reply);
    else
        reply_double(call->reply, score);
}

static void command_zadd(struct call *call) {
    add(call, (struct add_options){0});
}

static void command_zincrby(struct call *call) {
    add(call, (struct add_options){.increments = true});
}

static void command_zrem(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_ZSET, FIND_WRITE, &key))
        return;
    enum cause cause = CAUSE_ZREM;
    int64_t removed = 0;
    for (size_t i = 2; i < call->argc; i++) {
        if (zset_score(key.entry, call->argv[i], &(double){0})) {
            remove_member(call->keyspace, &key, call->argv[i], cause_take(&cause));
            removed++;
        }
    }
    keyspace_delete_if_empty(call->keyspace, &key);
    reply_integer(call->reply, removed);
}

static void command_zcard(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_ZSET, FIND_READ, &key))
        reply_integer(call->reply, (int64_t)zset_count(key.entry));
}

static void reply_score_of(struct reply *reply, const struct entry *entry, struct bytes member) {
    double score;
    if (zset_score(entry, member, &score))
        reply_double(reply, score);
    else
        reply_null(reply);
}

static void command_zscore(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_ZSET, FIND_READ, &key))
        reply_score_of(call->reply, key.entry, call->argv[2]);
}

static void command_zmscore(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_ZSET, FIND_READ, &key))
        return;
    reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_score_of(call->reply, key.entry, call->argv[i]);
}

static bool read_withscore(struct call *call, bool *with_score) {
    *with_score = call->argc == 4;
    if (call->argc > 4)
        reply_arity_error(call->reply, call->command);
    else if (*with_score && !bytes_is_word(call->argv[3], "withscore"))
        reply_syntax_error(call->reply);
    else
        return true;
    return false;
}

static void find_rank(struct call *call, bool is_descending) {
    bool with_score;
    struct key key;
    if (!read_withscore(call, &with_score) || !argument_key(call, VALUE_ZSET, FIND_READ, &key))
        return;
    size_t rank;
    double score;
    if (!zset_rank(key.entry, call->argv[2], &rank, &score)) {
        (with_score ? reply_null_array : reply_null)(call->reply);
        return;
    }
    if (with_score)
        reply_array(call->reply, 2);
    reply_integer(call->reply, (int64_t)(is_descending ? zset_count(key.entry) - 1 - rank : rank));
    if (with_score)
        reply_double(call->reply, score);
}

static void command_zrank(struct call *call) {
    find_rank(call, false);
}

static void command_zrevrank(struct call *call) {
    find_rank(call, true);
}

static const struct command commands[] = {
    {"zadd", command_zadd, -4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
     "Gives members their scores, adding those that are new."},
    {"zincrby", command_zincrby, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key increment member", "Adds to a member's score, which starts at zero."},
    {"zrem", command_zrem, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key member [member ...]", "Takes members out of a sorted set."},
    {"zcard", command_zcard, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY, "key",
     "Counts the members of a sorted set."},
    {"zscore", command_zscore, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY, "key member",
     "Reads a member's score."},
    {"zmscore", command_zmscore, -3, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key member [member ...]", "Reads the scores of several members."},
    {"zrank", command_zrank, -3, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key member [WITHSCORE]", "Counts the members that come before one."},
    {"zrevrank", command_zrevrank, -3, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key member [WITHSCORE]", "Counts the members that come after one."},
};

const struct command_family zset_commands = COMMAND_FAMILY("sorted-set", commands);
