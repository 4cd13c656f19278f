#include "node/store/table.h"

#include "node/base/memory.h"
#include "node/base/random.h"
#include "node/store/table_layout.h"
#include "tests/unit/unit.h"

enum { ITEMS = 30000 };

struct item {
    uint32_t key;
    uint64_t deadline_ms;
    bool is_present;
    unsigned visits;
};

struct fixture {
    struct hasher hasher;
    struct random random;
    struct table *table;
    struct item items[ITEMS];
};

static struct bytes key_of(const void *item) {
    return (struct bytes){(const char *)&((const struct item *)item)->key, sizeof(uint32_t)};
}

static uint64_t deadline_of(const void *item) {
    return ((const struct item *)item)->deadline_ms;
}

static const struct table_kind item_kind = {key_of, deadline_of};

static int set_up(void **state) {
    struct fixture *fixture = memory_allocate_zeroed(sizeof *fixture);
    fixture->hasher = hasher_from_seed(1);
    fixture->table = table_create(&item_kind, &fixture->hasher, 0);
    for (uint32_t i = 0; i < ITEMS; i++)
        fixture->items[i] = (struct item){.key = i, .deadline_ms = DEADLINE_NONE};
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    table_destroy(fixture->table, NULL);
    free(fixture);
    return 0;
}

static uint64_t hash_of(const struct fixture *fixture, const struct item *item) {
    return table_hash(fixture->table, key_of(item));
}

static void set_present(struct fixture *fixture, struct item *item, bool is_present) {
    uint64_t hash = hash_of(fixture, item);
    assert_ptr_equal(table_find(fixture->table, key_of(item), hash), item->is_present ? item : NULL);
    if (is_present && !item->is_present)
        table_insert(fixture->table, item, hash);
    if (!is_present && item->is_present)
        table_remove(fixture->table, item, hash);
    item->is_present = is_present;
}

static void set_all_present(struct fixture *fixture, size_t count, bool is_present) {
    for (size_t i = 0; i < count; i++)
        set_present(fixture, &fixture->items[i], is_present);
}

static struct item *random_item(struct fixture *fixture) {
    return &fixture->items[random_below(&fixture->random, ITEMS)];
}

static void count_visit(void *context, void *item) {
    (void)context;
    ((struct item *)item)->visits++;
}

static void finds_what_it_holds_while_it_grows_and_shrinks(void **state) {
    struct fixture *fixture = *state;
    static const unsigned percent_present[] = {95, 2, 50, 0, 100};
    for (size_t phase = 0; phase < COUNT_OF(percent_present); phase++) {
        for (int i = 0; i < 4 * ITEMS; i++)
            set_present(fixture, random_item(fixture),
                        random_below(&fixture->random, 100) < percent_present[phase]);
        size_t present = 0;
        for (size_t i = 0; i < ITEMS; i++)
            present += fixture->items[i].is_present;
        assert_int_equal(table_count(fixture->table), present);
    }
}

static void an_emptied_table_is_as_small_as_a_new_one(void **state) {
    struct fixture *fixture = *state;
    set_all_present(fixture, ITEMS, true);
    assert_true(fixture->table->depth >= 6);
    set_all_present(fixture, ITEMS, false);
    assert_int_equal(fixture->table->depth, 0);
    assert_int_equal(segment_at(fixture->table, 0)->bucket_count, 1);
}

/* Keeps the first tenth of the items, and moves the rest towards being present or absent during the scan. */
static void scan_while_resizing(struct fixture *fixture, bool grows) {
    set_all_present(fixture, grows ? ITEMS / 10 : ITEMS, true);
    size_t next = ITEMS / 10;
    uint32_t cursor = 0;
    do {
        cursor = table_scan(fixture->table, cursor, count_visit, NULL);
        for (int i = 0; i < 40 && next < ITEMS; i++)
            set_present(fixture, &fixture->items[next++], grows);
    } while (cursor != 0);
    assert_int_equal(next, ITEMS);
    for (size_t i = 0; i < ITEMS; i++)
        assert_in_range(fixture->items[i].visits, i < ITEMS / 10, 1);
}

