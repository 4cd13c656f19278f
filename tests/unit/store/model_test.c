/* Random changes go to a store and to a plain array. A replica follows the store's log, and copies are made
 * by snapshots that run during the changes. All of them must agree. */
#include <stdio.h>

#include "node/base/memory.h"
#include "node/store/expiry.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "node/store/values/string.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { NAMES = 1500, HOT_NAMES = 12, STEPS = 15000, SEEDS = 4, COPIERS = 2, LONGEST_VALUE_BYTES = 200000 };

struct model_key {
    bool exists;
    uint64_t deadline_ms;
    struct buffer value;
};

struct copier {
    struct snapshot *snapshot;
    struct test_store *copy;
};

struct world {
    struct random random;
    struct model_key keys[TEST_DATABASES][NAMES];
    uint64_t expired_keys;
    struct test_store *primary, *replica;
    struct copier copiers[COPIERS];
    unsigned copies_checked;
    char names[NAMES][8];
    char noise[2 * LONGEST_VALUE_BYTES];
};

/* One key, as the store and the model have it. */
struct pick {
    struct key key;
    struct model_key *model;
    bool is_hot;
};

static uint64_t below(struct world *world, uint64_t bound) {
    return random_below(&world->random, bound);
}

static uint64_t now_ms(const struct world *world) {
    return world->primary->keyspace.now_ms;
}

static void forget(struct model_key *model) {
    buffer_release(&model->value);
    *model = (struct model_key){0};
}

static void expire_in_model(struct world *world, struct model_key *model) {
    if (model->exists && model->deadline_ms < now_ms(world)) {
        forget(model);
        world->expired_keys++;
    }
}

static struct pick look_up(struct world *world, unsigned db, size_t name, enum find_flags flags) {
    struct keyspace *keyspace = &world->primary->keyspace;
    struct pick pick = {keyspace_find_in(keyspace, db, bytes_from_text(world->names[name]), flags),
                        &world->keys[db][name], name < HOT_NAMES};
    keyspace_expire_met(keyspace);
    expire_in_model(world, pick.model);
    assert_int_equal(pick.key.entry != NULL, pick.model->exists);
    if (pick.key.entry != NULL) {
        assert_int_equal(pick.key.entry->deadline_ms, pick.model->deadline_ms);
        assert_true(bytes_equal(entry_string(pick.key.entry), buffer_bytes(&pick.model->value)));
    }
    return pick;
}

/* A few names get half the changes and all the large values, so that those change while they are in flight.
 */
static struct pick pick_key(struct world *world, enum find_flags flags) {
    size_t name = below(world, below(world, 2) ? NAMES : HOT_NAMES);
    return look_up(world, (unsigned)below(world, TEST_DATABASES), name, flags);
}

static size_t pick_size(struct world *world, const struct pick *pick) {
    if (pick->is_hot && below(world, 4) == 0)
        return below(world, LONGEST_VALUE_BYTES);
    return below(world, 20) == 0 ? ENTRY_MAX_INLINE_BYTES - 20 + below(world, 40) : below(world, 300);
}

static struct bytes pick_value(struct world *world, const struct pick *pick) {
    return (struct bytes){world->noise + below(world, LONGEST_VALUE_BYTES), pick_size(world, pick)};
}

static uint64_t pick_deadline(struct world *world) {
    return below(world, 3) == 0 ? DEADLINE_NONE : now_ms(world) + 1 + below(world, 3000);
}

static void set_model(struct model_key *model, struct bytes value, uint64_t deadline_ms) {
    forget(model);
    *model = (struct model_key){.exists = true, .deadline_ms = deadline_ms};
    buffer_append(&model->value, value);
}

static void set(struct world *world) {
    struct pick pick = pick_key(world, FIND_WRITE);
    set_model(pick.model, pick_value(world, &pick), pick_deadline(world));
    keyspace_set_string(&world->primary->keyspace, &pick.key, buffer_bytes(&pick.model->value),
                        pick.model->deadline_ms, CAUSE_SET);
}

static void write_range(struct world *world) {
    struct pick pick = pick_key(world, FIND_WRITE);
    struct bytes value = pick_value(world, &pick);
    size_t offset = pick_size(world, &pick);
    keyspace_write_range(&world->primary->keyspace, &pick.key, offset, value, CAUSE_SETRANGE);
    if (!pick.model->exists)
        set_model(pick.model, BYTES(""), DEADLINE_NONE);
    struct buffer *model = &pick.model->value;
    if (offset + value.size > model->size) {
        size_t extra = offset + value.size - model->size;
        memset(buffer_extend(model, extra), 0, extra);
    }
    memcpy(model->data + offset, value.data, value.size);
}

static void set_deadline(struct world *world) {
    struct pick pick = pick_key(world, FIND_WRITE);
    if (!pick.model->exists)
        return;
    pick.model->deadline_ms = below(world, 10) == 0 ? now_ms(world) - 1 : pick_deadline(world);
    keyspace_set_deadline(&world->primary->keyspace, &pick.key, pick.model->deadline_ms);
    expire_in_model(world, pick.model);
}

static void delete_key(struct world *world) {
    struct pick pick = pick_key(world, FIND_WRITE);
    if (pick.model->exists)
        keyspace_delete(&world->primary->keyspace, &pick.key);
    forget(pick.model);
}

static void transfer(struct world *world) {
    struct pick source = pick_key(world, FIND_WRITE);
    struct pick target = pick_key(world, FIND_WRITE);
    if (!source.model->exists || source.model == target.model)
        return;
    set_model(target.model, buffer_bytes(&source.model->value), source.model->deadline_ms);
    if (below(world, 3) == 0) {
        keyspace_copy(&world->primary->keyspace, &source.key, &target.key);
    } else {
        keyspace_move(&world->primary->keyspace, &source.key, &target.key, CAUSE_RENAME);
        forget(source.model);
    }
}

