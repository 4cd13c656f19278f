#include "node/store/policies.h"

#include "node/base/glob.h"
#include "node/base/memory.h"

enum { TTL_SHIFT = 8 };

struct change policy_change(unsigned db, const struct policy *policy) {
    return (struct change){.kind = CHANGE_POLICY_PUT,
                           .db = db,
                           .field = policy->pattern,
                           .value = policy->feed,
                           .number = policy->default_ttl_s << TTL_SHIFT | policy->jitter_percent,
                           .count = policy->max_length};
}

struct policy policy_of_change(const struct change *change) {
    return (struct policy){change->field, (uint8_t)change->number, change->number >> TTL_SHIFT, change->value,
                           change->count};
}

bool policy_change_is_sound(const struct change *change) {
    struct policy policy = policy_of_change(change);
    return policy.pattern.size <= POLICY_MAX_NAME_BYTES && policy.feed.size <= POLICY_MAX_NAME_BYTES &&
           policy.jitter_percent <= POLICY_MAX_JITTER_PERCENT && policy.default_ttl_s <= POLICY_MAX_TTL_S &&
           policy.max_length <= INT64_MAX;
}

static void release_policy(struct policy *policy) {
    free((void *)policy->pattern.data);
    free((void *)policy->feed.data);
}

void policies_release(struct policies *policies) {
    for (size_t i = 0; i < policies_count(policies); i++)
        release_policy(policies_at(policies, i));
    buffer_release(&policies->list);
}

const struct policy *policies_find(const struct policies *policies, struct bytes pattern) {
    for (size_t i = 0; i < policies_count(policies); i++)
        if (bytes_equal(policies_at(policies, i)->pattern, pattern))
            return policies_at(policies, i);
    return NULL;
}

const struct policy *policies_match(const struct policies *policies, struct bytes name) {
    for (size_t i = 0; i < policies_count(policies); i++)
        if (glob_selects(policies_at(policies, i)->pattern, name))
            return policies_at(policies, i);
    return NULL;
}

const struct policy *policies_find_feed(const struct policies *policies, struct bytes name) {
    for (size_t i = 0; name.size > 0 && i < policies_count(policies); i++)
        if (bytes_equal(policies_at(policies, i)->feed, name))
            return policies_at(policies, i);
    return NULL;
}

/* Two for each byte that it fixes before its first wildcard, and one more if it has none. */
static size_t narrowness(struct bytes pattern) {
    size_t fixed_count = 0;
    for (size_t at = 0; at < pattern.size; at++, fixed_count++) {
        char symbol = pattern.data[at];
        if (symbol == '*' || symbol == '?' || symbol == '[')
            return 2 * fixed_count;
        at += symbol == '\\';
    }
    return 2 * fixed_count + 1;
}

/* By the patterns alone, so that the order in which they were set plays no part. */
static int compare_precedence(const void *a, const void *b) {
    struct bytes first = ((const struct policy *)a)->pattern, second = ((const struct policy *)b)->pattern;
    if (narrowness(first) != narrowness(second))
        return narrowness(first) > narrowness(second) ? -1 : 1;
    if (first.size != second.size)
        return first.size > second.size ? -1 : 1;
    return bytes_compare(first, second);
}

void policies_remove(struct policies *policies, struct bytes pattern) {
    const struct policy *found = policies_find(policies, pattern);
    if (found == NULL)
        return;
    size_t place = (size_t)(found - policies_at(policies, 0));
    struct policy *policy = policies_at(policies, place);
    release_policy(policy);
    policies->list.size -= sizeof *policy;
    memmove(policy, policy + 1, (policies_count(policies) - place) * sizeof *policy);
}

void policies_put(struct policies *policies, const struct policy *policy) {
    struct policy copy = *policy;
    copy.pattern.data = memory_copy_text(policy->pattern);
    copy.feed.data = memory_copy_text(policy->feed);
    policies_remove(policies, copy.pattern);
    *BUFFER_PUSH(&policies->list, struct policy) = copy;
    qsort(policies->list.data, policies_count(policies), sizeof copy, compare_precedence);
}
