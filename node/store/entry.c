#include "node/store/entry.h"

#include <assert.h>
#include <stddef.h>

#include "node/base/macros.h"
#include "node/base/memory.h"
#include "node/store/change.h"

/* A string that is too long to lie inside its entry. */
struct long_string {
    size_t size, capacity;
    char data[];
};

enum { ALLOCATION_STEP = 16 };

static const size_t large_value_bytes = MEGABYTE;

static size_t allocation_for(size_t key_size, size_t inline_size) {
    size_t size = offsetof(struct entry, bytes) + key_size + inline_size;
    return (size + ALLOCATION_STEP - 1) / ALLOCATION_STEP * ALLOCATION_STEP;
}

static struct bytes inline_bytes(const struct entry *entry) {
    return (struct bytes){entry->bytes + entry->key_size, entry->inline_size};
}

static char *inline_room(struct entry *entry) {
    return entry->bytes + entry->key_size;
}

static void *outside_value(const struct entry *entry) {
    void *value = NULL;
    if (entry->is_outside)
        memcpy(&value, inline_bytes(entry).data, sizeof value);
    return value;
}

/* Keeps as many of the inline bytes as fit. */
static struct entry *resize_inline(struct entry *entry, size_t inline_size) {
    size_t allocation = allocation_for(entry->key_size, inline_size);
    if (allocation != allocation_for(entry->key_size, entry->inline_size))
        entry = memory_resize(entry, allocation);
    entry->inline_size = inline_size & ENTRY_MAX_INLINE_BYTES;
    return entry;
}

static struct entry *set_outside_value(struct entry *entry, void *value) {
    entry = resize_inline(entry, sizeof value);
    memcpy(inline_room(entry), &value, sizeof value);
    entry->is_outside = true;
    return entry;
}

static struct long_string *long_string_create(struct bytes value) {
    struct long_string *string = memory_allocate(sizeof *string + value.size);
    string->size = string->capacity = value.size;
    memcpy(string->data, value.data, value.size);
    return string;
}

/* Leaves spare room, so that a run of appends takes linear time. */
static struct long_string *long_string_resize(struct long_string *string, size_t size) {
    if (size > string->capacity) {
        size_t roomy = string->capacity + string->capacity / 4;
        string->capacity = size > roomy ? size : roomy;
        string = memory_resize(string, sizeof *string + string->capacity);
    }
    string->size = size;
    return string;
}

struct bytes entry_string(const struct entry *entry) {
    assert(entry->type == VALUE_STRING);
    const struct long_string *string = outside_value(entry);
    return string != NULL ? (struct bytes){string->data, string->size} : inline_bytes(entry);
}

const char *entry_type_name(const struct entry *entry) {
    static const char *const names[] = {[VALUE_STRING] = "string"};
    return names[entry->type];
}

uint64_t entry_idle_seconds(const struct entry *entry, uint64_t now_ms) {
    uint32_t accessed_s = atomic_load_explicit(&entry->accessed_s, memory_order_relaxed);
    int32_t idle_s = (int32_t)((uint32_t)(now_ms / 1000) - accessed_s);
    return idle_s > 0 ? (uint64_t)idle_s : 0; /* Another reader's clock may be a moment ahead. */
}

void entry_touch(struct entry *entry, uint64_t now_ms) {
    uint32_t now_s = (uint32_t)(now_ms / 1000);
    if (atomic_load_explicit(&entry->accessed_s, memory_order_relaxed) != now_s)
        atomic_store_explicit(&entry->accessed_s, now_s, memory_order_relaxed);
}

/* The caller fills the inline bytes. */
static struct entry *entry_create(struct bytes key, size_t inline_size) {
    assert(inline_size <= ENTRY_MAX_INLINE_BYTES && key.size <= MAX_STRING_BYTES);
    struct entry *entry = memory_allocate(allocation_for(key.size, inline_size));
    entry->deadline_ms = DEADLINE_NONE;
    atomic_init(&entry->accessed_s, 0);
    entry->key_size = (uint32_t)key.size;
    entry->inline_size = inline_size & ENTRY_MAX_INLINE_BYTES;
    entry->type = VALUE_STRING;
    entry->is_outside = false;
    memcpy(entry->bytes, key.data, key.size);
    return entry;
}

static void release_outside_value(struct entry *entry, struct worker *reclaimer) {
    if (!entry->is_outside)
        return;
    struct long_string *string = outside_value(entry);
    if (reclaimer != NULL && string->capacity >= large_value_bytes)
        worker_submit(reclaimer, free, string);
    else
        free(string);
    entry->is_outside = false;
}

void entry_destroy(struct entry *entry, struct worker *reclaimer) {
    release_outside_value(entry, reclaimer);
    free(entry);
}

struct entry *entry_set_string(struct entry *entry, struct bytes value, struct worker *reclaimer) {
    release_outside_value(entry, reclaimer);
    entry->type = VALUE_STRING;
    if (value.size > ENTRY_MAX_INLINE_BYTES)
        return set_outside_value(entry, long_string_create(value));
    entry = resize_inline(entry, value.size);
    memcpy(inline_room(entry), value.data, value.size);
    return entry;
}

struct entry *entry_create_string(struct bytes key, struct bytes value) {
    size_t inline_size = value.size <= ENTRY_MAX_INLINE_BYTES ? value.size : sizeof(void *);
    return entry_set_string(entry_create(key, inline_size), value, NULL);
}

struct entry *entry_write_range(struct entry *entry, size_t offset, struct bytes value) {
    struct bytes old = entry_string(entry);
    size_t size = offset + value.size > old.size ? offset + value.size : old.size;
    char *data;
    if (size > ENTRY_MAX_INLINE_BYTES) {
        struct long_string *string = entry->is_outside ? outside_value(entry) : long_string_create(old);
        string = long_string_resize(string, size);
        entry = set_outside_value(entry, string);
        data = string->data;
    } else {
        entry = resize_inline(entry, size);
        data = inline_room(entry);
    }
    if (offset > old.size)
        memset(data + old.size, 0, offset - old.size);
    memcpy(data + offset, value.data, value.size);
    return entry;
}

/* Shares any outside value with the original. */
static struct entry *shallow_copy(const struct entry *entry, struct bytes key) {
    struct entry *copy = entry_create(key, entry->inline_size);
    copy->deadline_ms = entry->deadline_ms;
    copy->type = entry->type;
    copy->is_outside = entry->is_outside;
    memcpy(inline_room(copy), inline_bytes(entry).data, entry->inline_size);
    return copy;
}

struct entry *entry_rename(struct entry *entry, struct bytes key) {
    struct entry *renamed = shallow_copy(entry, key);
    free(entry);
    return renamed;
}

struct entry *entry_copy(const struct entry *entry, struct bytes key) {
    struct entry *copy = shallow_copy(entry, key);
    return entry->is_outside ? set_outside_value(copy, long_string_create(entry_string(entry))) : copy;
}
