#include "node/store/entry.h"

#include <assert.h>
#include <stddef.h>
#include <sys/param.h>

#include "node/base/memory.h"
#include "node/store/values/value_kind.h"

static size_t allocation_for(size_t key_size, size_t inline_size) {
    return memory_rounded(offsetof(struct entry, bytes) + key_size + inline_size);
}

const char *entry_type_name(const struct entry *entry) {
    return value_kind_of(entry->type)->name;
}

const char *entry_encoding_name(const struct entry *entry) {
    const struct value_kind *kind = value_kind_of(entry->type);
    return entry->is_outside ? kind->outside_encoding : kind->inline_encoding;
}

bool entry_is_empty(const struct entry *entry) {
    const struct value_kind *kind = value_kind_of(entry->type);
    return kind->is_empty != NULL && kind->is_empty(entry);
}

size_t entry_bytes(const struct entry *entry) {
    size_t outside = entry->is_outside ? value_kind_of(entry->type)->bytes(entry_outside(entry)) : 0;
    return allocation_for(entry->key_size, entry->inline_size) + outside;
}

struct entry *entry_create(struct bytes key, enum value_type type, size_t inline_size) {
    assert(inline_size <= ENTRY_MAX_INLINE_BYTES && key.size <= MAX_STRING_BYTES);
    struct entry *entry = memory_allocate(allocation_for(key.size, inline_size));
    entry->deadline_ms = DEADLINE_NONE;
    atomic_init(&entry->usage, 0);
    entry->key_size = key.size & (2 * MAX_STRING_BYTES - 1);
    entry->is_outside = false;
    entry->has_timed_fields = false;
    entry->inline_size = inline_size & ENTRY_MAX_INLINE_BYTES;
    entry->type = type & 7;
    memcpy(entry->bytes, key.data, key.size);
    return entry;
}

void entry_release_outside(struct entry *entry, struct worker *reclaimer) {
    if (!entry->is_outside)
        return;
    const struct value_kind *kind = value_kind_of(entry->type);
    void *value = entry_outside(entry);
    if (reclaimer != NULL && kind->bytes(value) >= kind->large_bytes)
        worker_submit(reclaimer, kind->destroy, value);
    else
        kind->destroy(value);
    entry->is_outside = false;
}

void entry_destroy(struct entry *entry, struct worker *reclaimer) {
    entry_release_outside(entry, reclaimer);
    memory_free_sized(entry, allocation_for(entry->key_size, entry->inline_size));
}

struct entry *entry_resize_inline(struct entry *entry, size_t inline_size) {
    assert(inline_size <= ENTRY_MAX_INLINE_BYTES);
    size_t allocation = allocation_for(entry->key_size, inline_size);
    size_t old_allocation = allocation_for(entry->key_size, entry->inline_size);
    if (allocation != old_allocation) {
        /* A block never changes its size class in place, and realloc() is slow to find that out. */
        struct entry *old = entry;
        entry = memcpy(memory_allocate(allocation), old, MIN(allocation, old_allocation));
        memory_free_sized(old, old_allocation);
    }
    entry->inline_size = inline_size & ENTRY_MAX_INLINE_BYTES;
    return entry;
}

struct entry *entry_splice_inline(struct entry *entry, size_t offset, size_t removed, size_t added) {
    if (added == removed)
        return entry;
    size_t tail = entry->inline_size - offset - removed;
    if (added > removed)
        entry = entry_resize_inline(entry, offset + added + tail);
    char *at = entry_inline_room(entry) + offset;
    memmove(at + added, at + removed, tail);
    return added < removed ? entry_resize_inline(entry, offset + added + tail) : entry;
}

struct entry *entry_set_outside(struct entry *entry, void *value) {
    entry = entry_resize_inline(entry, sizeof value);
    memcpy(entry_inline_room(entry), &value, sizeof value);
    entry->is_outside = true;
    return entry;
}

/* Shares any outside value with the original. */
static struct entry *shallow_copy(const struct entry *entry, struct bytes key) {
    struct entry *copy = entry_create(key, entry->type, entry->inline_size);
    copy->deadline_ms = entry->deadline_ms;
    atomic_init(&copy->usage, atomic_load_explicit(&entry->usage, memory_order_relaxed));
    copy->is_outside = entry->is_outside;
    copy->has_timed_fields = entry->has_timed_fields;
    memcpy(entry_inline_room(copy), entry_inline(entry).data, entry->inline_size);
    return copy;
}

struct entry *entry_rename(struct entry *entry, struct bytes key) {
    struct entry *renamed = shallow_copy(entry, key);
    free(entry);
    return renamed;
}

struct entry *entry_copy(const struct entry *entry, struct bytes key) {
    struct entry *copy = shallow_copy(entry, key);
    if (!entry->is_outside)
        return copy;
    return entry_set_outside(copy, value_kind_of(entry->type)->copy(entry_outside(entry)));
}
