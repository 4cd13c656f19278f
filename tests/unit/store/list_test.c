/* A list against a plain array, with a replica and a snapshot following it. */
#include "node/store/values/list.h"

#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "node/store/values/value_kind.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { MAX_MODEL_LENGTH = 6000, LONGEST_TEXT = 70000 };

/* The sizes lie at the edges of the encodings, of the inline limit and of a chunk. */
static const size_t text_sizes[] = {0,   1,    2,    30,   62,   63,   127,         128,
                                    300, 4090, 8187, 8188, 8190, 8192, LONGEST_TEXT};
static const char *const short_texts[] = {"0",  "127", "128",  "16383",    "16384",
                                          "-1", "007", "\xff", "\x80\xc0", "9223372036854775807"};

enum {
    SHORT_KINDS = COUNT_OF(short_texts),
    COMMON_KINDS = SHORT_KINDS + 9,
    ALL_KINDS = SHORT_KINDS + COUNT_OF(text_sizes)
};

struct trial {
    struct test_store *primary;
    struct random random;
    struct bytes name;
    uint8_t model[MAX_MODEL_LENGTH]; /* The kind of each element. */
    size_t length;
    char filler[LONGEST_TEXT];
};

static struct bytes text_of(const struct trial *trial, size_t kind) {
    return kind < SHORT_KINDS ? bytes_from_text(short_texts[kind])
                              : (struct bytes){trial->filler, text_sizes[kind - SHORT_KINDS]};
}

static struct trial *trial_create(uint64_t seed) {
    struct trial *trial = test_calloc(1, sizeof *trial);
    trial->primary = test_store_create(seed);
    trial->random.state = seed;
    trial->name = BYTES("list");
    for (size_t i = 0; i < LONGEST_TEXT; i++)
        trial->filler[i] = (char)('a' + i * 7);
    return trial;
}

static void trial_destroy(struct trial *trial) {
    test_store_destroy(trial->primary);
    test_free(trial);
}

static struct key find(struct trial *trial) {
    return keyspace_find(&trial->primary->keyspace, trial->name, FIND_WRITE);
}

static void apply(struct trial *trial, struct change change) {
    struct key key = find(trial);
    assert_true(list_kind.accepts(key.entry, &change));
    keyspace_change(&trial->primary->keyspace, &key, &change);
    keyspace_delete_if_empty(&trial->primary->keyspace, &key);
}

static size_t below(struct trial *trial, size_t bound) {
    return random_below(&trial->random, bound);
}

static uint8_t draw_kind(struct trial *trial) {
    return (uint8_t)below(trial, below(trial, 30) == 0 ? ALL_KINDS : COMMON_KINDS);
}

/* Up to the last, and mostly at an end. */
static size_t draw_index(struct trial *trial, size_t last) {
    return below(trial, 3) == 0 ? below(trial, last + 1) : last * below(trial, 2);
}

static void insert(struct trial *trial) {
    size_t index = draw_index(trial, trial->length);
    memmove(trial->model + index + 1, trial->model + index, trial->length++ - index);
    trial->model[index] = draw_kind(trial);
    apply(trial, (struct change){.kind = CHANGE_LIST_INSERT,
                                 .value = text_of(trial, trial->model[index]),
                                 .number = index});
}

static void replace(struct trial *trial) {
    size_t index = draw_index(trial, trial->length - 1);
    trial->model[index] = draw_kind(trial);
    apply(trial, (struct change){.kind = CHANGE_LIST_REPLACE,
                                 .value = text_of(trial, trial->model[index]),
                                 .number = index});
}

static void remove_some(struct trial *trial, size_t count, bool only_equal) {
    size_t index = draw_index(trial, trial->length - count), kept = 0;
    uint8_t kind = draw_kind(trial);
    for (size_t i = 0; i < trial->length; i++)
        if (i < index || i >= index + count || (only_equal && trial->model[i] != kind))
            trial->model[kept++] = trial->model[i];
    trial->length = kept;
    apply(trial, (struct change){.kind = only_equal ? CHANGE_LIST_REMOVE_EQUAL : CHANGE_LIST_REMOVE,
                                 .value = only_equal ? text_of(trial, kind) : (struct bytes){0},
                                 .number = index,
                                 .count = count});
}

/* Goes on with the list, or with a copy of it, under its other name. */
static void transfer(struct trial *trial) {
    struct keyspace *keyspace = &trial->primary->keyspace;
    struct key source = find(trial);
    trial->name = bytes_equal(trial->name, BYTES("list")) ? BYTES("other") : BYTES("list");
    struct key target = find(trial);
    if (below(trial, 2) == 0)
        keyspace_copy(keyspace, &source, &target);
    else
        keyspace_move(keyspace, &source, &target, CAUSE_RENAME);
}

static void edit_at_random(struct trial *trial, size_t usual_length) {
    size_t choice = below(trial, 200);
    if (trial->length == 0 || (choice < 130 && trial->length < usual_length))
        insert(trial);
    else if (choice < 165)
        remove_some(trial, 1, false);
    else if (choice < 195)
        replace(trial);
    else if (choice < 199)
        remove_some(trial, 1 + below(trial, trial->length), choice > 195 || trial->length < usual_length / 2);
    else
        transfer(trial);
}

