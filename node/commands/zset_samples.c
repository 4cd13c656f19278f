/* Commands that give some members of a sorted set, in no useful order. */
#include "node/base/glob.h"
#include "node/base/memory.h"
#include "node/base/score.h"
#include "node/commands/arguments.h"
#include "node/commands/draws.h"
#include "node/commands/families.h"
#include "node/commands/scan.h"
#include "node/commands/zset_draft.h"

/* The ranks drawn so far, in a hash table with open addressing. */
struct taken_ranks {
    size_t *slots; /* A rank plus one, or 0. */
    size_t slot_count;
};

/* Returns false if it was taken already. */
static bool take_rank(struct taken_ranks *taken, size_t rank) {
    size_t slot = random_below(&(struct random){rank}, taken->slot_count);
    for (; taken->slots[slot] != 0; slot = (slot + 1) % taken->slot_count)
        if (taken->slots[slot] == rank + 1)
            return false;
    taken->slots[slot] = rank + 1;
    return true;
}

static void write_rank(struct member_writer *writer, const struct entry *entry, size_t rank) {
    zset_visit(entry, (struct zset_span){.first = rank, .count = 1}, write_member, writer);
}

/* Floyd's method: one draw for each member, however much of the set is wanted. */
static void draw_distinct(struct member_writer *writer, const struct entry *entry, size_t count,
                          struct random *random) {
    struct taken_ranks taken = {memory_allocate_zeroed(2 * count * sizeof(size_t)), 2 * count};
    size_t all = zset_count(entry);
    for (size_t last = all - count; last < all && !writer->reply->overflowed; last++) {
        size_t rank = random_below(random, last + 1);
        if (!take_rank(&taken, rank)) {
            rank = last;
            take_rank(&taken, rank);
        }
        write_rank(writer, entry, rank);
    }
    free(taken.slots);
}

static void draw_freely(struct member_writer *writer, const struct entry *entry, size_t count,
                        struct random *random) {
    size_t all = zset_count(entry);
    for (size_t i = 0; i < count && !writer->reply->overflowed; i++)
        write_rank(writer, entry, random_below(random, all));
}

/* With more draws than members, one copy of the set costs less than finding each rank. */
static void draw_from_copy(struct member_writer *writer, const struct entry *entry, size_t count,
                           struct random *random) {
    size_t all = zset_count(entry);
    struct zset_draft copy = zset_draft_of_span(entry, (struct zset_span){.count = all});
    for (size_t i = 0; i < count && !writer->reply->overflowed; i++) {
        const struct zset_member *member = zset_draft_at(&copy, random_below(random, all));
        write_member(writer, zset_member_name(member), member->score);
    }
    zset_draft_release(&copy);
}

static void command_zrandmember(struct call *call) {
    bool has_count = call->argc > 2;
    struct draw_request request = {.count = 1};
    struct key key;
    if ((has_count && !argument_draw(call, "withscores", &request)) ||
        !argument_key(call, VALUE_ZSET, FIND_READ, &key) ||
        (has_count && !draw_begin_reply(call, &request, zset_count(key.entry))))
        return;
    struct member_writer writer = member_writer_for(call->reply, request.with_values);
    if (!has_count && key.entry == NULL)
        reply_null(call->reply);
    else if (request.count > zset_count(key.entry))
        draw_from_copy(&writer, key.entry, request.count, &call->keyspace->random);
    else if (!request.is_distinct)
        draw_freely(&writer, key.entry, request.count, &call->keyspace->random);
    else if (request.count < zset_count(key.entry))
        draw_distinct(&writer, key.entry, request.count, &call->keyspace->random);
    else
        zset_visit_all(key.entry, write_member, &writer);
}

static bool add_if_selected(void *context, struct bytes member, double score) {
    struct scan *scan = context;
    if (glob_selects(scan->pattern, member)) {
        char room[SCORE_MAX_TEXT_BYTES];
        scan_add(scan, member);
        if (!scan->omits_values)
            scan_add(scan, score_format(room, score));
    }
    return true;
}

static void command_zscan(struct call *call) {
    struct scan scan;
    const struct entry *entry;
    if (!scan_begin_in(call, VALUE_ZSET, &scan, &entry))
        return;
    uint32_t cursor =
        scan.is_past_end ? 0 : zset_scan(entry, scan.cursor, scan.count, add_if_selected, &scan);
    scan_finish(&scan, cursor, call->reply);
}

static const struct command commands[] = {
    {"zrandmember", command_zrandmember, -2, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key [count [WITHSCORES]]", "Picks members at random. With a negative count, they may repeat."},
    {"zscan", command_zscan, -3, COMMAND_READONLY, CLASS_SORTEDSET, ONE_KEY,
     "key cursor [MATCH pattern] [COUNT count] [NOSCORES]", "Lists the next few members, with their scores."},
};

const struct command_family zset_sample_commands = COMMAND_FAMILY("sorted-set", commands);
