/* Random changes go to sets and hashes and to plain arrays, while time passes. A replica follows the log, and
 * copies are made by snapshots that run during the changes. All of them must agree. */
#include <stdio.h>

#include "node/base/memory.h"
#include "node/store/expiry.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "node/store/values/hash.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { KEYS = 4, FIELDS = 1500, STEPS = 700, SEEDS = 3, NOISE_BYTES = 20000, NAME_BYTES = 320 };

struct model_field {
    bool exists;
    uint64_t deadline_ms;
    struct bytes value;
};

struct model_map {
    enum value_type type;
    bool is_all_timed;
    size_t breadth; /* It uses only so many of the names. */
    struct model_field fields[FIELDS];
};

struct world {
    struct random random;
    struct model_map maps[KEYS];
    struct test_store *primary, *replica, *copy;
    struct snapshot *snapshot;
    unsigned copies_checked;
    char names[FIELDS][NAME_BYTES];
    char noise[NOISE_BYTES];
};

static const char *const key_names[KEYS] = {"a", "b", "c", "d"};

static uint64_t below(struct world *world, uint64_t bound) {
    return random_below(&world->random, bound);
}

static uint64_t now_ms(const struct world *world) {
    return world->primary->keyspace.now_ms;
}

static struct key find(struct test_store *subject, size_t key, enum find_flags flags) {
    return keyspace_find(&subject->keyspace, bytes_from_text(key_names[key]), flags);
}

static void apply(struct test_store *subject, size_t key, struct change change) {
    struct key found = find(subject, key, FIND_WRITE);
    if (found.entry != NULL || change_shape(change.kind).creates)
        keyspace_change(&subject->keyspace, &found, &change);
    keyspace_delete_if_empty(&subject->keyspace, &found);
}

static void start_afresh(struct world *world, size_t key) {
    static const size_t breadths[] = {8, 200, FIELDS, FIELDS};
    apply(world->primary, key, (struct change){.kind = CHANGE_DELETE});
    world->maps[key] = (struct model_map){.type = below(world, 4) == 0 ? VALUE_SET : VALUE_HASH,
                                          .is_all_timed = below(world, 2) == 0,
                                          .breadth = breadths[below(world, COUNT_OF(breadths))]};
}

static bool is_live(const struct world *world, const struct model_field *field) {
    return field->exists && field->deadline_ms >= now_ms(world);
}

static struct bytes pick_value(struct world *world) {
    if (below(world, 3) == 0)
        return bytes_from_text(world->names[below(world, FIELDS)]);
    size_t size = below(world, below(world, 30) == 0 ? NOISE_BYTES / 2 : 20);
    return (struct bytes){world->noise + below(world, NOISE_BYTES / 2), size};
}

static void edit_field(struct world *world, size_t key, unsigned removal_percent) {
    struct model_map *map = &world->maps[key];
    size_t index = below(world, map->breadth);
    struct model_field *field = &map->fields[index];
    struct change change = {.field = bytes_from_text(world->names[index])};
    bool is_timed = map->is_all_timed || below(world, 3) == 0;
    uint64_t deadline_ms = is_timed ? now_ms(world) + below(world, 400) : DEADLINE_NONE;
    if (below(world, 100) < removal_percent) {
        change.kind = map->type == VALUE_SET ? CHANGE_SET_REMOVE : CHANGE_HASH_REMOVE;
        field->exists = false;
    } else if (map->type == VALUE_SET) {
        change.kind = CHANGE_SET_ADD;
        *field = (struct model_field){true, DEADLINE_NONE, BYTES("")};
    } else if (below(world, 3) == 0 && (is_live(world, field) || !field->exists)) {
        change.kind = CHANGE_HASH_SET_DEADLINE;
        change.number = field->deadline_ms = deadline_ms;
    } else {
        *field = (struct model_field){true, deadline_ms, pick_value(world)};
        change = (struct change){CHANGE_HASH_PUT, .field = change.field, .value = field->value,
                                 .number = deadline_ms};
    }
    apply(world->primary, key, change);
}

static void transfer(struct world *world, size_t from) {
    size_t to = (from + 1 + below(world, KEYS - 1)) % KEYS;
    struct key source = find(world->primary, from, FIND_WRITE), target = find(world->primary, to, FIND_WRITE);
    if (source.entry == NULL)
        return;
    world->maps[to] = world->maps[from];
    if (below(world, 2) == 0) {
        keyspace_copy(&world->primary->keyspace, &source, &target);
    } else {
        keyspace_move(&world->primary->keyspace, &source, &target, CAUSE_RENAME);
        start_afresh(world, from);
    }
}

