#include "node/store/values/map.h"

#include "node/store/values/hash.h"
#include "node/store/values/stored_map.h"

static bool count_field(void *count, const struct field *field) {
    (void)field;
    ++*(size_t *)count;
    return true;
}

size_t map_count(const struct entry *entry, uint64_t now_ms) {
    if (entry == NULL)
        return 0;
    if (!hash_has_due_fields(entry, now_ms))
        return stored_map_count(entry);
    const struct large_map *large = entry_outside(entry);
    if (large != NULL)
        return table_count(large->table) - table_count_due(large->table, now_ms);
    size_t count = 0;
    map_each(entry, now_ms, count_field, &count);
    return count;
}

bool map_find(const struct entry *entry, struct bytes name, uint64_t now_ms, struct field *field) {
    if (entry == NULL)
        return false;
    const char *at =
        entry->is_outside ? large_map_find(entry_outside(entry), name) : packed_map_find(entry, name);
    if (at == NULL)
        return false;
    stored_map_read(entry, at, field);
    return !deadline_is_due(field->deadline_ms, now_ms);
}

static bool each_packed(const struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context) {
    const char *at = packed_map_first(entry);
    for (size_t left = packed_map_count(entry); left > 0; left--) {
        struct field field;
        at = packed_map_read(entry, at, &field);
        if (!deadline_is_due(field.deadline_ms, now_ms) && !visit(context, &field))
            return false;
    }
    return true;
}

/* A way through a large map. */
struct walk {
    const struct large_map *map;
    uint64_t now_ms;
    field_visitor *visit;
    void *context;
    bool is_stopped;
};

static void visit_item(void *context, void *item) {
    struct walk *walk = context;
    struct field field;
    large_map_read(walk->map, item, &field);
    if (!walk->is_stopped && !deadline_is_due(field.deadline_ms, walk->now_ms))
        walk->is_stopped = !walk->visit(walk->context, &field);
}

bool map_each(const struct entry *entry, uint64_t now_ms, field_visitor *visit, void *context) {
    if (entry == NULL)
        return true;
    if (!entry->is_outside)
        return each_packed(entry, now_ms, visit, context);
    struct walk walk = {.map = entry_outside(entry), .now_ms = now_ms, .visit = visit, .context = context};
    table_each(walk.map->table, visit_item, &walk, &walk.is_stopped);
    return !walk.is_stopped;
}

uint32_t map_scan(const struct entry *entry, uint64_t now_ms, uint32_t cursor, size_t count,
                  field_visitor *visit, void *context) {
    if (entry == NULL || !entry->is_outside) {
        map_each(entry, now_ms, visit, context);
        return 0;
    }
    struct walk walk = {.map = entry_outside(entry), .now_ms = now_ms, .visit = visit, .context = context};
    return table_scan_some(walk.map->table, cursor, count, visit_item, &walk);
}
