/* Intersections, unions and differences of sets, each in time linear in the size of its operands. */
#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/sets.h"
#include "node/store/name_set.h"
#include "node/store/values/set_finder.h"

/* What copying a member into a table costs, in lookups. */
enum { COPY_COST = 4 };

struct algebra {
    struct call *call;
    const struct entry **sets; /* NULL for an absent key. */
    size_t set_count;
    struct set_finder *finders; /* For the sets after the first, while that is walked. */
    struct table *seen;         /* A name set; NULL if there is no need to remember any. */

    /* The result is counted, and goes to one of these unless both are NULL. */
    struct reply *reply;
    struct buffer *members;
    size_t count, limit;
};

typedef void operation(struct algebra *algebra);

static void start_remembering(struct algebra *algebra) {
    struct keyspace *keyspace = algebra->call->keyspace;
    algebra->seen = name_set_create(store_hasher(keyspace->store), random_next(&keyspace->random));
}

/* Returns whether the result has room for more. */
static bool yield(struct algebra *algebra, struct bytes member) {
    if (algebra->reply != NULL)
        reply_bulk(algebra->reply, member);
    if (algebra->members != NULL)
        buffer_append_sized(algebra->members, member);
    return ++algebra->count != algebra->limit && (algebra->reply == NULL || !algebra->reply->overflowed);
}

