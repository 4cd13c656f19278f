#include "node/store/values/large_map.h"

#include "node/base/memory.h"
#include "node/store/values/field_tail.h"

enum { LONG_NAME_MARK = 0xff, BARE_STEP_BYTES = 16, BLOCK_ALIGNMENT = 8 };

/* How many steps long a bare member is, or 0 for an item that is not bare. */
static size_t bare_steps(const void *item) {
    return (uintptr_t)item % BLOCK_ALIGNMENT;
}

static char *block_of(const void *item) {
    return (char *)item - bare_steps(item);
}

static void free_item(void *item) {
    free(block_of(item));
}

static size_t name_offset(size_t name_size) {
    return name_size < LONG_NAME_MARK ? 1 : 1 + sizeof(uint32_t);
}

static struct bytes name_of(const void *item) {
    if (bare_steps(item) > 0)
        return (struct bytes){block_of(item), bare_steps(item) * BARE_STEP_BYTES};
    const char *bytes = item;
    uint32_t size = (unsigned char)bytes[0];
    if (size == LONG_NAME_MARK)
        memcpy(&size, bytes + 1, sizeof size);
    return (struct bytes){bytes + name_offset(size), size};
}

/* Returns the address after the name. */
static char *write_name(char *item, struct bytes name) {
    item[0] = (char)(name.size < LONG_NAME_MARK ? name.size : LONG_NAME_MARK);
    if (name.size >= LONG_NAME_MARK)
        memcpy(item + 1, &(uint32_t){(uint32_t)name.size}, sizeof(uint32_t));
    return mempcpy(item + name_offset(name.size), name.data, name.size);
}

static size_t tail_offset(const char *item) {
    size_t name_size = name_of(item).size;
    return name_offset(name_size) + name_size;
}

static uint64_t deadline_of(const void *item) {
    return tail_deadline_ms((const char *)item + tail_offset(item));
}

static size_t size_of(const struct large_map *map, const char *item) {
    if (bare_steps(item) > 0)
        return name_of(item).size;
    size_t offset = tail_offset(item);
    return map->has_tails ? (size_t)(element_skip(tail_value(item + offset)) - item) : offset;
}

struct large_map *large_map_create(enum value_type type, const struct hasher *hasher, uint64_t salt) {
    static const struct table_kind member_kind = {name_of, NULL}, field_kind = {name_of, deadline_of};
    bool has_tails = type == VALUE_HASH;
    struct large_map *map = memory_allocate(sizeof *map);
    *map = (struct large_map){.table = table_create(has_tails ? &field_kind : &member_kind, hasher, salt),
                              .has_tails = has_tails};
    return map;
}

static void *copy_item(void *map, const void *item) {
    size_t size = size_of(map, item);
    return (char *)memcpy(memory_allocate(size), block_of(item), size) + bare_steps(item);
}

void *large_map_copy(const void *value) {
    struct large_map *copy = memory_allocate(sizeof *copy);
    *copy = *(const struct large_map *)value;
    copy->table = table_copy(copy->table, copy_item, copy);
    return copy;
}

void large_map_destroy(void *value) {
    struct large_map *map = value;
    table_destroy(map->table, free_item);
    free(map);
}

size_t large_map_bytes(const void *value) {
    const struct large_map *map = value;
    return memory_rounded(sizeof *map) + table_bytes(map->table) + map->item_bytes;
}

const char *large_map_find(const struct large_map *map, struct bytes name) {
    return table_find(map->table, name, table_hash(map->table, name));
}

void large_map_read(const struct large_map *map, const char *item, struct field *field) {
    field->name.text = name_of(item);
    if (map->has_tails)
        tail_read(item + tail_offset(item), field);
    else
        tail_read_none(field);
}

static void count_deadline(struct large_map *map, uint64_t deadline_ms) {
    if (deadline_ms == DEADLINE_NONE)
        return;
    if (map->timed_count++ == 0 || deadline_ms > map->latest_ms) {
        map->latest_ms = deadline_ms;
        map->latest_count = 0;
    }
    map->latest_count += deadline_ms == map->latest_ms;
}

static void discount_deadline(struct large_map *map, uint64_t deadline_ms) {
    if (deadline_ms == DEADLINE_NONE)
        return;
    map->timed_count--;
    map->latest_count -= deadline_ms == map->latest_ms;
}

static void insert(struct large_map *map, struct bytes name, uint64_t hash, const struct tail_patch *patch) {
    size_t steps = name.size % BARE_STEP_BYTES == 0 ? name.size / BARE_STEP_BYTES : 0;
    bool is_bare = !map->has_tails && steps > 0 && steps < BLOCK_ALIGNMENT;
    size_t size = is_bare ? name.size : name_offset(name.size) + name.size + patch->size;
    char *item = memory_allocate(size);
    if (is_bare)
        item = (char *)memcpy(item, name.data, name.size) + steps;
    else
        tail_write(write_name(item, name), patch);
    table_insert(map->table, item, hash);
    map->item_bytes += memory_rounded(size);
    count_deadline(map, patch->deadline_ms);
}

/* Makes room for added bytes in place of the removed ones at the start of the tail. */
static char *splice_tail(struct large_map *map, char *item, uint64_t hash, size_t removed, size_t added) {
    size_t offset = tail_offset(item);
    size_t old_size = size_of(map, item);
    size_t rest = old_size - offset - removed;
    size_t size = offset + added + rest;
    char *spliced = memory_allocate(size);
    memcpy(spliced, item, offset);
    memcpy(spliced + offset + added, item + offset + removed, rest);
    table_replace(map->table, item, spliced, hash);
    free(item);
    map->item_bytes += memory_rounded(size) - memory_rounded(old_size);
    return spliced;
}

static void patch_tail(struct large_map *map, char *item, uint64_t hash, const struct tail_patch *patch) {
    size_t offset = tail_offset(item);
    size_t replaced = tail_patched_size(item + offset, patch);
    uint64_t old_ms = tail_deadline_ms(item + offset);
    if (replaced != patch->size)
        item = splice_tail(map, item, hash, replaced, patch->size);
    tail_write(item + offset, patch);

    discount_deadline(map, old_ms);
    count_deadline(map, patch->deadline_ms);
    if (patch->deadline_ms < old_ms)
        table_hasten(map->table, item, hash);
    else if (patch->deadline_ms > old_ms)
        table_tighten(map->table, item, hash, old_ms, patch->deadline_ms);
}

void large_map_write(struct large_map *map, const struct change *change) {
    struct tail_patch patch = tail_patch_for(change);
    uint64_t hash = table_hash(map->table, change->field);
    char *item = table_find(map->table, change->field, hash);
    if (item == NULL && change->kind != CHANGE_HASH_SET_DEADLINE)
        insert(map, change->field, hash, &patch);
    else if (item != NULL && map->has_tails)
        patch_tail(map, item, hash, &patch);
}

void large_map_remove(struct large_map *map, struct bytes name) {
    uint64_t hash = table_hash(map->table, name);
    char *item = table_find(map->table, name, hash);
    if (item == NULL)
        return;
    uint64_t deadline_ms = map->has_tails ? deadline_of(item) : DEADLINE_NONE;
    if (deadline_ms != DEADLINE_NONE)
        table_tighten(map->table, item, hash, deadline_ms, DEADLINE_NONE);
    discount_deadline(map, deadline_ms);
    table_remove(map->table, item, hash);
    map->item_bytes -= memory_rounded(size_of(map, item));
    free_item(item);
}
