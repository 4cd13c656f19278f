/* The order of a sorted set, for both of its layouts. */
#pragma once

#include "node/store/values/zset.h"

/* Just before where this member is, or would be. */
static inline struct zset_place place_of(struct bytes member, double score) {
    return (struct zset_place){
        .compares_score = true, .compares_member = true, .score = score, .member = member};
}

/* Whether a member precedes a place from which its score does not tell it apart. */
static inline bool tie_precedes(struct bytes member, const struct zset_place *place) {
    int order = place->compares_member ? bytes_compare(member, place->member) : 0;
    return order < 0 || (order == 0 && place->is_after);
}

static inline bool is_tie(double score, const struct zset_place *place) {
    return !place->compares_score || score == place->score;
}
