/* Sorted sets against a plain array of scores, which is sorted whenever it is compared. */
#include <math.h>
#include <stdio.h>

#include "node/base/memory.h"
#include "node/store/recorder.h"
#include "node/store/replay.h"
#include "node/store/snapshot.h"
#include "node/store/values/zset.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { MAX_MEMBERS = 20000, MAX_NAME_BYTES = 300 };

struct member {
    char text[MAX_NAME_BYTES];
    struct bytes name;
    bool is_present;
    double score;
};

struct model {
    struct test_store *primary;
    struct random random;
    size_t member_count; /* How many of the members are in play. */
    bool has_equal_scores;
    struct member members[MAX_MEMBERS];
    const struct member *sorted[MAX_MEMBERS];
    size_t sorted_count;
};

static size_t below(struct model *model, size_t bound) {
    return random_below(&model->random, bound);
}

/* Names are empty, integers, short texts, and texts on both sides of the longest short size. */
static struct model *model_create(uint64_t seed, size_t member_count) {
    struct model *model = memory_allocate_zeroed(sizeof *model);
    model->primary = test_store_create(seed);
    model->random.state = seed;
    model->member_count = member_count;
    for (size_t i = 0; i < member_count; i++) {
        char *text = model->members[i].text;
        int width = i % 16 == 15 ? 250 + (int)below(model, 10) : 0;
        int size = snprintf(text, MAX_NAME_BYTES, "%s%*.0zu", i % 2 == 1 ? "m" : "", width, i);
        assert_true(size < MAX_NAME_BYTES);
        model->members[i].name = bytes_from_text(text);
    }
    return model;
}

static void model_destroy(struct model *model) {
    test_store_destroy(model->primary);
    free(model);
}

static double draw_score(struct model *model) {
    static const double edges[] = {127, 128, -128, -129, 0x1p55, -0x1p55, 0x1p63, 0.1, INFINITY, -INFINITY};
    if (model->has_equal_scores)
        return 7;
    if (below(model, 10) == 0)
        return edges[below(model, COUNT_OF(edges))];
    return (double)((int64_t)random_next(&model->random) >> below(model, 64));
}

static struct key find(struct model *model, const char *name) {
    return keyspace_find(&model->primary->keyspace, bytes_from_text(name), FIND_WRITE);
}

static void put(struct model *model, const char *name, struct member *member, double score) {
    struct key key = find(model, name);
    keyspace_change(
        &model->primary->keyspace, &key,
        &(struct change){.kind = CHANGE_ZSET_PUT, .field = member->name, .number = zset_score_bits(score)});
    member->is_present = true;
    member->score = score;
}

static void take_out(struct model *model, const char *name, struct member *member) {
    struct key key = find(model, name);
    if (key.entry != NULL)
        keyspace_change(&model->primary->keyspace, &key,
                        &(struct change){.kind = CHANGE_ZSET_REMOVE, .field = member->name});
    keyspace_delete_if_empty(&model->primary->keyspace, &key);
    member->is_present = false;
}

static void edit(struct model *model, const char *name, size_t count, size_t put_percent) {
    for (size_t i = 0; i < count; i++) {
        struct member *member = &model->members[below(model, model->member_count)];
        if (below(model, 100) < put_percent)
            put(model, name, member, draw_score(model));
        else
            take_out(model, name, member);
    }
}

static int compare_sorted(const void *first, const void *second) {
    const struct member *a = *(const struct member *const *)first, *b = *(const struct member *const *)second;
    return a->score != b->score ? (a->score > b->score) - (a->score < b->score) : strcmp(a->text, b->text);
}

struct expectation {
    const struct model *model;
    struct zset_span rest;
};

static bool expect_next(void *context, struct bytes name, double score) {
    struct expectation *expectation = context;
    struct zset_span *rest = &expectation->rest;
    assert_true(rest->count-- > 0);
    const struct member *member =
        expectation->model->sorted[rest->is_descending ? rest->first + rest->count : rest->first++];
    assert_true(bytes_equal(name, member->name) && score == member->score);
    return true;
}

static void check_span(const struct model *model, const struct entry *entry, struct zset_span span) {
    struct expectation expectation = {model, span};
    zset_visit(entry, span, expect_next, &expectation);
    assert_int_equal(expectation.rest.count, 0);
}

static void check_place(struct model *model, const struct entry *entry) {
    const struct member *near = &model->members[below(model, model->member_count)];
    struct zset_place place = {!model->has_equal_scores, model->has_equal_scores, below(model, 2) == 0,
                               near->score, near->name};
    size_t expected = 0;
    for (size_t i = 0; i < model->sorted_count; i++) {
        const struct member *member = model->sorted[i];
        int order = place.compares_member ? strcmp(member->text, near->text)
                                          : (member->score > near->score) - (member->score < near->score);
        expected += order < place.is_after;
    }
    assert_int_equal(zset_count_before(entry, &place), expected);
}

static void check_member(const struct model *model, const struct entry *entry, const struct member *member) {
    size_t rank;
    double score;
    assert_int_equal(zset_rank(entry, member->name, &rank, &score), member->is_present);
    if (member->is_present)
        assert_true(rank < model->sorted_count && model->sorted[rank] == member && score == member->score);
}

