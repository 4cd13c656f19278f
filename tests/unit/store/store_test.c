#include <stdio.h>

#include "node/base/memory.h"
#include "node/store/expiry.h"
#include "node/store/overdue.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

static int set_up(void **state) {
    *state = test_store_create(1);
    return 0;
}

static int tear_down(void **state) {
    test_store_destroy(*state);
    return 0;
}

static void fill(struct test_store *subject, const char *prefix, int count, uint64_t deadline_ms) {
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%d", prefix, i);
        test_store_set(subject, bytes_from_text(name), BYTES("value"), deadline_ms);
    }
}

static size_t stored(const struct test_store *subject) {
    return store_summarize(subject->store, 0, 0).key_count;
}

static bool is_visible(struct test_store *subject, struct bytes name) {
    return keyspace_find(&subject->keyspace, name, FIND_READ).entry != NULL;
}

static void a_key_lives_through_the_millisecond_of_its_deadline(void **state) {
    struct test_store *subject = *state;
    test_store_set(subject, BYTES("k"), BYTES("v"), TEST_START_MS + 5);
    subject->keyspace.now_ms = TEST_START_MS + 5;
    assert_true(is_visible(subject, BYTES("k")));
    subject->keyspace.now_ms++;
    assert_false(is_visible(subject, BYTES("k")));
}

static void a_read_leaves_the_deletion_for_afterwards(void **state) {
    struct test_store *subject = *state;
    test_store_set(subject, BYTES("k"), BYTES("v"), TEST_START_MS + 5);
    subject->keyspace.now_ms += 12;
    assert_false(is_visible(subject, BYTES("k")));
    assert_int_equal(stored(subject), 1);
    keyspace_expire_met(&subject->keyspace);
    assert_int_equal(stored(subject), 0);
    assert_int_equal(store_statistics(subject->store)->expiry_lag_ms.max, 7);
}

static void a_node_that_may_not_expire_only_hides(void **state) {
    struct test_store *subject = *state;
    fill(subject, "k", 1000, TEST_START_MS + 5);
    subject->keyspace.may_expire = false;
    subject->keyspace.now_ms += 6;
    assert_false(is_visible(subject, BYTES("k1")));
    assert_null(keyspace_random(&subject->keyspace));
    keyspace_expire_met(&subject->keyspace);
    assert_int_equal(stored(subject), 1000);
}

static void a_few_overdue_keys_are_counted_exactly(void **state) {
    struct test_store *subject = *state;
    fill(subject, "live", 20000, TEST_START_MS + 1);
    for (subject->keyspace.db = 0; subject->keyspace.db < 2; subject->keyspace.db++)
        fill(subject, "due", 100, TEST_START_MS);
    assert_int_equal(overdue_count(subject->store, TEST_START_MS), 0);
    assert_int_equal(overdue_count(subject->store, TEST_START_MS + 1), 200);
}

static void an_avalanche_is_estimated_while_it_is_worked_off(void **state) {
    enum { LIVE = 50000, DUE = 150000, TOLERANCE = DUE / 20 };
    struct test_store *subject = *state;
    fill(subject, "live", LIVE, DEADLINE_NONE);
    fill(subject, "due", DUE, TEST_START_MS);
    for (size_t left = DUE; left > 0; left = stored(subject) - LIVE) {
        assert_in_range(overdue_count(subject->store, TEST_START_MS + 1) + TOLERANCE, left,
                        left + 2 * (size_t)TOLERANCE);
        expire_earliest(subject->store, TEST_START_MS + 1);
    }
    assert_int_equal(overdue_count(subject->store, TEST_START_MS + 1), 0);
}

static void a_random_key_is_found_among_many_that_are_due(void **state) {
    struct test_store *subject = *state;
    fill(subject, "due", 2000, TEST_START_MS);
    test_store_set(subject, BYTES("live"), BYTES("v"), DEADLINE_NONE);
    subject->keyspace.may_expire = false;
    subject->keyspace.now_ms++;
    for (int i = 0; i < 20; i++)
        assert_true(bytes_equal(entry_key(keyspace_random(&subject->keyspace)), BYTES("live")));
}

