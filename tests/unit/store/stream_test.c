#include "node/store/values/stream.h"

#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "node/store/values/stream_changes.h"
#include "node/store/values/value_kind.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { MAX_ITEMS = 1 << 16, NAME_COUNT = 4, ITEMS_PER_MS = 7 };

/* Item n has the id id_of(n), and fields that follow from n. */
struct trial {
    struct test_store *subject;
    struct random random;
    bool is_present[MAX_ITEMS];
    size_t first, end;
    struct buffer scratch;
};

static struct stream_id id_of(size_t number) {
    return (struct stream_id){1 + number / ITEMS_PER_MS, number % ITEMS_PER_MS};
}

static struct stream_item item_of(size_t number) {
    static const char large[2 + 5000] = "\x88\x27";
    return (struct stream_item){id_of(number), number % 11 == 0 ? BYTES("\5other") : BYTES("\4name"),
                                number % 301 == 0 ? (struct bytes){large, sizeof large}
                                : number % 2 == 0 ? BYTES("\0")
                                                  : BYTES("\020sixteen letters!")};
}

static struct key find(struct trial *trial) {
    return keyspace_find(&trial->subject->keyspace, BYTES("stream"), FIND_WRITE);
}

static const struct stream *stream_in(struct trial *trial) {
    return stream_of(find(trial).entry);
}

static void apply(struct trial *trial, struct change change) {
    struct key key = find(trial);
    assert_true(stream_kind.accepts(key.entry, &change));
    keyspace_change(&trial->subject->keyspace, &key, &change);
}

static void apply_at(struct trial *trial, enum change_kind kind, struct bytes group, size_t number) {
    struct stream_id id = id_of(number);
    apply(trial, (struct change){.kind = kind, .field = group, .number = id.ms, .count = id.sequence});
}

static size_t draw(struct trial *trial, size_t bound) {
    return random_below(&trial->random, bound);
}

static struct bytes draw_name(struct trial *trial) {
    return (struct bytes){&"abcd"[draw(trial, NAME_COUNT)], 1};
}

static void add(struct trial *trial, size_t count) {
    for (; count > 0; count--) {
        assert_true(trial->end < MAX_ITEMS);
        struct stream_item item = item_of(trial->end);
        trial->is_present[trial->end++] = true;
        apply(trial, stream_add_change(&item));
    }
}

static void deliver(struct trial *trial, size_t count) {
    struct bytes group = draw_name(trial), consumer = draw_name(trial);
    apply(trial, stream_group_change(group, id_of(trial->end), (int64_t)count, &trial->scratch));
    apply(trial, stream_consumer_change(group, consumer, (int64_t)count, STREAM_UNKNOWN));
    for (; count > 0; count--) {
        struct stream_delivery delivery = {id_of(draw(trial, trial->end)), consumer, 5, (int64_t)count};
        apply(trial, stream_pending_change(group, &delivery, &trial->scratch));
    }
}

static void edit_groups(struct trial *trial) {
    struct bytes name = draw_name(trial), consumer = draw_name(trial);
    const struct stream_group *group = stream_find_group(stream_in(trial), name);
    size_t choice = draw(trial, 30);
    if (group == NULL || choice > 10)
        deliver(trial, draw(trial, 100));
    else if (choice == 0)
        apply(trial, (struct change){.kind = CHANGE_GROUP_REMOVE, .field = name});
    else if (choice == 1 && stream_find_consumer(group, consumer) != NULL)
        apply(trial, (struct change){.kind = CHANGE_CONSUMER_REMOVE, .field = name, .value = consumer});
    else
        for (int i = 0; i < 50; i++)
            apply_at(trial, CHANGE_PENDING_REMOVE, name, draw(trial, trial->end));
}

static void remove_items(struct trial *trial, size_t first, size_t end) {
    for (size_t i = first; i < end && i < trial->end; i++) {
        trial->is_present[i] = false;
        apply_at(trial, CHANGE_STREAM_REMOVE, (struct bytes){0}, i);
    }
}

static void edit_at_random(struct trial *trial) {
    size_t choice = draw(trial, 8), at = draw(trial, trial->end);
    if (choice == 0) {
        remove_items(trial, at, at + draw(trial, 220));
    } else if (choice == 1 && trial->first + 150 < trial->end) {
        for (size_t count = 1 + draw(trial, 150); count > 0; count--)
            trial->is_present[trial->first++] = false;
        apply_at(trial, CHANGE_STREAM_TRIM, (struct bytes){0}, trial->first - 1);
    } else if (choice < 4) {
        add(trial, draw(trial, 150));
    } else {
        edit_groups(trial);
    }
}

static struct trial *trial_create(uint64_t seed, size_t length) {
    struct trial *trial = test_calloc(1, sizeof *trial);
    trial->subject = test_store_create(seed);
    trial->random = (struct random){seed};
    add(trial, length);
    return trial;
}

static void trial_destroy(struct trial *trial) {
    test_store_destroy(trial->subject);
    buffer_release(&trial->scratch);
    test_free(trial);
}

static void assert_range_is_true(struct trial *trial, size_t first, size_t last, bool is_backward) {
    struct stream_iterator iterator;
    struct stream_item item;
    stream_iterate(&iterator, stream_in(trial), id_of(first), id_of(last), is_backward);
    for (size_t i = first; i <= last; i++) {
        size_t number = is_backward ? first + last - i : i;
        if (!trial->is_present[number])
            continue;
        struct stream_item expected = item_of(number);
        assert_true(stream_next(&iterator, &item) && stream_id_equal(item.id, expected.id));
        assert_true(bytes_equal(item.names, expected.names) && bytes_equal(item.values, expected.values));
    }
    assert_false(stream_next(&iterator, &item));
}