static int compare_sizes(const void *a, const void *b) {
    const struct entry *first = *(const struct entry *const *)a, *second = *(const struct entry *const *)b;
    if (set_count(first) != set_count(second))
        return set_count(first) < set_count(second) ? -1 : 1;
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

/* Orders the operands from this one on, smallest first, and drops repeats among them. */
static void arrange_from(struct algebra *algebra, size_t first) {
    const struct entry **sets = algebra->sets;
    qsort((void *)(sets + first), algebra->set_count - first, sizeof(struct entry *), compare_sizes);
    size_t kept = first;
    for (size_t i = first; i < algebra->set_count; i++)
        if (kept == first || sets[i] != sets[kept - 1])
            sets[kept++] = sets[i];
    algebra->set_count = kept;
}

/* Visits the members of the first set, which the visitor looks up in the others. */
static void walk_first(struct algebra *algebra, field_visitor *visit) {
    const struct hasher *hasher = store_hasher(algebra->call->keyspace->store);
    algebra->finders = memory_allocate(algebra->set_count * sizeof *algebra->finders);
    for (size_t i = 1; i < algebra->set_count; i++)
        algebra->finders[i] = set_finder_for(algebra->sets[i], set_count(algebra->sets[0]), hasher);
    map_each(algebra->sets[0], NOTHING_DUE_MS, visit, algebra);
    for (size_t i = 1; i < algebra->set_count; i++)
        set_finder_release(&algebra->finders[i]);
    free(algebra->finders);
}

static bool yield_if_in_all(void *context, const struct field *field) {
    struct algebra *algebra = context;
    for (size_t i = 1; i < algebra->set_count; i++)
        if (!set_finder_has(&algebra->finders[i], field->name.text))
            return true;
    return yield(algebra, field->name.text);
}

static void intersect(struct algebra *algebra) {
    arrange_from(algebra, 0);
    walk_first(algebra, yield_if_in_all);
}

static bool yield_if_new(void *context, const struct field *field) {
    struct algebra *algebra = context;
    return !name_set_add(algebra->seen, field->name.text) || yield(algebra, field->name.text);
}

static bool yield_if_unseen(void *context, const struct field *field) {
    struct algebra *algebra = context;
    return name_set_has(algebra->seen, field->name.text) || yield(algebra, field->name.text);
}

/* The largest set comes last, and so is never copied. */
static void unite(struct algebra *algebra) {
    arrange_from(algebra, 0);
    start_remembering(algebra);
    for (size_t i = 0; i < algebra->set_count; i++)
        if (!map_each(algebra->sets[i], NOTHING_DUE_MS,
                      i + 1 < algebra->set_count ? yield_if_new : yield_if_unseen, algebra))
            return;
}

static bool yield_if_in_none(void *context, const struct field *field) {
    struct algebra *algebra = context;
    for (size_t i = algebra->set_count - 1; i > 0; i--)
        if (set_finder_has(&algebra->finders[i], field->name.text))
            return true;
    return algebra->seen != NULL ? yield_if_unseen(algebra, field) : yield(algebra, field->name.text);
}

static bool remember_field(void *seen, const struct field *field) {
    name_set_add(seen, field->name.text);
    return true;
}

/* Operands that are much smaller than the first are merged, so that a member is looked up once for them all.
 */
static void subtract(struct algebra *algebra) {
    arrange_from(algebra, 1);
    size_t kept = 1;
    for (size_t i = 1; i < algebra->set_count; i++) {
        const struct entry *set = algebra->sets[i];
        if (set_count(set) * COPY_COST >= set_count(algebra->sets[0])) {
            algebra->sets[kept++] = set;
            continue;
        }
        if (algebra->seen == NULL)
            start_remembering(algebra);
        map_each(set, NOTHING_DUE_MS, remember_field, algebra->seen);
    }
    algebra->set_count = kept;
    walk_first(algebra, yield_if_in_none);
}

/* Works on the keys in the arguments from first up to end. False means that it has replied with an error. */
static bool compute(struct algebra *algebra, size_t first, size_t end, operation *operate) {
    struct call *call = algebra->call;
    algebra->sets = memory_allocate((end - first) * sizeof(struct entry *));
    bool are_sets = true;
    for (size_t i = first; i < end && are_sets; i++) {
        const struct entry *entry = keyspace_find(call->keyspace, call->argv[i], FIND_READ).entry;
        are_sets = check_type(call, entry, VALUE_SET);
        algebra->sets[algebra->set_count++] = entry;
    }
    if (are_sets)
        operate(algebra);
    if (algebra->seen != NULL)
        name_set_destroy(algebra->seen);
    free((void *)algebra->sets);
    return are_sets;
}

static void reply_result(struct call *call, operation *operate) {
    struct algebra algebra = {.call = call, .reply = call->reply};
    size_t mark = reply_mark(call->reply);
    if (compute(&algebra, 1, call->argc, operate))
        reply_set_at(call->reply, mark, algebra.count);
}

static void store_result(struct call *call, operation *operate, enum cause cause) {
    struct buffer members = {0};
    struct algebra algebra = {.call = call, .members = &members};
    if (!compute(&algebra, 2, call->argc, operate))
        return;
    struct key target = keyspace_find(call->keyspace, call->argv[1], FIND_WRITE);
    keyspace_clear_target(call->keyspace, &target, algebra.count == 0);
    for (size_t at = 0; at < members.size;)
        set_add_member(call, &target, buffer_next_sized(&members, &at), cause_take(&cause));
    buffer_release(&members);
    reply_integer(call->reply, (int64_t)algebra.count);
}

static void command_sinter(struct call *call) {
    reply_result(call, intersect);
}

static void command_sunion(struct call *call) {
    reply_result(call, unite);
}

static void command_sdiff(struct call *call) {
    reply_result(call, subtract);
}

static void command_sinterstore(struct call *call) {
    store_result(call, intersect, CAUSE_SINTERSTORE);
}

static void command_sunionstore(struct call *call) {
    store_result(call, unite, CAUSE_SUNIONSTORE);
}

static void command_sdiffstore(struct call *call) {
    store_result(call, subtract, CAUSE_SDIFFSTORE);
}

static void command_sintercard(struct call *call) {
    int64_t key_count, limit = 0;
    if (!argument_at_least(call, 1, 1, "numkeys should be greater than 0", &key_count))
        return;
    if ((size_t)key_count > call->argc - 2) {
        reply_error(call->reply, "ERR Number of keys can't be greater than number of args");
        return;
    }
    size_t end = 2 + (size_t)key_count;
    for (size_t i = end; i < call->argc; i += 2) {
        if (i + 1 == call->argc || !bytes_is_word(call->argv[i], "limit")) {
            reply_syntax_error(call->reply);
            return;
        }
        if (!argument_at_least(call, i + 1, 0, "LIMIT can't be negative", &limit))
            return;
    }
    struct algebra algebra = {.call = call, .limit = (size_t)limit};
    if (compute(&algebra, 2, end, intersect))
        reply_integer(call->reply, (int64_t)algebra.count);
}

static const struct command commands[] = {
    {"sinter", command_sinter, -2, COMMAND_READONLY, CLASS_SET, ALL_KEYS, "key [key ...]",
     "Reads the members that all the sets have."},
    {"sunion", command_sunion, -2, COMMAND_READONLY, CLASS_SET, ALL_KEYS, "key [key ...]",
     "Reads the members that any of the sets has."},
    {"sdiff", command_sdiff, -2, COMMAND_READONLY, CLASS_SET, ALL_KEYS, "key [key ...]",
     "Reads the members that only the first set has."},
    {"sinterstore", command_sinterstore, -3, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SET, ALL_KEYS,
     "target key [key ...]", "Stores the result of SINTER."},
    {"sunionstore", command_sunionstore, -3, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SET, ALL_KEYS,
     "target key [key ...]", "Stores the result of SUNION."},
    {"sdiffstore", command_sdiffstore, -3, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_SET, ALL_KEYS,
     "target key [key ...]", "Stores the result of SDIFF."},
    {"sintercard", command_sintercard, -3, COMMAND_READONLY, CLASS_SET, COUNTED_KEYS(1),
     "count key [key ...] [LIMIT limit]", "Counts the members that all the sets have."},
};

const struct command_family set_algebra_commands = COMMAND_FAMILY("set", commands);
