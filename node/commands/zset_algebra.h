/* Unions, intersections and differences of sorted sets, and of plain sets, whose members score 1. Each takes
 * time in proportion to the sum of its operands' sizes at most. */
#pragma once

#include "node/commands/zset_draft.h"

struct zset_operand {
    const struct entry *entry; /* Borrowed; NULL if it is empty. */
    size_t count;
    double weight;
    size_t position; /* Among the operands, as they were given. */
};

enum aggregate { AGGREGATE_SUM, AGGREGATE_MIN, AGGREGATE_MAX };

struct zset_operands {
    struct zset_operand *items; /* At least one. The functions below may reorder them. */
    size_t count;
    enum aggregate aggregate;
    const struct hasher *hasher;
};

/* The entry is NULL, a set or a sorted set. The weight is 1. */
struct zset_operand zset_operand_of(const struct entry *entry, size_t position);

/* The caller releases each result. */
struct zset_draft zset_union(struct zset_operands *operands);
struct zset_draft zset_intersection(struct zset_operands *operands);
/* Of the first operand and all the others. */
struct zset_draft zset_difference(struct zset_operands *operands);

/* Stops counting at the limit, which is not 0. */
size_t zset_intersection_count(struct zset_operands *operands, size_t limit);
