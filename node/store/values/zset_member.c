#include "node/store/values/zset_member.h"

#include "node/base/memory.h"

size_t zset_member_bytes(struct bytes name) {
    size_t long_size_bytes = name.size >= MEMBER_IS_LONG ? sizeof(uint32_t) : 0;
    return memory_rounded(offsetof(struct zset_member, bytes) + long_size_bytes + name.size);
}

struct zset_member *zset_member_create(struct bytes name, double score) {
    struct zset_member *member = memory_allocate(zset_member_bytes(name));
    member->score = score;
    member->size = name.size < MEMBER_IS_LONG ? (uint8_t)name.size : MEMBER_IS_LONG;
    char *at = member->bytes;
    if (member->size == MEMBER_IS_LONG)
        at = mempcpy(at, &(uint32_t){(uint32_t)name.size}, sizeof(uint32_t));
    memcpy(at, name.data, name.size);
    return member;
}

static struct bytes name_of(const void *member) {
    return zset_member_name(member);
}

const struct table_kind zset_member_kind = {.key = name_of};
