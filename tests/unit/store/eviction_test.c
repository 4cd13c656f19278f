#include "node/store/eviction.h"

#include <stdio.h>

#include "node/store/database.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { KEYS = 2000, FAR_MS = 100 * TEST_START_MS, NAME_BYTES = 16 };

static int set_up(void **state) {
    *state = test_store_create(1);
    return 0;
}

static int tear_down(void **state) {
    test_store_destroy(*state);
    return 0;
}

static struct bytes name_of(char room[NAME_BYTES], uint64_t number) {
    snprintf(room, NAME_BYTES, "%u", (unsigned)number);
    return bytes_from_text(room);
}

static void put(struct test_store *subject, uint64_t number, uint64_t deadline_ms) {
    test_store_set(subject, name_of((char[NAME_BYTES]){0}, number), BYTES("value"), deadline_ms);
}

static struct entry *find(struct test_store *subject, uint64_t number, enum find_flags flags) {
    return keyspace_find(&subject->keyspace, name_of((char[NAME_BYTES]){0}, number), flags).entry;
}

static size_t count_present(struct test_store *subject, unsigned first, unsigned end) {
    size_t count = 0;
    for (unsigned i = first; i < end; i++)
        count += find(subject, i, 0) != NULL;
    return count;
}

/* Stops early if nothing more can go. */
static void evict(struct test_store *subject, struct eviction_rules rules, uint64_t count) {
    struct eviction *eviction = eviction_create(subject->store, 1);
    eviction_configure(eviction, rules);
    while (store_statistics(subject->store)->evicted_keys < count &&
           eviction_step(eviction, subject->keyspace.now_ms))
        continue;
    eviction_destroy(eviction);
}

static void lru_tells_apart_accesses_within_one_second(void **state) {
    struct test_store *subject = *state;
    store_set_usage_rules(subject->store, (struct usage_rules){.detail = DETAIL_FRACTION});
    for (unsigned i = 0; i < KEYS; i++)
        put(subject, i, DEADLINE_NONE);
    subject->keyspace.now_ms += 100;
    for (unsigned i = 0; i < KEYS / 2; i++)
        find(subject, i, FIND_READ);
    evict(subject, (struct eviction_rules){EVICT_LEAST_USED, false, 5}, KEYS / 8);
    assert_int_equal(count_present(subject, 0, KEYS / 2), KEYS / 2);
    assert_int_equal(count_present(subject, 0, KEYS), KEYS - KEYS / 8);
}

static void lfu_keeps_keys_in_frequent_use_over_newer_ones(void **state) {
    struct test_store *subject = *state;
    store_set_usage_rules(subject->store, (struct usage_rules){DETAIL_FREQUENCY, 10, 0});
    for (unsigned i = 0; i < KEYS; i++) {
        put(subject, i, DEADLINE_NONE);
        if (i < KEYS / 4)
            find(subject, i, FIND_READ);
        subject->keyspace.now_ms += 10;
    }
    evict(subject, (struct eviction_rules){EVICT_LEAST_USED, false, 5}, KEYS / 4);
    assert_int_equal(count_present(subject, 0, KEYS / 4), KEYS / 4);
}

static void frequency_grows_slowly_and_decays_while_idle_time_is_kept(void **state) {
    struct test_store *subject = *state;
    const struct usage_rules rules = {DETAIL_FREQUENCY, 10, 60};
    store_set_usage_rules(subject->store, rules);
    put(subject, 0, DEADLINE_NONE);
    for (int i = 0; i < 1000; i++)
        find(subject, 0, FIND_READ);
    const struct entry *entry = find(subject, 0, 0);
    unsigned frequency = usage_frequency(entry, &rules, TEST_START_MS);
    assert_in_range(frequency, 12, 28);
    assert_int_equal(usage_frequency(entry, &rules, TEST_START_MS + 180000), frequency - 3);
    assert_int_equal(usage_frequency(entry, &rules, FAR_MS), 0);
    assert_int_equal(usage_idle_seconds(entry, TEST_START_MS + 180000), 180);
    assert_int_equal(usage_idle_seconds(entry, TEST_START_MS - 1000), 0);
}

static void keys_go_in_the_exact_order_of_their_deadlines_even_after_renewal(void **state) {
    struct test_store *subject = *state;
    for (unsigned i = 0; i < KEYS; i++) {
        put(subject, i, FAR_MS - i);
        put(subject, i, FAR_MS + i);
    }
    evict(subject, (struct eviction_rules){EVICT_NEAREST_DEADLINE, true, 5}, KEYS / 2);
    assert_int_equal(count_present(subject, 0, KEYS / 2), 0);
    assert_int_equal(count_present(subject, KEYS / 2, KEYS), KEYS / 2);
}

