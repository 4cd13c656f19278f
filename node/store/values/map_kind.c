/* Sets and hashes as the store sees them: edits, the move from packed to large, and snapshots. */
#include "node/store/values/stored_map.h"
#include "node/store/values/value_kind.h"

enum {
    LARGE_BYTES = 32 * KILOBYTE, /* A thousand items or so, each of which is freed by itself. */
    RECORDED_PER_SCAN = 8,
};

/* Makes the change, whose db and key it leaves alone, into one that adds the field. */
static void describe(struct change *change, enum value_type type, const struct field *field) {
    change->kind = type == VALUE_HASH ? CHANGE_HASH_PUT : CHANGE_SET_ADD;
    change->field = field->name.text;
    if (type == VALUE_HASH) {
        change->value = field->value.text;
        change->number = field->deadline_ms;
    }
}

static bool move_field(void *context, const struct field *field) {
    struct large_map *map = context;
    struct change change = {0};
    describe(&change, map->has_tails ? VALUE_HASH : VALUE_SET, field);
    large_map_write(map, &change);
    return true;
}

static struct entry *unpack(struct entry *entry, const struct value_context *context) {
    struct large_map *map = large_map_create(entry->type, context->hasher, context->salt);
    map_each(entry, NOTHING_DUE_MS, move_field, map);
    return entry_set_outside(entry, map);
}

static struct entry *edit(struct entry *entry, const struct change *change,
                          const struct value_context *context) {
    bool removes = change->kind == CHANGE_SET_REMOVE || change->kind == CHANGE_HASH_REMOVE;
    if (!entry->is_outside) {
        if (removes)
            return packed_map_remove(entry, change->field);
        if (packed_map_write(&entry, change))
            return entry;
        entry = unpack(entry, context);
    }
    struct large_map *map = entry_outside(entry);
    if (removes)
        large_map_remove(map, change->field);
    else
        large_map_write(map, change);
    entry->has_timed_fields = map->timed_count > 0;
    return entry;
}

static const struct table *members(const void *value) {
    return ((const struct large_map *)value)->table;
}

static bool is_empty(const struct entry *entry) {
    return stored_map_count(entry) == 0;
}

struct recording {
    enum value_type type;
    struct change change;
    struct recorder *recorder;
};

static bool record_field(void *context, const struct field *field) {
    struct recording *recording = context;
    describe(&recording->change, recording->type, field);
    recorder_add(recording->recorder, &recording->change);
    return true;
}

/* The cursor is a scan's. An edit needs no translating: it names its field, and a later chunk may repeat it.
 */
static uint64_t record(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder) {
    struct recording recording = {entry->type, {.db = to->db, .key = to->key}, recorder};
    size_t goal = recorder_size(recorder) + SNAPSHOT_CHUNK_BYTES;
    do
        cursor =
            map_scan(entry, NOTHING_DUE_MS, (uint32_t)cursor, RECORDED_PER_SCAN, record_field, &recording);
    while (cursor != 0 && recorder_size(recorder) < goal);
    return cursor;
}

#define MAP_KIND(type_name)                                                                                  \
    {                                                                                                        \
        .name = (type_name), .inline_encoding = "packed", .outside_encoding = "hashtable",                   \
        .large_bytes = LARGE_BYTES, .destroy = large_map_destroy, .copy = large_map_copy,                    \
        .bytes = large_map_bytes, .members = members, .is_empty = is_empty, .edit = edit, .record = record,  \
    }

const struct value_kind set_kind = MAP_KIND("set"), hash_kind = MAP_KIND("hash");