static void read_key(struct world *world) {
    pick_key(world, FIND_READ);
}

static void flush(struct world *world, unsigned db) {
    keyspace_flush(&world->primary->keyspace, db);
    for (size_t name = 0; name < NAMES; name++)
        forget(&world->keys[db][name]);
}

static void swap(struct world *world, unsigned db, unsigned other_db) {
    keyspace_swap(&world->primary->keyspace, db, other_db);
    for (size_t name = 0; name < NAMES; name++) {
        struct model_key key = world->keys[db][name];
        world->keys[db][name] = world->keys[other_db][name];
        world->keys[other_db][name] = key;
    }
}

static void expire_actively(struct world *world) {
    struct store *store = world->primary->store;
    while (deadline_is_due(store_earliest_ms(store), now_ms(world)))
        expire_earliest(store, now_ms(world));
    for (unsigned db = 0; db < TEST_DATABASES; db++) {
        struct database_summary expected = {0};
        uint64_t total_ttl_ms = 0;
        for (struct model_key *key = world->keys[db]; key < world->keys[db] + NAMES; key++) {
            expire_in_model(world, key);
            expected.key_count += key->exists;
            if (key->exists && key->deadline_ms != DEADLINE_NONE) {
                expected.timed_count++;
                total_ttl_ms += key->deadline_ms - now_ms(world);
            }
        }
        expected.average_ttl_ms = expected.timed_count > 0 ? total_ttl_ms / expected.timed_count : 0;
        struct database_summary actual = store_summarize(store, db, now_ms(world));
        assert_memory_equal(&actual, &expected, sizeof expected);
    }
    assert_int_equal(store_statistics(store)->expired_keys, world->expired_keys);
}

static void change_rarely(struct world *world) {
    unsigned db = (unsigned)below(world, TEST_DATABASES);
    uint64_t choice = below(world, 400);
    if (choice < 1)
        flush(world, db);
    else if (choice < 20)
        swap(world, db, (unsigned)below(world, TEST_DATABASES));
    else if (choice < 30)
        store_apply(world->primary->store, &(struct change){.kind = CHANGE_WALL_OFFSET, .number = -choice},
                    NULL, 0);
    else if (choice < 50)
        expire_actively(world);
    else
        world->primary->keyspace.now_ms += below(world, 8);
}

static void end_copy(struct copier *copier) {
    snapshot_close(copier->snapshot);
    test_store_destroy(copier->copy);
    *copier = (struct copier){0};
}

static void advance_copy(struct world *world, struct copier *copier) {
    if (copier->snapshot == NULL)
        *copier = (struct copier){snapshot_open(world->primary->store, SIZE_MAX),
                                  test_store_create(below(world, 99))};
    struct bytes piece;
    enum snapshot_state state = snapshot_read(copier->snapshot, &piece);
    assert_int_not_equal(state, SNAPSHOT_ABANDONED);
    assert_null(replay(copier->copy->store, piece, now_ms(world)));
    if (state == SNAPSHOT_FINISHED) {
        assert_stores_equal(world->primary, copier->copy);
        world->copies_checked++;
        end_copy(copier);
    }
}

static void ship_log(struct world *world) {
    /* Every key is due by the replica's clock, and none may go for that reason. */
    assert_null(replay(world->replica->store, store_take_recorded(world->primary->store), DEADLINE_NONE));
}

static struct world *world_create(uint64_t seed) {
    struct world *world = memory_allocate_zeroed(sizeof *world);
    world->random.state = seed;
    world->primary = test_store_create(seed);
    world->replica = test_store_create(seed + 100);
    store_set_recording(world->primary->store, true);
    for (size_t i = 0; i < NAMES; i++)
        snprintf(world->names[i], sizeof world->names[i], "%.0zu", i); /* The first is the empty name. */
    for (size_t i = 0; i < sizeof world->noise; i++)
        world->noise[i] = (char)random_next(&world->random);
    return world;
}

static void world_destroy(struct world *world) {
    for (size_t i = 0; i < COPIERS; i++)
        if (world->copiers[i].snapshot != NULL)
            end_copy(&world->copiers[i]);
    for (unsigned db = 0; db < TEST_DATABASES; db++)
        flush(world, db);
    test_store_destroy(world->primary);
    test_store_destroy(world->replica);
    free(world);
}

static void run_world(uint64_t seed) {
    static void (*const actions[])(struct world *) = {
        set, set, set, write_range, set_deadline, delete_key, transfer, transfer, read_key, change_rarely};
    struct world *world = world_create(seed);
    for (int step = 0; step < STEPS; step++) {
        actions[below(world, COUNT_OF(actions))](world);
        if (below(world, 15) == 0)
            advance_copy(world, &world->copiers[below(world, COPIERS)]);
        if (below(world, 50) == 0)
            ship_log(world);
    }
    expire_actively(world);
    for (unsigned db = 0; db < TEST_DATABASES; db++)
        for (size_t name = 0; name < NAMES; name++)
            look_up(world, db, name, FIND_READ);
    ship_log(world);
    assert_stores_equal(world->primary, world->replica);
    assert_int_equal(store_statistics(world->replica->store)->expired_keys, world->expired_keys);
    assert_true(world->copies_checked >= 3 && world->expired_keys > 100);
    world_destroy(world);
}

static void store_replica_and_snapshots_agree_with_the_model(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_world(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(store_replica_and_snapshots_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
