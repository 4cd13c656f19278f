/* Reading a sorted set. Its members are in order of score, and of their bytes where scores are equal. A rank
 * counts from the lowest. No score is NaN. A NULL entry is an empty set. */
#pragma once

#include "node/store/entry.h"

size_t zset_count(const struct entry *entry);
/* Both return false if there is no such member. */
bool zset_score(const struct entry *entry, struct bytes member, double *score);
bool zset_rank(const struct entry *entry, struct bytes member, size_t *rank, double *score);

/* A place between members: just before, or just after, all that equal it in what it compares. */
struct zset_place {
    bool compares_score, compares_member; /* Members alone are in order only where all scores are equal. */
    bool is_after;
    double score;
    struct bytes member;
};

size_t zset_count_before(const struct entry *entry, const struct zset_place *place);

/* The members whose ranks are from first to first + count - 1. */
struct zset_span {
    size_t first, count;
    bool is_descending; /* The highest of them comes first. */
};

/* Returns whether to go on. Must not change the set. The member is valid only during the call. */
typedef bool zset_visitor(void *context, struct bytes member, double score);

/* The span lies within the set. */
void zset_visit(const struct entry *entry, struct zset_span span, zset_visitor *visit, void *context);
void zset_visit_all(const struct entry *entry, zset_visitor *visit, void *context);
/* Visits about count members, and returns the next cursor: see table_scan(). A small set is one step,
 * whatever the cursor. The visitor must not stop it. */
uint32_t zset_scan(const struct entry *entry, uint32_t cursor, size_t count, zset_visitor *visit,
                   void *context);

/* A score as the number of a CHANGE_ZSET_PUT. */
static inline uint64_t zset_score_bits(double score) {
    uint64_t bits;
    memcpy(&bits, &score, sizeof bits);
    return bits;
}

static inline double zset_score_from_bits(uint64_t bits) {
    double score;
    memcpy(&score, &bits, sizeof score);
    return score;
}
