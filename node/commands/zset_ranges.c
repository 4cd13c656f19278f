/* Commands on a range of a sorted set. A range of any kind is first turned into a span of ranks. */
#include "node/base/score.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/zset_draft.h"

enum range_kind { BY_RANK, BY_SCORE, BY_MEMBER };

struct range {
    enum range_kind kind;
    bool is_descending;
    int64_t start, stop;         /* By rank. */
    struct zset_place low, high; /* Otherwise. */
};

static bool starts_with(struct bytes text, char mark) {
    return text.size > 0 && text.data[0] == mark;
}

static bool parse_score_end(struct bytes text, bool is_high, struct zset_place *place) {
    bool excludes = starts_with(text, '(');
    *place = (struct zset_place){.compares_score = true, .is_after = is_high != excludes};
    return score_parse_loosely((struct bytes){text.data + excludes, text.size - excludes}, &place->score);
}

static bool parse_member_end(struct bytes text, bool is_high, struct zset_place *place) {
    bool excludes = starts_with(text, '(');
    if (excludes || starts_with(text, '[')) {
        *place = (struct zset_place){.compares_member = true,
                                     .is_after = is_high != excludes,
                                     .member = {text.data + 1, text.size - 1}};
        return true;
    }
    *place = (struct zset_place){.is_after = starts_with(text, '+')};
    return bytes_equal(text, BYTES("+")) || bytes_equal(text, BYTES("-"));
}

/* Reads the two ends, from argv[index] on. The range has its kind and direction already. */
static bool read_ends(struct call *call, size_t index, struct range *range) {
    if (range->kind == BY_RANK)
        return argument_integer(call, index, &range->start) &&
               argument_integer(call, index + 1, &range->stop);
    bool (*parse)(struct bytes, bool, struct zset_place *) =
        range->kind == BY_SCORE ? parse_score_end : parse_member_end;
    if (parse(call->argv[index + range->is_descending], false, &range->low) &&
        parse(call->argv[index + !range->is_descending], true, &range->high))
        return true;
    reply_error(call->reply, "ERR min or max %s",
                range->kind == BY_SCORE ? "is not a float" : "not valid string range item");
    return false;
}

/* Skips some of a span, in its direction, and keeps at most so many of the rest. */
static struct zset_span narrow(struct zset_span span, size_t skipped, size_t most) {
    if (skipped >= span.count)
        return (struct zset_span){0};
    size_t rest = span.count - skipped;
    span.count = rest < most ? rest : most;
    span.first += span.is_descending ? rest - span.count : skipped;
    return span;
}

static struct zset_span span_of(const struct entry *entry, const struct range *range) {
    if (range->kind != BY_RANK) {
        size_t first = zset_count_before(entry, &range->low);
        size_t end = zset_count_before(entry, &range->high);
        return (struct zset_span){first, end > first ? end - first : 0, range->is_descending};
    }
    struct zset_span all = {0, zset_count(entry), range->is_descending};
    int64_t start = range->start < 0 ? range->start + (int64_t)all.count : range->start;
    int64_t stop = range->stop < 0 ? range->stop + (int64_t)all.count : range->stop;
    if (start < 0)
        start = 0;
    return narrow(all, (size_t)start, stop >= start ? (size_t)(stop - start) + 1 : 0);
}

struct query {
    struct range range;
    bool may_choose; /* Whether options give the range's kind and direction, and not the command's name. */
    bool stores, with_scores;
    int64_t offset, limit;
};

static bool read_choice(struct bytes word, struct range *range) {
    if (!range->is_descending && bytes_is_word(word, "rev"))
        range->is_descending = true;
    else if (range->kind == BY_RANK && bytes_is_word(word, "byscore"))
        range->kind = BY_SCORE;
    else if (range->kind == BY_RANK && bytes_is_word(word, "bylex"))
        range->kind = BY_MEMBER;
    else
        return false;
    return true;
}