static void the_farthest_deadline_survives_any_wall_offset(void **state) {
    struct test_store *subject = *state;
    static const int64_t offsets_ms[] = {-3600000, 0, 3600000};
    for (size_t i = 0; i < COUNT_OF(offsets_ms); i++) {
        struct change change = {.kind = CHANGE_WALL_OFFSET, .number = (uint64_t)offsets_ms[i]};
        store_apply(subject->store, &change, NULL, 0);
        uint64_t deadline_ms = keyspace_deadline_from_unix(&subject->keyspace, INT64_MAX);
        assert_true(deadline_ms != DEADLINE_NONE);
        assert_int_equal(keyspace_unix_from_deadline(&subject->keyspace, deadline_ms), INT64_MAX);
        assert_int_equal(keyspace_deadline_from_unix(&subject->keyspace, INT64_MIN), 0);
    }
}

static void sampling_goes_on_only_while_many_keys_are_due(void **state) {
    struct test_store *subject = *state;
    fill(subject, "far", 5000, TEST_START_MS + 9000);
    fill(subject, "near", 5000, TEST_START_MS + 5);
    uint32_t cursor = 0;
    assert_false(expire_sample(subject->store, 0, &cursor, TEST_START_MS));
    assert_int_equal(stored(subject), 10000);
    assert_true(expire_sample(subject->store, 0, &cursor, TEST_START_MS + 9001));
    assert_in_range(10000 - stored(subject), SAMPLE_KEYS, 2 * SAMPLE_KEYS);
}

static void a_snapshot_that_is_not_read_holds_bounded_memory(void **state) {
    struct test_store *subject = *state;
    fill(subject, "k", 20000, DEADLINE_NONE);
    struct snapshot *snapshot = snapshot_open(subject->store, 4 * KILOBYTE);
    struct bytes piece;
    assert_int_equal(snapshot_read(snapshot, &piece), SNAPSHOT_UNFINISHED);
    fill(subject, "k", 20000, DEADLINE_NONE);
    assert_int_equal(snapshot_read(snapshot, &piece), SNAPSHOT_ABANDONED);
    assert_int_equal(piece.size, 0);
    snapshot_close(snapshot);
}

static void new_keys_do_not_outrun_a_snapshot(void **state) {
    struct test_store *subject = *state;
    static const char value[4 * KILOBYTE];
    struct snapshot *snapshot = snapshot_open(subject->store, 16 * MEGABYTE);
    struct bytes piece;
    uint32_t count = 0;
    /* 2 MB at first, and half as much again before each read. */
    for (uint32_t goal = 512; count == 0 || snapshot_read(snapshot, &piece) == SNAPSHOT_UNFINISHED;
         goal += 256) {
        assert_true(count < 512 * 5);
        for (; count < goal; count++)
            test_store_set(subject, (struct bytes){(const char *)&count, sizeof count},
                           (struct bytes){value, sizeof value}, DEADLINE_NONE);
    }
    snapshot_close(snapshot);
}

static void a_large_value_goes_in_small_pieces_however_often_it_is_renamed(void **state) {
    struct test_store *subject = *state;
    struct test_store *copy = test_store_create(2);
    struct key key = keyspace_find(&subject->keyspace, BYTES("a"), FIND_WRITE);
    keyspace_write_range(&subject->keyspace, &key, 8 * MEGABYTE, BYTES("end"), CAUSE_SETRANGE);
    struct snapshot *snapshot = snapshot_open(subject->store, MEGABYTE);
    enum snapshot_state progress = SNAPSHOT_UNFINISHED;
    for (int reads = 0; progress == SNAPSHOT_UNFINISHED; reads++) {
        assert_true(reads < 200);
        struct key source =
            keyspace_find(&subject->keyspace, reads % 2 ? BYTES("b") : BYTES("a"), FIND_WRITE);
        struct key target =
            keyspace_find(&subject->keyspace, reads % 2 ? BYTES("a") : BYTES("b"), FIND_WRITE);
        keyspace_move(&subject->keyspace, &source, &target, CAUSE_RENAME);
        struct bytes piece;
        progress = snapshot_read(snapshot, &piece);
        assert_true(piece.size < MEGABYTE / 2);
        assert_null(replay(copy->store, piece, 0));
    }
    assert_stores_equal(subject, copy);
    snapshot_close(snapshot);
    test_store_destroy(copy);
}