/* Afterwards, nothing that is stored is due. */
static void expire_actively(struct world *world) {
    struct store *store = world->primary->store;
    uint32_t cursor = 0;
    if (below(world, 2) == 0)
        while (expire_earliest(store, now_ms(world)))
            continue;
    else
        while (expire_sample(store, 0, &cursor, now_ms(world)))
            continue;
    for (size_t key = 0; key < KEYS; key++) {
        struct bytes name = bytes_from_text(key_names[key]);
        const struct entry *entry = store_look_up(store, 0, name).entry;
        assert_true(entry == NULL || !(entry_is_empty(entry) || hash_has_due_fields(entry, now_ms(world))));
    }
}

/* Each name starts with its index. */
static size_t index_of(const struct field *field) {
    size_t index = 0;
    struct bytes name = field->name.text;
    for (size_t i = 0; i < name.size && name.data[i] != '-'; i++)
        index = index * 10 + (size_t)(name.data[i] - '0');
    return index;
}

struct tally {
    const struct world *world;
    const struct model_map *map;
    bool seen[FIELDS];
    size_t count;
};

static bool tally_field(void *context, const struct field *field) {
    struct tally *tally = context;
    size_t index = index_of(field);
    const struct model_field *model = &tally->map->fields[index];
    assert_true(is_live(tally->world, model) && !tally->seen[index]);
    assert_true(bytes_equal(field->value.text, model->value));
    assert_int_equal(field->deadline_ms, model->deadline_ms);
    tally->seen[index] = true;
    tally->count++;
    return true;
}

/* Returns how many fields are live. */
static size_t check_lookups(const struct world *world, const struct model_map *map,
                            const struct entry *entry) {
    size_t live_count = 0;
    for (size_t i = 0; i < map->breadth; i++) {
        struct field field;
        bool is_found = map_find(entry, bytes_from_text(world->names[i]), now_ms(world), &field);
        assert_int_equal(is_found, is_live(world, &map->fields[i]));
        live_count += is_found;
    }
    assert_int_equal(entry != NULL, live_count > 0);
    assert_int_equal(map_count(entry, now_ms(world)), live_count);
    return live_count;
}

static bool note_earlier(void *context, const struct field *field) {
    uint64_t *earliest_ms = context;
    if (field->deadline_ms < *earliest_ms)
        *earliest_ms = field->deadline_ms;
    return true;
}

static void check_map(struct world *world, struct test_store *subject, size_t key) {
    const struct entry *entry = find(subject, key, FIND_PEEK).entry;
    size_t live_count = check_lookups(world, &world->maps[key], entry);
    struct tally each = {.world = world, .map = &world->maps[key]}, scanned = each, drawn = each;
    map_each(entry, now_ms(world), tally_field, &each);
    uint32_t cursor = 0;
    do
        cursor = map_scan(entry, now_ms(world), cursor, 10, tally_field, &scanned);
    while (cursor != 0);
    struct map_draw draw = {&world->random, below(world, live_count / (1 + below(world, 5)) + 1), true};
    map_draw(entry, now_ms(world), draw, tally_field, &drawn);
    assert_int_equal(each.count, live_count);
    assert_int_equal(scanned.count, live_count);
    assert_int_equal(drawn.count, draw.count);

    uint64_t earliest_ms = DEADLINE_NONE;
    map_each(entry, NOTHING_DUE_MS, note_earlier, &earliest_ms);
    assert_int_equal(entry != NULL && entry->has_timed_fields ? hash_earliest_ms(entry) : DEADLINE_NONE,
                     earliest_ms);
}

static void check_nodes(struct world *world, size_t key) {
    struct store *primary = world->primary->store, *replica = world->replica->store;
    assert_null(replay(replica, store_take_recorded(primary), now_ms(world)));
    world->replica->keyspace.now_ms = now_ms(world);
    check_map(world, below(world, 2) == 0 ? world->primary : world->replica, key);
    assert_int_equal(store_statistics(replica)->expired_fields, store_statistics(primary)->expired_fields);
    size_t timed_hash_count = 0;
    for (size_t i = 0; i < KEYS; i++) {
        struct bytes name = bytes_from_text(key_names[i]);
        const struct entry *entry = store_look_up(replica, 0, name).entry;
        timed_hash_count += entry != NULL && entry->has_timed_fields;
    }
    assert_int_equal(store_summarize(replica, 0, 0).timed_hash_count, timed_hash_count);
}

static void end_copy(struct world *world) {
    snapshot_close(world->snapshot);
    test_store_destroy(world->copy);
    world->snapshot = NULL;
}

static void advance_copy(struct world *world) {
    if (world->snapshot == NULL) {
        world->snapshot = snapshot_open(world->primary->store, SIZE_MAX);
        world->copy = test_store_create(below(world, 99));
    }
    struct bytes piece;
    enum snapshot_state state = snapshot_read(world->snapshot, &piece);
    assert_null(replay(world->copy->store, piece, now_ms(world)));
    if (state == SNAPSHOT_FINISHED) {
        assert_stores_equal(world->primary, world->copy);
        world->copies_checked++;
        end_copy(world);
    }
}

