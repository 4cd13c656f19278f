/* One database's policies, as LAPSE.POLICY sets them. policing.h and feed.h put them into effect. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/change.h"

enum { MAX_POLICIES = 64, POLICY_MAX_NAME_BYTES = 256, POLICY_MAX_JITTER_PERCENT = 100 };

#define POLICY_MAX_TTL_S UINT32_MAX

/* An option that is 0 or empty is not set. */
struct policy {
    struct bytes pattern;
    uint64_t jitter_percent, default_ttl_s;
    struct bytes feed;
    uint64_t max_length; /* Of the feed. */
};

/* Borrows the policy's bytes. The change's value is the feed, and its count the feed's length. Its number has
 * the percentage in the low byte, and the seconds above that. */
struct change policy_change(unsigned db, const struct policy *policy);
/* For a CHANGE_POLICY_PUT: its policy, which borrows the bytes, and whether that is within the limits. */
struct policy policy_of_change(const struct change *change);
bool policy_change_is_sound(const struct change *change);

/* All zeroes is empty. */
struct policies {
    struct buffer list; /* of struct policy, which own their bytes. The first that matches a key wins. */
};

void policies_release(struct policies *policies);
/* Replaces any with the same pattern. */
void policies_put(struct policies *policies, const struct policy *policy);
/* Does nothing if there is none with that pattern. */
void policies_remove(struct policies *policies, struct bytes pattern);

/* Results are borrowed until the next change, or NULL. */

const struct policy *policies_find(const struct policies *policies, struct bytes pattern);
/* The one that wins among those whose patterns match the name. */
const struct policy *policies_match(const struct policies *policies, struct bytes name);
/* The first that has this feed. A key for which there is one is subject to no policy. */
const struct policy *policies_find_feed(const struct policies *policies, struct bytes name);

static inline size_t policies_count(const struct policies *policies) {
    return BUFFER_COUNT(&policies->list, struct policy);
}

static inline struct policy *policies_at(const struct policies *policies, size_t index) {
    return &BUFFER_ITEMS(&policies->list, struct policy)[index];
}
