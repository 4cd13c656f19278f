/* A member of a large sorted set, with its score, in one allocation. */
#pragma once

#include "node/store/table.h"

enum { MEMBER_IS_LONG = UINT8_MAX };

struct zset_member {
    double score;
    uint8_t size; /* With MEMBER_IS_LONG, the size is in the first four bytes instead. */
    char bytes[];
};

/* For a table of members. */
extern const struct table_kind zset_member_kind;

/* The caller owns the result, and releases it with free(). */
struct zset_member *zset_member_create(struct bytes name, double score);
/* The memory that a member of this name takes. */
size_t zset_member_bytes(struct bytes name);

static inline struct bytes zset_member_name(const struct zset_member *member) {
    if (member->size != MEMBER_IS_LONG)
        return (struct bytes){member->bytes, member->size};
    uint32_t size;
    memcpy(&size, member->bytes, sizeof size);
    return (struct bytes){member->bytes + sizeof size, size};
}
