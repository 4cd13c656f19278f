#include "node/server/tracking/tracked_keys.h"

#include <stdatomic.h>
#include <sys/random.h>

#include "node/base/memory.h"
#include "node/store/table.h"

/* Its name follows the room for its serials, which are in rising order. */
struct tracked_key {
    uint64_t deadline_ms;
    size_t name_size;
    uint32_t count, capacity;
    uint64_t serials[];
};

struct tracked_keys {
    _Alignas(CACHE_LINE_BYTES) struct table *table;
    struct worker *reclaimer;
    struct tracked_keys_owner owner;
    struct random random;
    _Atomic size_t count, item_count;
};

static struct bytes name_of(const void *item) {
    const struct tracked_key *key = item;
    return (struct bytes){(const char *)(key->serials + key->capacity), key->name_size};
}

static uint64_t deadline_of(const void *key) {
    return ((const struct tracked_key *)key)->deadline_ms;
}

static const struct table_kind kind = {name_of, deadline_of};

struct tracked_keys *tracked_keys_create(const struct hasher *hasher, struct worker *reclaimer,
                                         struct tracked_keys_owner owner) {
    struct tracked_keys *keys = memory_allocate_lines(sizeof *keys);
    *keys = (struct tracked_keys){
        .table = table_create(&kind, hasher, (uintptr_t)keys), .reclaimer = reclaimer, .owner = owner};
    getentropy(&keys->random, sizeof keys->random);
    return keys;
}

static void destroy_table(void *table) {
    table_destroy(table, free);
}

void tracked_keys_destroy(struct tracked_keys *keys) {
    destroy_table(keys->table);
    free(keys);
}

static struct tracked_key *create_key(struct bytes name, uint32_t capacity, uint64_t deadline_ms) {
    struct tracked_key *key = memory_allocate(sizeof *key + capacity * sizeof(uint64_t) + name.size);
    *key = (struct tracked_key){.deadline_ms = deadline_ms, .name_size = name.size, .capacity = capacity};
    memcpy(key->serials + capacity, name.data, name.size);
    return key;
}

/* Where the serial is, or belongs. */
static uint32_t place_of(const struct tracked_key *key, uint64_t serial) {
    uint32_t low = 0, high = key->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (key->serials[middle] < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Leaves out the trackers that have gone, or a key that never changes would gather them for ever. */
static struct tracked_key *make_room(struct tracked_keys *keys, struct tracked_key *full, uint64_t hash) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < full->count; i++)
        if (keys->owner.is_present(keys->owner.context, full->serials[i]))
            full->serials[kept++] = full->serials[i];
    keys->item_count -= full->count - kept;
    struct tracked_key *key = create_key(name_of(full), 2 * kept + 1, full->deadline_ms);
    key->count = kept;
    memcpy(key->serials, full->serials, kept * sizeof(uint64_t));
    table_replace(keys->table, full, key, hash);
    free(full);
    return key;
}

static void add_serial(struct tracked_keys *keys, struct tracked_key *key, uint64_t hash, uint64_t serial) {
    uint32_t place = place_of(key, serial);
    if (place < key->count && key->serials[place] == serial)
        return;
    if (key->count == key->capacity) {
        key = make_room(keys, key, hash);
        place = place_of(key, serial);
    }
    memmove(key->serials + place + 1, key->serials + place, (key->count++ - place) * sizeof serial);
    key->serials[place] = serial;
    keys->item_count++;
}

bool tracked_keys_add(struct tracked_keys *keys, struct bytes name, uint64_t hash, uint64_t serial,
                      uint64_t deadline_ms) {
    struct tracked_key *key = table_find(keys->table, name, hash);
    bool is_new = key == NULL;
    if (is_new) {
        key = create_key(name, 1, deadline_ms);
        table_insert(keys->table, key, hash);
        keys->count++;
    } else if (deadline_ms < key->deadline_ms) {
        key->deadline_ms = deadline_ms;
        table_hasten(keys->table, key, hash);
    }
    add_serial(keys, key, hash, serial);
    return is_new;
}

static void drop(struct tracked_keys *keys, struct tracked_key *key, bool has_changed) {
    keys->owner.dropping(keys->owner.context, name_of(key), key->serials, key->count, has_changed);
    table_remove(keys->table, key, table_hash(keys->table, name_of(key)));
    keys->count--;
    keys->item_count -= key->count;
    free(key);
}

void tracked_keys_drop_changed(struct tracked_keys *keys, struct bytes name, uint64_t hash) {
    struct tracked_key *key = table_find(keys->table, name, hash);
    if (key != NULL)
        drop(keys, key, true);
}

void tracked_keys_drop_random(struct tracked_keys *keys) {
    drop(keys, table_random(keys->table, &keys->random), false);
}

bool tracked_keys_drop_due(struct tracked_keys *keys, uint64_t now_ms) {
    if (!deadline_is_due(table_earliest(keys->table), now_ms))
        return false;
    void *due[TABLE_MAX_DUE];
    size_t count = table_take_due(keys->table, now_ms, due);
    for (size_t i = 0; i < count; i++)
        drop(keys, due[i], false);
    return true;
}

void tracked_keys_clear(struct tracked_keys *keys) {
    if (keys->count == 0)
        return;
    struct table *old = keys->table;
    keys->table = table_create_like(old);
    keys->count = keys->item_count = 0;
    worker_submit(keys->reclaimer, destroy_table, old);
}

uint64_t tracked_keys_earliest_ms(const struct tracked_keys *keys) {
    return table_earliest(keys->table);
}

size_t tracked_keys_count(const struct tracked_keys *keys) {
    return keys->count;
}

size_t tracked_keys_item_count(const struct tracked_keys *keys) {
    return keys->item_count;
}
