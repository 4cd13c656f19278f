#include "node/store/values/packed_map.h"

#include "node/store/values/field_tail.h"

enum {
    COUNT_BYTES = sizeof(uint16_t),
    EARLIEST_BYTES = sizeof(uint64_t),
    /* Sets are searched more than they are read whole, so only members as short as integers go past this. */
    MAX_LONG_MEMBERS = 128,
};

size_t packed_map_count(const struct entry *entry) {
    uint16_t count = 0;
    if (entry->inline_size > 0)
        memcpy(&count, entry_inline(entry).data, sizeof count);
    return count;
}

static void set_count_to(struct entry *entry, size_t count) {
    memcpy(entry_inline_room(entry), &(uint16_t){(uint16_t)count}, COUNT_BYTES);
}

/* The offset after the last field. */
static size_t fields_end(const struct entry *entry) {
    return entry->inline_size - (entry->has_timed_fields ? (size_t)EARLIEST_BYTES : 0);
}

uint64_t packed_map_earliest_ms(const struct entry *entry) {
    uint64_t earliest_ms;
    memcpy(&earliest_ms, entry_inline(entry).data + fields_end(entry), sizeof earliest_ms);
    return earliest_ms;
}

const char *packed_map_first(const struct entry *entry) {
    return entry_inline(entry).data + (entry->inline_size > 0 ? COUNT_BYTES : 0);
}

const char *packed_map_read(const struct entry *entry, const char *at, struct field *field) {
    at = element_read(at, &field->name);
    if (entry->type == VALUE_HASH)
        return tail_read(at, field);
    tail_read_none(field);
    return at;
}

const char *packed_map_skip(const struct entry *entry, const char *at, uint64_t *deadline_ms) {
    at = element_skip(at);
    bool has_tail = entry->type == VALUE_HASH;
    *deadline_ms = has_tail ? tail_deadline_ms(at) : DEADLINE_NONE;
    return has_tail ? element_skip(tail_value(at)) : at;
}

static const char *find(const struct entry *entry, const struct encoded_element *name) {
    const char *end = entry_inline(entry).data + fields_end(entry);
    uint64_t deadline_ms;
    for (const char *at = packed_map_first(entry); at != end; at = packed_map_skip(entry, at, &deadline_ms))
        if (element_is_at(at, name))
            return at;
    return NULL;
}

const char *packed_map_find(const struct entry *entry, struct bytes name) {
    struct encoded_element encoded = element_encode(name);
    return find(entry, &encoded);
}

/* None is earlier than floor_ms, so one that has that deadline ends the search. */
static uint64_t find_earliest_ms(const struct entry *entry, uint64_t floor_ms) {
    uint64_t earliest_ms = DEADLINE_NONE;
    const char *at = packed_map_first(entry);
    for (size_t left = packed_map_count(entry); left > 0 && earliest_ms > floor_ms; left--) {
        uint64_t deadline_ms;
        at = packed_map_skip(entry, at, &deadline_ms);
        if (deadline_ms < earliest_ms)
            earliest_ms = deadline_ms;
    }
    return earliest_ms;
}

/* After one field's deadline has changed. */
static struct entry *retime(struct entry *entry, uint64_t old_ms, uint64_t new_ms) {
    if (old_ms == new_ms)
        return entry;
    uint64_t earliest_ms = entry->has_timed_fields ? packed_map_earliest_ms(entry) : DEADLINE_NONE;
    if (new_ms < earliest_ms)
        earliest_ms = new_ms;
    else if (old_ms == earliest_ms)
        earliest_ms = find_earliest_ms(entry, old_ms);

    size_t end = fields_end(entry);
    entry->has_timed_fields = earliest_ms != DEADLINE_NONE;
    if (!entry->has_timed_fields)
        return entry_resize_inline(entry, end);
    entry = entry_resize_inline(entry, end + EARLIEST_BYTES);
    memcpy(entry_inline_room(entry) + end, &earliest_ms, sizeof earliest_ms);
    return entry;
}

static bool is_small(const struct entry *entry, size_t count, size_t end) {
    if (count > PACKED_MAP_MAX_FIELDS || end > ENTRY_MAX_INLINE_BYTES - EARLIEST_BYTES)
        return false;
    return entry->type == VALUE_HASH || count <= MAX_LONG_MEMBERS ||
           end <= COUNT_BYTES + count * ELEMENT_MAX_HEAD_BYTES;
}

static bool append(struct entry **entry, const struct encoded_element *name, const struct tail_patch *patch) {
    size_t count = packed_map_count(*entry) + 1;
    size_t old_end = fields_end(*entry);
    size_t offset = old_end > 0 ? old_end : COUNT_BYTES;
    size_t end = offset + element_encoded_size(name) + patch->size;
    if (!is_small(*entry, count, end))
        return false;
    *entry = entry_splice_inline(*entry, old_end, 0, end - old_end);
    set_count_to(*entry, count);
    tail_write(element_write(entry_inline_room(*entry) + offset, name), patch);
    *entry = retime(*entry, DEADLINE_NONE, patch->deadline_ms);
    return true;
}

static bool patch_tail(struct entry **entry, const char *tail, const struct tail_patch *patch) {
    size_t offset = (size_t)(tail - entry_inline(*entry).data);
    size_t replaced = tail_patched_size(tail, patch);
    uint64_t old_ms = tail_deadline_ms(tail);
    if (!is_small(*entry, packed_map_count(*entry), fields_end(*entry) - replaced + patch->size))
        return false;
    *entry = entry_splice_inline(*entry, offset, replaced, patch->size);
    tail_write(entry_inline_room(*entry) + offset, patch);
    *entry = retime(*entry, old_ms, patch->deadline_ms);
    return true;
}

bool packed_map_write(struct entry **entry, const struct change *change) {
    struct encoded_element name = element_encode(change->field);
    struct tail_patch patch = tail_patch_for(change);
    const char *at = find(*entry, &name);
    if (at == NULL)
        return change->kind == CHANGE_HASH_SET_DEADLINE || append(entry, &name, &patch);
    return change->kind == CHANGE_SET_ADD || patch_tail(entry, at + element_encoded_size(&name), &patch);
}

struct entry *packed_map_remove(struct entry *entry, struct bytes name) {
    const char *at = packed_map_find(entry, name);
    if (at == NULL)
        return entry;
    uint64_t deadline_ms;
    size_t size = (size_t)(packed_map_skip(entry, at, &deadline_ms) - at);
    entry = entry_splice_inline(entry, (size_t)(at - entry_inline(entry).data), size, 0);
    set_count_to(entry, packed_map_count(entry) - 1);
    return retime(entry, deadline_ms, DEADLINE_NONE);
}
