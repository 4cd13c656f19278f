#include "node/store/values/string.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/store/values/value_kind.h"

/* A string that is too long to lie inside its entry. */
struct long_string {
    uint32_t size, capacity;
    _Atomic uint64_t note;
    char data[];
};

static struct long_string *long_string_create(struct bytes value) {
    struct long_string *string = memory_allocate(sizeof *string + value.size);
    string->size = string->capacity = (uint32_t)value.size;
    atomic_init(&string->note, 0);
    memcpy(string->data, value.data, value.size);
    return string;
}

/* Leaves spare room, so that a run of appends takes linear time. */
static struct long_string *long_string_resize(struct long_string *string, size_t size) {
    if (size > string->capacity) {
        size_t roomy = (size_t)string->capacity + string->capacity / 4;
        string->capacity = (uint32_t)(size > roomy ? size : roomy);
        string = memory_resize(string, sizeof *string + string->capacity);
    }
    string->size = (uint32_t)size;
    atomic_init(&string->note, 0);
    return string;
}

static void *long_string_copy(const void *value) {
    const struct long_string *string = value;
    return long_string_create((struct bytes){string->data, string->size});
}

static size_t long_string_bytes(const void *value) {
    const struct long_string *string = value;
    return memory_rounded(sizeof *string + string->capacity);
}

struct bytes entry_string(const struct entry *entry) {
    assert(entry->type == VALUE_STRING);
    const struct long_string *string = entry_outside(entry);
    return string != NULL ? (struct bytes){string->data, string->size} : entry_inline(entry);
}

_Atomic uint64_t *string_note(const struct entry *entry) {
    struct long_string *string = entry_outside(entry);
    return string != NULL ? &string->note : NULL;
}

struct entry *string_set(struct entry *entry, struct bytes value, struct worker *reclaimer) {
    entry_release_outside(entry, reclaimer);
    entry->type = VALUE_STRING;
    entry->has_timed_fields = false;
    if (value.size > ENTRY_MAX_INLINE_BYTES)
        return entry_set_outside(entry, long_string_create(value));
    entry = entry_resize_inline(entry, value.size);
    memcpy(entry_inline_room(entry), value.data, value.size);
    return entry;
}

struct entry *string_create(struct bytes key, struct bytes value) {
    size_t inline_size = value.size <= ENTRY_MAX_INLINE_BYTES ? value.size : sizeof(void *);
    return string_set(entry_create(key, VALUE_STRING, inline_size), value, NULL);
}

static bool accepts_range(const struct entry *entry, const struct change *change) {
    (void)entry;
    return change->number <= MAX_STRING_BYTES - change->value.size;
}

static struct entry *write_range(struct entry *entry, const struct change *change,
                                 const struct value_context *context) {
    (void)context;
    struct bytes old = entry_string(entry);
    size_t offset = change->number;
    size_t size = offset + change->value.size > old.size ? offset + change->value.size : old.size;
    char *data;
    if (size > ENTRY_MAX_INLINE_BYTES) {
        struct long_string *string = entry->is_outside ? entry_outside(entry) : long_string_create(old);
        string = long_string_resize(string, size);
        entry = entry_set_outside(entry, string);
        data = string->data;
    } else {
        entry = entry_resize_inline(entry, size);
        data = entry_inline_room(entry);
    }
    if (offset > old.size)
        memset(data + old.size, 0, offset - old.size);
    memcpy(data + offset, change->value.data, change->value.size);
    return entry;
}

/* The cursor is an offset. The first chunk carries the key's deadline too. */
static uint64_t record(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder) {
    struct bytes value = entry_string(entry);
    size_t rest = value.size - cursor;
    bool is_last = rest <= SNAPSHOT_CHUNK_BYTES;
    recorder_add(recorder,
                 &(struct change){.kind = cursor == 0 ? CHANGE_SET_STRING : CHANGE_WRITE_RANGE,
                                  .db = to->db,
                                  .key = to->key,
                                  .value = {value.data + cursor, is_last ? rest : SNAPSHOT_CHUNK_BYTES},
                                  .number = cursor == 0 ? entry->deadline_ms : cursor});
    return is_last ? 0 : cursor + SNAPSHOT_CHUNK_BYTES;
}

const struct value_kind string_kind = {
    .name = "string",
    .inline_encoding = "embstr",
    .outside_encoding = "raw",
    .large_bytes = MEGABYTE,
    .destroy = free,
    .copy = long_string_copy,
    .bytes = long_string_bytes,
    .accepts = accepts_range,
    .edit = write_range,
    .record = record,
};