static void replay_stops_where_the_copies_have_diverged(void **state) {
    struct test_store *subject = *state;
    struct test_store *other = test_store_create(2);
    test_store_set(subject, BYTES("k"), BYTES("v"), DEADLINE_NONE);
    store_set_recording(subject->store, true);
    struct key key = keyspace_find(&subject->keyspace, BYTES("k"), FIND_WRITE);
    keyspace_delete(&subject->keyspace, &key);
    assert_non_null(strstr(replay(other->store, store_take_recorded(subject->store), 0), "diverged"));
    test_store_destroy(other);
}

static void change_set(struct test_store *subject, enum change_kind kind, struct bytes member) {
    struct key key = keyspace_find(&subject->keyspace, BYTES("set"), FIND_WRITE);
    keyspace_change(&subject->keyspace, &key, &(struct change){.kind = kind, .field = member});
    keyspace_delete_if_empty(&subject->keyspace, &key);
}

static void a_diverged_replica_is_left_with_no_empty_collection(void **state) {
    struct test_store *subject = *state;
    struct test_store *other = test_store_create(2);
    store_set_recording(subject->store, true);
    change_set(subject, CHANGE_SET_ADD, BYTES("a"));
    change_set(subject, CHANGE_SET_REMOVE, BYTES("a"));
    change_set(subject, CHANGE_SET_ADD, BYTES("a"));
    assert_null(replay_commands(other->store, store_take_recorded(subject->store), 0));
    change_set(subject, CHANGE_SET_ADD, BYTES("missed"));
    store_take_recorded(subject->store);
    change_set(subject, CHANGE_SET_REMOVE, BYTES("a"));
    assert_non_null(
        strstr(replay_commands(other->store, store_take_recorded(subject->store), 0), "diverged"));
    assert_true(store_is_empty(other->store));
    test_store_destroy(other);
}

static void a_damaged_payload_is_refused_or_applied_without_harm(void **state) {
    struct test_store *subject = *state;
    store_set_recording(subject->store, true);
    fill(subject, "k", 5, TEST_START_MS + 5);
    struct key source = keyspace_find(&subject->keyspace, BYTES("k1"), FIND_WRITE);
    struct key target = keyspace_find_in(&subject->keyspace, 1, BYTES("k2"), FIND_WRITE);
    keyspace_move(&subject->keyspace, &source, &target, CAUSE_MOVE);
    keyspace_swap(&subject->keyspace, 0, 2);
    struct bytes payload = store_take_recorded(subject->store);

    struct test_store *other = test_store_create(2);
    for (size_t size = 1; size < payload.size; size++)
        assert_non_null(replay(other->store, (struct bytes){payload.data, size}, 0));
    assert_true(store_is_empty(other->store));
    size_t refusals = 0;
    for (size_t bit = 0; bit < payload.size * 8; bit++) {
        char *damaged = memory_copy_text(payload);
        damaged[bit / 8] = (char)(damaged[bit / 8] ^ 1 << bit % 8);
        refusals += replay(other->store, (struct bytes){damaged, payload.size}, 0) != NULL;
        free(damaged);
    }
    assert_true(refusals > payload.size);
    test_store_destroy(other);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_key_lives_through_the_millisecond_of_its_deadline),
        TEST(a_read_leaves_the_deletion_for_afterwards),
        TEST(a_node_that_may_not_expire_only_hides),
        TEST(a_few_overdue_keys_are_counted_exactly),
        TEST(an_avalanche_is_estimated_while_it_is_worked_off),
        TEST(a_random_key_is_found_among_many_that_are_due),
        TEST(the_farthest_deadline_survives_any_wall_offset),
        TEST(sampling_goes_on_only_while_many_keys_are_due),
        TEST(a_snapshot_that_is_not_read_holds_bounded_memory),
        TEST(new_keys_do_not_outrun_a_snapshot),
        TEST(a_large_value_goes_in_small_pieces_however_often_it_is_renamed),
        TEST(replay_stops_where_the_copies_have_diverged),
        TEST(a_diverged_replica_is_left_with_no_empty_collection),
        TEST(a_damaged_payload_is_refused_or_applied_without_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