static void a_deadline_on_a_field_neither_exposes_its_hash_nor_shields_other_keys(void **state) {
    struct test_store *subject = *state;
    struct key hash = keyspace_find(&subject->keyspace, BYTES("hash"), FIND_WRITE);
    keyspace_change(&subject->keyspace, &hash,
                    &(struct change){
                        .kind = CHANGE_HASH_PUT, .field = BYTES("f"), .value = BYTES("v"), .number = FAR_MS});
    for (unsigned i = 0; i < KEYS; i++)
        put(subject, i, i % 100 == 0 ? FAR_MS + 1 : DEADLINE_NONE);
    evict(subject, (struct eviction_rules){EVICT_NEAREST_DEADLINE, true, 5}, KEYS);
    assert_int_equal(store_statistics(subject->store)->evicted_keys, KEYS / 100);
    assert_non_null(keyspace_find(&subject->keyspace, BYTES("hash"), 0).entry);
}

static void add_bytes(void *total, void *entry) {
    *(size_t *)total += entry_bytes(entry);
}

static size_t count_bytes(const struct store *store) {
    size_t total = 0;
    for (unsigned db = 0; db < TEST_DATABASES; db++) {
        const struct table *table = store_database(store, db)->table;
        total += table_bytes(table);
        table_each(table, add_bytes, &total, &(bool){false});
    }
    return total;
}

static void change_at_random(struct keyspace *keyspace, struct random *random) {
    char room[NAME_BYTES], other_room[NAME_BYTES];
    unsigned other_db = (unsigned)random_below(random, TEST_DATABASES);
    keyspace->db = (unsigned)random_below(random, TEST_DATABASES);
    struct key key = keyspace_find(keyspace, name_of(room, random_below(random, 300)), FIND_WRITE);
    struct key other =
        keyspace_find_in(keyspace, other_db, name_of(other_room, random_below(random, 300)), FIND_WRITE);
    bool may_transfer = key.entry != NULL && key.entry != other.entry;
    uint64_t choice = random_below(random, 1000);
    if (choice == 0)
        keyspace_flush(keyspace, keyspace->db);
    else if (choice < 10)
        keyspace_swap(keyspace, keyspace->db, other_db);
    else if (choice < 100 && may_transfer)
        keyspace_move(keyspace, &key, &other, CAUSE_MOVE);
    else if (choice < 200 && may_transfer)
        keyspace_copy(keyspace, &key, &other);
    else if (choice < 300)
        keyspace_set_string(keyspace, &key, other.name, keyspace->now_ms + choice, CAUSE_SET);
    else if (key.entry != NULL && key.entry->type == VALUE_STRING)
        keyspace_write_range(keyspace, &key, random_below(random, 12000), other.name, CAUSE_SETRANGE);
    else
        keyspace_change(keyspace, &key,
                        &(struct change){.kind = CHANGE_HASH_PUT,
                                         .field = other.name,
                                         .value = key.name,
                                         .number = keyspace->now_ms + choice});
}

static void the_running_total_of_bytes_survives_every_kind_of_change(void **state) {
    struct test_store *subject = *state;
    struct eviction *eviction = eviction_create(subject->store, 1);
    eviction_configure(eviction, (struct eviction_rules){EVICT_RANDOM, false, 5});
    struct random random = {1};
    for (int step = 1; step <= 20000; step++) {
        change_at_random(&subject->keyspace, &random);
        if (step % 10 == 0)
            eviction_step(eviction, ++subject->keyspace.now_ms);
        if (step % 200 == 0)
            assert_int_equal(store_bytes(subject->store), count_bytes(subject->store));
    }
    assert_true(store_statistics(subject->store)->evicted_keys > 0);
    eviction_destroy(eviction);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lru_tells_apart_accesses_within_one_second),
        TEST(lfu_keeps_keys_in_frequent_use_over_newer_ones),
        TEST(frequency_grows_slowly_and_decays_while_idle_time_is_kept),
        TEST(keys_go_in_the_exact_order_of_their_deadlines_even_after_renewal),
        TEST(a_deadline_on_a_field_neither_exposes_its_hash_nor_shields_other_keys),
        TEST(the_running_total_of_bytes_survives_every_kind_of_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