static void take_step(struct world *world) {
    size_t key = below(world, KEYS);
    uint64_t choice = below(world, 100);
    if (choice < 45) {
        unsigned removal_percent = choice < 8 ? 95 : 5;
        for (size_t left = below(world, world->maps[key].breadth / 3) + 1; left > 0; left--)
            edit_field(world, key, removal_percent);
    } else if (choice < 60) {
        world->primary->keyspace.now_ms += below(world, choice < 48 ? 500 : 30);
    } else if (choice < 64) {
        expire_actively(world);
    } else if (choice < 68) {
        transfer(world, key);
    } else if (choice < 71) {
        start_afresh(world, key);
    } else if (choice < 81) {
        advance_copy(world);
    } else {
        check_nodes(world, key);
    }
}

static struct world *world_create(uint64_t seed) {
    struct world *world = memory_allocate_zeroed(sizeof *world);
    world->random.state = seed;
    world->primary = test_store_create(seed);
    world->replica = test_store_create(seed + 100);
    world->replica->keyspace.may_expire = false;
    store_set_recording(world->primary->store, true);
    /* The first name is empty, half of them are integers, and some are about as long as a byte can count. */
    for (int i = 1; i < FIELDS; i++)
        snprintf(world->names[i], NAME_BYTES, i % 2 ? "%d" : "%d-%*s", i, i % 10 ? 0 : 245 + i / 10 % 20, "");
    for (size_t i = 0; i < NOISE_BYTES; i++)
        world->noise[i] = (char)random_next(&world->random);
    for (size_t key = 0; key < KEYS; key++)
        start_afresh(world, key);
    return world;
}

static void maps_agree_with_the_model_on_every_node(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct world *world = world_create(seed);
        for (int step = 0; step < STEPS; step++)
            take_step(world);
        assert_true(world->copies_checked > 0 && store_statistics(world->primary->store)->expired_fields > 0);
        if (world->snapshot != NULL)
            end_copy(world);
        test_store_destroy(world->primary);
        test_store_destroy(world->replica);
        free(world);
    }
}

static void put_numbered(struct test_store *subject, int64_t first, int64_t end, uint64_t deadline_ms) {
    for (int64_t i = first; i < end; i++) {
        char text[INTEGER_MAX_TEXT_BYTES];
        struct bytes name = {text, integer_format(text, i)};
        apply(subject, 0,
              (struct change){CHANGE_HASH_PUT, .field = name, .value = name, .number = deadline_ms});
    }
}

static bool count_draw(void *counts, const struct field *field) {
    ((unsigned *)counts)[index_of(field)]++;
    return true;
}

static void every_field_is_drawn_about_as_often_as_any_other(void **state) {
    (void)state;
    enum { DRAWS_PER_FIELD = 100 };
    struct test_store *subject = test_store_create(1);
    for (int64_t count = 15; count <= FIELDS; count *= 10) {
        put_numbered(subject, 0, count, DEADLINE_NONE);
        unsigned counts[FIELDS] = {0};
        struct map_draw draw = {&subject->keyspace.random, (size_t)count * DRAWS_PER_FIELD, false};
        map_draw(find(subject, 0, FIND_PEEK).entry, NOTHING_DUE_MS, draw, count_draw, counts);
        for (int64_t i = 0; i < count; i++)
            assert_in_range(counts[i], DRAWS_PER_FIELD / 2, DRAWS_PER_FIELD * 3 / 2);
    }
    test_store_destroy(subject);
}

static void a_mass_expiry_in_one_hash_goes_in_small_steps(void **state) {
    (void)state;
    enum { DUE_FIELDS = 10000, MOST_PER_STEP = 1000 };
    struct test_store *subject = test_store_create(1);
    put_numbered(subject, 0, 1, DEADLINE_NONE);
    size_t least_bytes = entry_bytes(find(subject, 0, FIND_PEEK).entry);
    put_numbered(subject, 1, 1 + DUE_FIELDS, TEST_START_MS);
    const uint64_t *expired = &store_statistics(subject->store)->expired_fields;
    for (bool has_more = true; has_more;) {
        uint64_t before = *expired;
        has_more = expire_earliest(subject->store, TEST_START_MS + 1);
        assert_in_range(*expired - before, 0, MOST_PER_STEP);
    }
    assert_int_equal(*expired, DUE_FIELDS);
    assert_in_range(entry_bytes(find(subject, 0, FIND_PEEK).entry), least_bytes, 4 * KILOBYTE);
    test_store_destroy(subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_agree_with_the_model_on_every_node),
        cmocka_unit_test(every_field_is_drawn_about_as_often_as_any_other),
        cmocka_unit_test(a_mass_expiry_in_one_hash_goes_in_small_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
