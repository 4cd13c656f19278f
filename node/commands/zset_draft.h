/* Members with scores, gathered apart from the store, since a command's target may be one of its sources. */
#pragma once

#include "node/commands/zset_spans.h"
#include "node/store/values/zset_member.h"

/* All zeroes is an empty draft. */
struct zset_draft {
    struct buffer members; /* Owns them. */
};

/* Copies a member that the draft does not have yet. Its score may be changed through the result. */
struct zset_member *zset_draft_add(struct zset_draft *draft, struct bytes member, double score);
/* The caller releases the result. */
struct zset_draft zset_draft_of_span(const struct entry *entry, struct zset_span span);
/* Borrowed. The index counts in the order of addition. */
const struct zset_member *zset_draft_at(const struct zset_draft *draft, size_t index);

void zset_draft_release(struct zset_draft *draft);
/* These two reply, and release the draft. */
void zset_draft_write(struct zset_draft *draft, struct member_writer writer);
/* Replaces the key that the first argument names. */
void zset_draft_store(struct zset_draft *draft, struct call *call, enum cause cause);