static void a_scan_visits_each_lasting_item_once_while_the_table_grows(void **state) {
    scan_while_resizing(*state, true);
}

static void a_scan_visits_each_lasting_item_once_while_the_table_shrinks(void **state) {
    scan_while_resizing(*state, false);
}

static void a_timed_scan_misses_no_item_with_a_deadline(void **state) {
    struct fixture *fixture = *state;
    for (size_t i = 0; i < ITEMS; i += 500)
        fixture->items[i].deadline_ms = i % 1000 == 0 ? 7 : DEADLINE_NONE - 1;
    set_all_present(fixture, ITEMS, true);
    uint32_t cursor = 0;
    do
        cursor = table_scan_timed(fixture->table, cursor, count_visit, NULL);
    while (cursor != 0);
    size_t visits = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        assert_in_range(fixture->items[i].visits, i % 500 == 0, 1);
        visits += fixture->items[i].visits;
    }
    assert_true(visits < ITEMS / 2);
}

static void change_deadline(struct fixture *fixture, struct item *item, uint64_t deadline_ms) {
    bool is_earlier = deadline_ms < item->deadline_ms;
    item->deadline_ms = deadline_ms;
    if (is_earlier && item->is_present)
        table_hasten(fixture->table, item, hash_of(fixture, item));
}

static size_t remove_due(struct fixture *fixture, uint64_t now_ms) {
    size_t total = 0;
    while (deadline_is_due(table_earliest(fixture->table), now_ms)) {
        void *due[TABLE_MAX_DUE];
        size_t count = table_take_due(fixture->table, now_ms, due);
        for (size_t i = 0; i < count; i++) {
            assert_true(deadline_is_due(deadline_of(due[i]), now_ms));
            set_present(fixture, due[i], false);
        }
        total += count;
    }
    return total;
}

static void the_index_gives_up_exactly_the_due_items(void **state) {
    struct fixture *fixture = *state;
    size_t expired = 0;
    for (uint64_t now_ms = 1000; now_ms < 1300; now_ms++) {
        for (int i = 0; i < (now_ms < 1200 ? 600 : 0); i++) {
            struct item *item = random_item(fixture);
            uint64_t life_ms = random_below(&fixture->random, 100);
            change_deadline(fixture, item, life_ms < 90 ? now_ms + life_ms : DEADLINE_NONE);
            set_present(fixture, item, life_ms != 50);
        }
        expired += remove_due(fixture, now_ms);
        for (size_t i = 0; i < ITEMS; i++)
            if (fixture->items[i].is_present &&
                fixture->items[i].deadline_ms < table_earliest(fixture->table))
                fail_msg("item %zu is earlier than the table's bound", i);
    }
    assert_true(expired > ITEMS);
    assert_true(table_earliest(fixture->table) == DEADLINE_NONE);
}

static void copy_item(void *table, void *item) {
    table_insert(table, item, table_hash(table, key_of(item)));
}

/* The worst order: each segment first fills up with items that all have one home. */
static void items_may_arrive_in_the_order_of_their_positions(void **state) {
    struct fixture *fixture = *state;
    set_all_present(fixture, ITEMS, true);
    struct table *twin = table_create(&item_kind, &fixture->hasher, 0);
    uint32_t cursor = 0;
    do
        cursor = table_scan(fixture->table, cursor, copy_item, twin);
    while (cursor != 0);
    table_destroy(fixture->table, NULL);
    fixture->table = twin;
    assert_int_equal(table_count(twin), ITEMS);
    set_all_present(fixture, ITEMS, false);
    assert_int_equal(table_count(twin), 0);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(finds_what_it_holds_while_it_grows_and_shrinks),
        TEST(an_emptied_table_is_as_small_as_a_new_one),
        TEST(a_scan_visits_each_lasting_item_once_while_the_table_grows),
        TEST(a_scan_visits_each_lasting_item_once_while_the_table_shrinks),
        TEST(a_timed_scan_misses_no_item_with_a_deadline),
        TEST(the_index_gives_up_exactly_the_due_items),
        TEST(items_may_arrive_in_the_order_of_their_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
