#include "node/commands/zset_algebra.h"

#include <math.h>
#include <stdlib.h>

#include "node/store/values/set.h"

static bool is_plain(const struct entry *entry) {
    return entry != NULL && entry->type == VALUE_SET;
}

struct zset_operand zset_operand_of(const struct entry *entry, size_t position) {
    return (struct zset_operand){entry, is_plain(entry) ? set_count(entry) : zset_count(entry), 1, position};
}

static bool find_score(const struct zset_operand *operand, struct bytes member, double *score) {
    *score = 1;
    return is_plain(operand->entry) ? set_contains(operand->entry, member)
                                    : zset_score(operand->entry, member, score);
}

/* One pass through the operands. */
struct pass {
    const struct zset_operands *operands;
    zset_visitor *visit;
    double weight; /* Of the operand that is being visited. */
    struct zset_draft result;

    struct table *index; /* Of what has been gathered. */
    struct zset_draft gathered;
    size_t probed_from; /* The operands from this one on are searched, not gathered. */
    size_t found, limit;
};

static bool visit_plain(void *context, const struct field *field) {
    struct pass *pass = context;
    return pass->visit(pass, field->name.text, 1);
}

static void visit_operand(struct pass *pass, size_t index, zset_visitor *visit) {
    const struct zset_operand *operand = &pass->operands->items[index];
    pass->visit = visit;
    pass->weight = operand->weight;
    if (is_plain(operand->entry))
        map_each(operand->entry, NOTHING_DUE_MS, visit_plain, pass);
    else
        zset_visit_all(operand->entry, visit, pass);
}

static int compare_operands(const void *first, const void *second) {
    const struct zset_operand *a = first, *b = second;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Redis adds scores up in this order too, so sums are rounded alike. */
static void sort_smallest_first(struct zset_operands *operands, size_t first) {
    qsort(operands->items + first, operands->count - first, sizeof *operands->items, compare_operands);
}

/* Zero times infinity, and the sum of opposite infinities, count as zero. */
static double or_zero(double score) {
    return isnan(score) ? 0 : score;
}

static double combine(enum aggregate aggregate, double so_far, double score) {
    if (aggregate == AGGREGATE_SUM)
        return or_zero(so_far + score);
    return (aggregate == AGGREGATE_MIN ? score < so_far : score > so_far) ? score : so_far;
}

static bool gather(void *context, struct bytes member, double score) {
    struct pass *pass = context;
    score = or_zero(score * pass->weight);
    uint64_t hash = table_hash(pass->index, member);
    struct zset_member *known = table_find(pass->index, member, hash);
    if (known != NULL)
        known->score = combine(pass->operands->aggregate, known->score, score);
    else
        table_insert(pass->index, zset_draft_add(&pass->gathered, member, score), hash);
    return true;
}

/* The caller destroys the index, and releases what is gathered. */
static void gather_operands(struct pass *pass, size_t first, size_t end) {
    pass->index = table_create(&zset_member_kind, pass->operands->hasher, 0);
    for (size_t i = first; i < end; i++)
        visit_operand(pass, i, gather);
}

struct zset_draft zset_union(struct zset_operands *operands) {
    sort_smallest_first(operands, 0);
    struct pass pass = {.operands = operands};
    gather_operands(&pass, 0, operands->count);
    table_destroy(pass.index, NULL);
    return pass.gathered;
}

/* Takes a member's score in the first operand, and makes it that in the intersection. */
static bool is_common(const struct zset_operands *operands, struct bytes member, double *score) {
    *score = or_zero(*score * operands->items[0].weight);
    for (size_t i = 1; i < operands->count; i++) {
        double other;
        if (!find_score(&operands->items[i], member, &other))
            return false;
        *score = combine(operands->aggregate, *score, other * operands->items[i].weight);
    }
    return true;
}

static bool keep_if_common(void *context, struct bytes member, double score) {
    struct pass *pass = context;
    if (is_common(pass->operands, member, &score))
        zset_draft_add(&pass->result, member, score);
    return true;
}

struct zset_draft zset_intersection(struct zset_operands *operands) {
    sort_smallest_first(operands, 0);
    struct pass pass = {.operands = operands};
    visit_operand(&pass, 0, keep_if_common);
    return pass.result;
}

static bool count_if_common(void *context, struct bytes member, double score) {
    struct pass *pass = context;
    pass->found += is_common(pass->operands, member, &score);
    return pass->found < pass->limit;
}

size_t zset_intersection_count(struct zset_operands *operands, size_t limit) {
    sort_smallest_first(operands, 0);
    struct pass pass = {.operands = operands, .limit = limit};
    visit_operand(&pass, 0, count_if_common);
    return pass.found;
}

static bool keep_if_unique(void *context, struct bytes member, double score) {
    struct pass *pass = context;
    if (table_find(pass->index, member, table_hash(pass->index, member)) != NULL)
        return true;
    for (size_t i = pass->operands->count; i-- > pass->probed_from;)
        if (find_score(&pass->operands->items[i], member, &(double){0}))
            return true;
    zset_draft_add(&pass->result, member, score);
    return true;
}

/* Searching each of many small operands for every member would be quadratic, so those are merged first. */
struct zset_draft zset_difference(struct zset_operands *operands) {
    sort_smallest_first(operands, 1);
    struct pass pass = {.operands = operands, .probed_from = 1};
    while (pass.probed_from < operands->count &&
           operands->items[pass.probed_from].count < operands->items[0].count / 2)
        pass.probed_from++;
    gather_operands(&pass, 1, pass.probed_from);
    visit_operand(&pass, 0, keep_if_unique);
    table_destroy(pass.index, NULL);
    zset_draft_release(&pass.gathered);
    return pass.result;
}