static void assert_matches_model(struct trial *trial) {
    const struct entry *entry = find(trial).entry;
    assert_int_equal(entry != NULL ? list_length(entry) : 0, trial->length);
    if (entry == NULL)
        return;
    size_t index = below(trial, trial->length + 1);
    struct list_iterator forward = list_iterate(entry, index), backward = forward;
    struct element element;
    for (size_t i = index; i < trial->length; i++)
        assert_true(list_next(&forward, &element) &&
                    bytes_equal(element.text, text_of(trial, trial->model[i])));
    for (size_t i = index; i-- > 0;)
        assert_true(list_previous(&backward, &element) &&
                    bytes_equal(element.text, text_of(trial, trial->model[i])));
    assert_false(list_next(&forward, &element) || list_previous(&backward, &element));
}

static void a_list_and_its_replica_act_like_an_array(void **state) {
    (void)state;
    static const size_t usual_lengths[] = {3, 40, 400, 2000};
    for (size_t seed = 0; seed < COUNT_OF(usual_lengths); seed++) {
        struct trial *trial = trial_create(seed);
        struct test_store *replica = test_store_create(seed + 100);
        store_set_recording(trial->primary->store, true);
        for (int step = 0; step < 12000; step++) {
            edit_at_random(trial, usual_lengths[seed]);
            if (step % 25 == 0) {
                assert_matches_model(trial);
                assert_null(replay(replica->store, store_take_recorded(trial->primary->store), 0));
            }
        }
        assert_null(replay(replica->store, store_take_recorded(trial->primary->store), 0));
        assert_stores_equal(trial->primary, replica);
        test_store_destroy(replica);
        trial_destroy(trial);
    }
}

/* Returns how many pieces it took. */
static size_t assert_snapshot_is_true(struct trial *trial, void (*between_pieces)(struct trial *trial)) {
    struct test_store *copy = test_store_create(7);
    struct snapshot *snapshot = snapshot_open(trial->primary->store, SIZE_MAX);
    size_t pieces = 0;
    for (enum snapshot_state state = SNAPSHOT_UNFINISHED; state == SNAPSHOT_UNFINISHED; pieces++) {
        assert_in_range(pieces, 0, 200);
        between_pieces(trial);
        struct bytes piece;
        state = snapshot_read(snapshot, &piece);
        assert_null(replay(copy->store, piece, 0));
    }
    snapshot_close(snapshot);
    assert_stores_equal(trial->primary, copy);
    test_store_destroy(copy);
    return pieces;
}

static void edit_a_little(struct trial *trial) {
    for (int i = 0; i < 60; i++)
        edit_at_random(trial, MAX_MODEL_LENGTH);
}

static void a_snapshot_follows_edits_to_a_part_sent_list(void **state) {
    (void)state;
    size_t pieces = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct trial *trial = trial_create(seed);
        while (trial->length < 3500)
            insert(trial);
        pieces += assert_snapshot_is_true(trial, edit_a_little);
        trial_destroy(trial);
    }
    assert_true(pieces > 60); /* So most edits met a list that was part sent. */
}

static void push(struct trial *trial, size_t count, size_t size, bool at_head) {
    for (size_t i = 0; i < count; i++, trial->length++)
        apply(trial, (struct change){.kind = CHANGE_LIST_INSERT,
                                     .value = {trial->filler, size},
                                     .number = at_head ? 0 : trial->length});
}

static void push_more_than_a_piece(struct trial *trial) {
    push(trial, 100, 3000, true);
    push(trial, 100, 3000, false);
}

static void pushes_cannot_outrun_a_snapshot(void **state) {
    (void)state;
    struct trial *trial = trial_create(1);
    push(trial, 1000, 3000, false); /* Too much for one piece, however much has been written. */
    assert_in_range(assert_snapshot_is_true(trial, push_more_than_a_piece), 2, 8);
    trial_destroy(trial);
}

static void memory_stays_close_to_the_size_of_the_elements(void **state) {
    (void)state;
    const size_t count = 50000, size = 32, packed_size = 34;
    for (int at_head = 0; at_head < 2; at_head++) {
        struct trial *trial = trial_create(1);
        push(trial, count, size, at_head);
        assert_in_range(entry_bytes(find(trial).entry), count * packed_size, count * packed_size * 102 / 100);
        apply(trial, (struct change){.kind = CHANGE_LIST_REMOVE, .number = 5, .count = count - 10});
        assert_in_range(entry_bytes(find(trial).entry), 10 * packed_size, 1024);
        trial_destroy(trial);
    }
}

static void a_change_that_reaches_past_the_end_is_refused(void **state) {
    (void)state;
    struct trial *trial = trial_create(1);
    push(trial, 3, 1, false);
    const struct change changes[] = {
        {.kind = CHANGE_LIST_INSERT, .number = 4},
        {.kind = CHANGE_LIST_REPLACE, .number = 3},
        {.kind = CHANGE_LIST_REMOVE, .number = 2, .count = 2},
        {.kind = CHANGE_LIST_REMOVE_EQUAL, .number = 1, .count = UINT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_false(list_kind.accepts(find(trial).entry, &changes[i]));
    trial_destroy(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_and_its_replica_act_like_an_array),
        cmocka_unit_test(a_snapshot_follows_edits_to_a_part_sent_list),
        cmocka_unit_test(pushes_cannot_outrun_a_snapshot),
        cmocka_unit_test(memory_stays_close_to_the_size_of_the_elements),
        cmocka_unit_test(a_change_that_reaches_past_the_end_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