static bool read_options(struct call *call, size_t first, struct query *query) {
    query->limit = -1;
    for (size_t i = first; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        if (!query->stores && bytes_is_word(word, "withscores")) {
            query->with_scores = true;
        } else if (i + 2 < call->argc && bytes_is_word(word, "limit")) {
            if (!argument_integer(call, i + 1, &query->offset) ||
                !argument_integer(call, i + 2, &query->limit))
                return false;
            i += 2;
        } else if (!query->may_choose || !read_choice(word, &query->range)) {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    if (query->limit != -1 && query->range.kind == BY_RANK)
        reply_error(call->reply,
                    "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
    else if (query->with_scores && query->range.kind == BY_MEMBER)
        reply_error(call->reply, "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    else
        return true;
    return false;
}

static void run_query(struct call *call, struct query query) {
    size_t source_index = query.stores ? 2 : 1;
    if (!read_options(call, source_index + 3, &query) || !read_ends(call, source_index + 1, &query.range))
        return;
    const struct entry *source = keyspace_find(call->keyspace, call->argv[source_index], FIND_READ).entry;
    if (!check_type(call, source, VALUE_ZSET))
        return;
    struct zset_span span = span_of(source, &query.range);
    /* A negative offset skips everything, and a negative limit is none. */
    if (query.range.kind != BY_RANK)
        span = narrow(span, (size_t)query.offset, (size_t)query.limit);
    if (query.stores) {
        struct zset_draft draft = zset_draft_of_span(source, span);
        zset_draft_store(&draft, call, CAUSE_ZRANGESTORE);
    } else {
        write_span(member_writer_for(call->reply, query.with_scores), source, span);
    }
}

static void command_zrange(struct call *call) {
    run_query(call, (struct query){.may_choose = true});
}

static void command_zrangestore(struct call *call) {
    run_query(call, (struct query){.may_choose = true, .stores = true});
}

static void command_zrevrange(struct call *call) {
    run_query(call, (struct query){.range = {BY_RANK, .is_descending = true}});
}

static void command_zrangebyscore(struct call *call) {
    run_query(call, (struct query){.range.kind = BY_SCORE});
}

static void command_zrevrangebyscore(struct call *call) {
    run_query(call, (struct query){.range = {BY_SCORE, .is_descending = true}});
}

static void command_zrangebylex(struct call *call) {
    run_query(call, (struct query){.range.kind = BY_MEMBER});
}

static void command_zrevrangebylex(struct call *call) {
    run_query(call, (struct query){.range = {BY_MEMBER, .is_descending = true}});
}

static void count_range(struct call *call, enum range_kind kind) {
    struct range range = {.kind = kind};
    struct key key;
    if (read_ends(call, 2, &range) && argument_key(call, VALUE_ZSET, FIND_READ, &key))
        reply_integer(call->reply, (int64_t)span_of(key.entry, &range).count);
}

static void command_zcount(struct call *call) {
    count_range(call, BY_SCORE);
}

static void command_zlexcount(struct call *call) {
    count_range(call, BY_MEMBER);
}

static void remove_range(struct call *call, enum range_kind kind, enum cause cause) {
    struct range range = {.kind = kind};
    struct key key;
    if (!read_ends(call, 2, &range) || !argument_key(call, VALUE_ZSET, FIND_WRITE, &key))
        return;
    struct zset_span span = span_of(key.entry, &range);
    remove_span(call->keyspace, &key, span, cause);
    reply_integer(call->reply, (int64_t)span.count);
}

static void command_zremrangebyrank(struct call *call) {
    remove_range(call, BY_RANK, CAUSE_ZREMRANGEBYRANK);
}

static void command_zremrangebyscore(struct call *call) {
    remove_range(call, BY_SCORE, CAUSE_ZREMRANGEBYSCORE);
}

static void command_zremrangebylex(struct call *call) {
    remove_range(call, BY_MEMBER, CAUSE_ZREMRANGEBYLEX);
}

static const struct command commands[] = {
    {"zrange", command_zrange, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
     "Lists the members between two ranks, scores or names."},
    {"zrangestore", command_zrangestore, -5, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SORTEDSET, TWO_KEYS,
     "destination source start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
     "Makes a sorted set of the members that ZRANGE would list."},
    {"zrevrange", command_zrevrange, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key start stop [WITHSCORES]", "Does what ZRANGE does with REV."},
    {"zrangebyscore", command_zrangebyscore, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key min max [WITHSCORES] [LIMIT offset count]", "Does what ZRANGE does with BYSCORE."},
    {"zrevrangebyscore", command_zrevrangebyscore, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key max min [WITHSCORES] [LIMIT offset count]", "Does what ZRANGE does with BYSCORE and REV."},
    {"zrangebylex", command_zrangebylex, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key min max [LIMIT offset count]", "Does what ZRANGE does with BYLEX."},
    {"zrevrangebylex", command_zrevrangebylex, -4, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key max min [LIMIT offset count]", "Does what ZRANGE does with BYLEX and REV."},
    {"zcount", command_zcount, 4, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY, "key min max",
     "Counts the members between two scores."},
    {"zlexcount", command_zlexcount, 4, COMMAND_READONLY | COMMAND_FAST, CLASS_SORTEDSET, ONE_KEY,
     "key min max", "Counts the members between two names, where all scores are equal."},
    {"zremrangebyrank", command_zremrangebyrank, 4, COMMAND_WRITE, CLASS_SORTEDSET, ONE_KEY, "key start stop",
     "Takes out the members between two ranks."},
    {"zremrangebyscore", command_zremrangebyscore, 4, COMMAND_WRITE, CLASS_SORTEDSET, ONE_KEY, "key min max",
     "Takes out the members between two scores."},
    {"zremrangebylex", command_zremrangebylex, 4, COMMAND_WRITE, CLASS_SORTEDSET, ONE_KEY, "key min max",
     "Takes out the members between two names, where all scores are equal."},
};

const struct command_family zset_range_commands = COMMAND_FAMILY("sorted-set", commands);
