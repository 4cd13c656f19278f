#include "node/store/name_set.h"

#include "node/base/memory.h"

struct copy {
    size_t size;
    char name[];
};

static struct bytes name_of(const void *item) {
    const struct copy *copy = item;
    return (struct bytes){copy->name, copy->size};
}

struct table *name_set_create(const struct hasher *hasher, uint64_t salt) {
    static const struct table_kind kind = {.key = name_of};
    return table_create(&kind, hasher, salt);
}

void name_set_destroy(void *set) {
    table_destroy(set, free);
}

bool name_set_has(const struct table *set, struct bytes name) {
    return table_find(set, name, table_hash(set, name)) != NULL;
}

bool name_set_add(struct table *set, struct bytes name) {
    uint64_t hash = table_hash(set, name);
    if (table_find(set, name, hash) != NULL)
        return false;
    struct copy *copy = memory_allocate(sizeof *copy + name.size);
    copy->size = name.size;
    memcpy(copy->name, name.data, name.size);
    table_insert(set, copy, hash);
    return true;
}

size_t name_set_bytes_for(struct bytes name) {
    return memory_rounded(sizeof(struct copy) + name.size);
}