static void a_stream_its_replica_and_its_copy_hold_what_was_written(void **state) {
    (void)state;
    struct trial *trial = trial_create(1, 0);
    struct test_store *replica = test_store_create(2);
    store_set_recording(trial->subject->store, true);
    add(trial, 1000);
    for (int round = 0; round < 200; round++) {
        edit_at_random(trial);
        assert_range_is_true(trial, draw(trial, trial->end), draw(trial, trial->end + 5), round % 2);
        assert_null(replay(replica->store, store_take_recorded(trial->subject->store), TEST_START_MS));
    }
    assert_stores_equal(trial->subject, replica);

    struct key original = find(trial),
               spare = keyspace_find(&trial->subject->keyspace, BYTES("x"), FIND_WRITE);
    keyspace_copy(&trial->subject->keyspace, &original, &spare);
    spare = keyspace_find(&trial->subject->keyspace, BYTES("x"), FIND_WRITE);
    keyspace_move(&trial->subject->keyspace, &spare, &original, CAUSE_RENAME);
    assert_stores_equal(trial->subject, replica);
    test_store_destroy(replica);
    trial_destroy(trial);
}

/* Returns how many pieces it took. */
static size_t assert_snapshot_is_true(struct trial *trial, void (*meanwhile)(struct trial *trial)) {
    struct test_store *copy = test_store_create(9);
    struct snapshot *snapshot = snapshot_open(trial->subject->store, SIZE_MAX);
    size_t pieces = 0;
    for (enum snapshot_state progress = SNAPSHOT_UNFINISHED; progress == SNAPSHOT_UNFINISHED; pieces++) {
        meanwhile(trial);
        struct bytes piece;
        progress = snapshot_read(snapshot, &piece);
        assert_null(replay(copy->store, piece, TEST_START_MS));
    }
    assert_stores_equal(trial->subject, copy);
    snapshot_close(snapshot);
    test_store_destroy(copy);
    return pieces;
}

static void edit_often(struct trial *trial) {
    for (int i = 0; i < 25; i++)
        edit_at_random(trial);
}

static void a_snapshot_follows_edits_to_part_sent_items_and_pending_lists(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct trial *trial = trial_create(seed, 12000);
        for (int i = 0; i < 8; i++)
            deliver(trial, 4000);
        assert_true(assert_snapshot_is_true(trial, edit_often) >= 3);
        trial_destroy(trial);
    }
}

static void replace_newest_items(struct trial *trial) {
    remove_items(trial, trial->end - 4000, trial->end);
    add(trial, 3);
}

static void an_item_may_join_a_block_that_a_snapshot_has_yet_to_send(void **state) {
    (void)state;
    struct trial *trial = trial_create(1, 12000);
    assert_true(assert_snapshot_is_true(trial, replace_newest_items) >= 2);
    trial_destroy(trial);
}

static void memory_is_given_back_as_items_and_groups_go(void **state) {
    (void)state;
    struct trial *trial = trial_create(1, 5000);
    deliver(trial, 1000);
    struct bytes group = {memcpy((char[1]){0}, stream_group_at(stream_in(trial), 0)->name.data, 1), 1};
    apply(trial, (struct change){.kind = CHANGE_GROUP_REMOVE, .field = group});
    apply_at(trial, CHANGE_STREAM_TRIM, (struct bytes){0}, trial->end);
    assert_in_range(entry_bytes(find(trial).entry), 1, 512);
    trial_destroy(trial);
}

static void a_change_that_is_malformed_or_does_not_fit_is_refused(void **state) {
    (void)state;
    struct trial *trial = trial_create(1, 3);
    apply(trial, stream_group_change(BYTES("g"), id_of(0), 0, &trial->scratch));
    static const char zeroes[24];
    const struct change changes[] = {
        {.kind = CHANGE_STREAM_ADD, .field = BYTES("\1a"), .value = BYTES("\1b"), .number = 1, .count = 1},
        {.kind = CHANGE_STREAM_ADD, .field = BYTES("\1a"), .value = BYTES("\2b"), .number = 9},
        {.kind = CHANGE_STREAM_ADD, .field = BYTES("\1a"), .value = BYTES("\x80"), .number = 9},
        {.kind = CHANGE_STREAM_ADD, .field = BYTES("\1a"), .value = BYTES("\1b\1c"), .number = 9},
        {.kind = CHANGE_STREAM_SET_STATE, .value = {zeroes, 23}, .number = 9},
        {.kind = CHANGE_STREAM_SET_STATE, .value = {zeroes, 24}, .number = 1},
        {.kind = CHANGE_GROUP_PUT, .field = BYTES("g"), .value = {zeroes, 7}},
        {.kind = CHANGE_GROUP_REMOVE, .field = BYTES("h")},
        {.kind = CHANGE_CONSUMER_REMOVE, .field = BYTES("g"), .value = BYTES("nobody")},
        {.kind = CHANGE_PENDING_PUT, .field = BYTES("g"), .value = {zeroes, 17}},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_false(stream_kind.accepts(find(trial).entry, &changes[i]));
    trial_destroy(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_its_replica_and_its_copy_hold_what_was_written),
        cmocka_unit_test(a_snapshot_follows_edits_to_part_sent_items_and_pending_lists),
        cmocka_unit_test(an_item_may_join_a_block_that_a_snapshot_has_yet_to_send),
        cmocka_unit_test(memory_is_given_back_as_items_and_groups_go),
        cmocka_unit_test(a_change_that_is_malformed_or_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