static void check(struct model *model, const char *name) {
    model->sorted_count = 0;
    for (size_t i = 0; i < model->member_count; i++)
        if (model->members[i].is_present)
            model->sorted[model->sorted_count++] = &model->members[i];
    qsort(model->sorted, model->sorted_count, sizeof(struct member *), compare_sorted);

    const struct entry *entry = find(model, name).entry;
    assert_int_equal(zset_count(entry), model->sorted_count);
    check_span(model, entry, (struct zset_span){.count = model->sorted_count});
    for (int i = 0; i < 10; i++) {
        size_t first = below(model, model->sorted_count + 1);
        size_t count = below(model, model->sorted_count - first + 1);
        check_span(model, entry, (struct zset_span){first, count, i % 2 == 0});
        check_place(model, entry);
        check_member(model, entry, &model->members[below(model, model->member_count)]);
    }
}

static void order_and_ranks_hold_while_a_set_grows_and_shrinks(void **state) {
    (void)state;
    static const size_t member_counts[] = {5, 100, 200, 1000, 12000};
    for (size_t run = 0; run < 2 * COUNT_OF(member_counts); run++) {
        struct model *model = model_create(run, member_counts[run / 2]);
        model->has_equal_scores = run % 2 == 1;
        for (int round = 0; round < 20; round++) {
            edit(model, "z", model->member_count / 2, round < 6 || round > 17 ? 90 : 1);
            check(model, "z");
        }
        model_destroy(model);
    }
}

static void a_sliding_window_of_times_keeps_its_size(void **state) {
    (void)state;
    enum { WINDOW = 2000 };
    struct model *model = model_create(1, MAX_MEMBERS);
    size_t filled_bytes = 0;
    for (size_t i = 0; i < MAX_MEMBERS; i++) {
        put(model, "z", &model->members[i], (double)i);
        if (i == WINDOW)
            filled_bytes = entry_bytes(find(model, "z").entry);
        if (i >= WINDOW)
            take_out(model, "z", &model->members[i - WINDOW]);
    }
    check(model, "z");
    assert_in_range(entry_bytes(find(model, "z").entry), filled_bytes * 9 / 10, filled_bytes * 11 / 10);
    for (size_t i = 0; i < MAX_MEMBERS - 1; i++)
        take_out(model, "z", &model->members[i]);
    assert_in_range(entry_bytes(find(model, "z").entry), 1, 2 * KILOBYTE);
    model_destroy(model);
}

static void transfer(struct model *model, const char *from, const char *to, bool keeps_source) {
    struct key source = find(model, from), target = find(model, to);
    if (keeps_source)
        keyspace_copy(&model->primary->keyspace, &source, &target);
    else
        keyspace_move(&model->primary->keyspace, &source, &target, CAUSE_RENAME);
}

static void the_log_and_a_snapshot_follow_a_set_that_is_edited_renamed_and_copied(void **state) {
    (void)state;
    static const char *const names[] = {"a", "b", "c"};
    for (uint64_t seed = 0; seed < 3; seed++) {
        struct model *model = model_create(seed, 12000);
        struct test_store *replica = test_store_create(seed + 10), *copy = test_store_create(seed + 20);
        store_set_recording(model->primary->store, true);
        edit(model, names[0], 20000, 100);
        struct snapshot *snapshot = snapshot_open(model->primary->store, SIZE_MAX);
        size_t step = 0;
        for (bool goes_on = true; goes_on; step++) {
            if (step < 3)
                transfer(model, names[step % 3], names[(step + 1) % 3], (step + seed) % 2 == 0);
            edit(model, names[step < 3 ? (step + 1) % 3 : 0], 300, 60);
            struct bytes piece;
            goes_on = snapshot_read(snapshot, &piece) == SNAPSHOT_UNFINISHED;
            assert_null(replay(copy->store, piece, TEST_START_MS));
        }
        assert_true(step > 2);
        check(model, names[0]);
        assert_null(replay(replica->store, store_take_recorded(model->primary->store), TEST_START_MS));
        assert_stores_equal(model->primary, copy);
        assert_stores_equal(model->primary, replica);
        snapshot_close(snapshot);
        test_store_destroy(copy);
        test_store_destroy(replica);
        model_destroy(model);
    }
}

static void a_score_that_is_not_a_number_is_refused_in_a_log(void **state) {
    (void)state;
    struct test_store *replica = test_store_create(1);
    struct recorder recorder = {0};
    recorder_add(&recorder, &(struct change){.kind = CHANGE_ZSET_PUT,
                                             .key = BYTES("z"),
                                             .field = BYTES("m"),
                                             .number = zset_score_bits(NAN)});
    assert_non_null(replay(replica->store, recorder_take(&recorder), TEST_START_MS));
    assert_true(store_is_empty(replica->store));
    recorder_release(&recorder);
    test_store_destroy(replica);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_ranks_hold_while_a_set_grows_and_shrinks),
        cmocka_unit_test(a_sliding_window_of_times_keeps_its_size),
        cmocka_unit_test(the_log_and_a_snapshot_follow_a_set_that_is_edited_renamed_and_copied),
        cmocka_unit_test(a_score_that_is_not_a_number_is_refused_in_a_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
