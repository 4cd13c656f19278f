#include "node/store/values/hash.h"

#include <assert.h>

#include "node/store/values/stored_map.h"

enum { ENOUGH_DUE_FIELDS = 64 };

uint64_t hash_earliest_ms(const struct entry *entry) {
    const struct large_map *large = entry_outside(entry);
    return large != NULL ? table_earliest(large->table) : packed_map_earliest_ms(entry);
}

static bool note_earlier(void *context, const struct field *field) {
    uint64_t *earliest_ms = context;
    if (field->deadline_ms < *earliest_ms)
        *earliest_ms = field->deadline_ms;
    return true;
}

uint64_t hash_next_deadline_ms(const struct entry *entry, uint64_t now_ms) {
    if (!hash_has_due_fields(entry, now_ms))
        return hash_earliest_ms(entry);
    const struct large_map *large = entry_outside(entry);
    if (large != NULL)
        return table_next_deadline(large->table, now_ms);
    uint64_t earliest_ms = DEADLINE_NONE;
    map_each(entry, now_ms, note_earlier, &earliest_ms);
    return earliest_ms;
}

static bool note_later(void *context, const struct field *field) {
    uint64_t *latest_ms = context;
    if (field->deadline_ms > *latest_ms)
        *latest_ms = field->deadline_ms;
    return *latest_ms != DEADLINE_NONE;
}

uint64_t hash_latest_ms(const struct entry *entry) {
    const struct large_map *large = entry_outside(entry);
    if (large != NULL)
        return large->timed_count == table_count(large->table) ? large->latest_ms : DEADLINE_NONE;
    uint64_t latest_ms = 0;
    map_each(entry, NOTHING_DUE_MS, note_later, &latest_ms);
    return latest_ms;
}

static bool stop(void *context, const struct field *field) {
    (void)context;
    (void)field;
    return false;
}

bool hash_is_due(const struct entry *entry, uint64_t now_ms) {
    if (!hash_has_due_fields(entry, now_ms))
        return false;
    const struct large_map *large = entry_outside(entry);
    if (large != NULL) {
        uint64_t latest_ms = hash_latest_ms(entry);
        if (deadline_is_due(latest_ms, now_ms))
            return true;
        if (latest_ms == DEADLINE_NONE || large->latest_count > 0)
            return false;
    }
    return map_each(entry, now_ms, stop, NULL);
}

static void take_packed(const struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context) {
    const char *at = packed_map_first(entry);
    for (size_t left = packed_map_count(entry); left > 0; left--) {
        struct field field;
        at = packed_map_read(entry, at, &field);
        if (deadline_is_due(field.deadline_ms, now_ms))
            visit(context, &field);
    }
}

static_assert(ENOUGH_DUE_FIELDS + TABLE_MAX_DUE <= HASH_MAX_TAKEN, "the last batch may overshoot");

static void take_large(struct large_map *map, uint64_t now_ms, field_visitor *visit, void *context) {
    for (size_t taken = 0;
         taken < ENOUGH_DUE_FIELDS && deadline_is_due(table_earliest(map->table), now_ms);) {
        void *due[TABLE_MAX_DUE];
        size_t count = table_take_due(map->table, now_ms, due);
        for (size_t i = 0; i < count; i++) {
            struct field field;
            large_map_read(map, due[i], &field);
            visit(context, &field);
        }
        taken += count;
    }
}

void hash_take_due(struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context) {
    if (entry->is_outside)
        take_large(entry_outside(entry), now_ms, visit, context);
    else
        take_packed(entry, now_ms, visit, context);
}
