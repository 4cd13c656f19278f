#include "node/store/forecast.h"

#include <math.h>
#include <stdio.h>

#include "node/base/memory.h"
#include "tests/unit/store/stores.h"
#include "tests/unit/unit.h"

enum { INTERVALS = 20, INTERVAL_MS = 1000, HORIZON_MS = INTERVALS * INTERVAL_MS };
enum { MANY_KEYS = 100000, SAMPLES = 2000, ROUNDS = 200, AVALANCHE_AT = 7 };

#define NO_TTL UINT64_MAX

/* A store, and what its forecast would be if it were exact. */
struct world {
    struct test_store *subject;
    struct random random;
    size_t key_count;
    double keys[INTERVALS], bytes[INTERVALS];
};

static int set_up(void **state) {
    struct world *world = *state = memory_allocate_zeroed(sizeof *world);
    world->subject = test_store_create(1);
    return 0;
}

static int tear_down(void **state) {
    struct world *world = *state;
    test_store_destroy(world->subject);
    free(world);
    return 0;
}

static void add_key(struct world *world, uint64_t ttl_ms) {
    static const char padding[100];
    char text[32];
    snprintf(text, sizeof text, "key:%zu", world->key_count++);
    struct bytes name = bytes_from_text(text),
                 value = {padding, random_below(&world->random, sizeof padding)};
    test_store_set(world->subject, name, value, ttl_ms == NO_TTL ? DEADLINE_NONE : TEST_START_MS + ttl_ms);
    if (ttl_ms < HORIZON_MS) {
        world->keys[ttl_ms / INTERVAL_MS]++;
        world->bytes[ttl_ms / INTERVAL_MS] +=
            (double)entry_bytes(keyspace_find(&world->subject->keyspace, name, 0).entry);
    }
}

static void add_uniform(struct world *world, size_t count, uint64_t span_ms) {
    for (size_t i = 0; i < count; i++)
        add_key(world, 1 + random_below(&world->random, span_ms));
}

static void add_alike(struct world *world, size_t count, uint64_t ttl_ms) {
    for (size_t i = 0; i < count; i++)
        add_key(world, ttl_ms);
}

static struct forecast *make(struct world *world, size_t samples) {
    struct forecast_request request = {.db_count = TEST_DATABASES,
                                       .now_ms = TEST_START_MS,
                                       .interval_ms = INTERVAL_MS,
                                       .interval_count = INTERVALS,
                                       .samples = samples};
    struct forecast *forecast = forecast_make(world->subject->store, &request, &world->random);
    assert_int_equal(forecast->key_count, world->key_count);
    return forecast;
}

static void assert_exact(struct world *world, size_t samples) {
    struct forecast *forecast = make(world, samples);
    assert_int_equal(forecast->covered_count, world->key_count);
    for (size_t i = 0; i < INTERVALS; i++) {
        assert_true(forecast->intervals[i].keys == world->keys[i]);
        assert_true(forecast->intervals[i].bytes == world->bytes[i]);
        assert_true(forecast_margin(forecast, &forecast->intervals[i]) == 0);
    }
    free(forecast);
}

/* The truth is within the margin as often as promised, the margin is not padded, and the mean is the truth.
 */
static void assert_honest(struct world *world) {
    size_t within = 0, within_a_quarter = 0;
    double key_error = 0, byte_error = 0, keys = 0, bytes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct forecast *forecast = make(world, SAMPLES);
        assert_true(forecast->covered_count < world->key_count);
        for (size_t i = 0; i < INTERVALS; i++) {
            const struct forecast_tally *tally = &forecast->intervals[i];
            double error = tally->keys - world->keys[i];
            within += fabs(error) <= forecast_margin(forecast, tally);
            within_a_quarter += fabs(error) <= forecast_margin(forecast, tally) / 4;
            key_error += error;
            byte_error += tally->bytes - world->bytes[i];
            keys += world->keys[i];
            bytes += world->bytes[i];
        }
        free(forecast);
    }
    assert_in_range(within * 100 / ROUNDS / INTERVALS, 95, 100);
    assert_in_range(within_a_quarter * 100 / ROUNDS / INTERVALS, 0, 75);
    assert_true(fabs(key_error) < keys / 50 && fabs(byte_error) < bytes / 50);
}

static void it_is_exact_with_no_more_keys_than_samples_however_they_are_spread(void **state) {
    struct world *world = *state;
    assert_exact(world, 1);
    for (size_t i = 0; i < 40; i++) {
        world->subject->keyspace.db = (unsigned)random_below(&world->random, TEST_DATABASES);
        add_uniform(world, 1 + i * i / 4, 2 * (uint64_t)HORIZON_MS);
        add_alike(world, i, NO_TTL);
        assert_exact(world, world->key_count);
    }
}

static void an_interval_has_its_first_millisecond_and_not_the_one_after_its_last(void **state) {
    static const uint64_t ttls_ms[] = {0,          INTERVAL_MS - 1, INTERVAL_MS, HORIZON_MS - 1,
                                       HORIZON_MS, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(ttls_ms); i++)
        add_key(*state, ttls_ms[i]);
    assert_exact(*state, SAMPLES);
}

static void its_margins_hold_for_uniform_deadlines(void **state) {
    add_uniform(*state, MANY_KEYS, 2 * (uint64_t)HORIZON_MS);
    assert_honest(*state);
}

static void its_margins_hold_for_a_long_tail_over_databases_of_unlike_sizes(void **state) {
    struct world *world = *state;
    for (size_t i = 0; i < MANY_KEYS; i++) {
        world->subject->keyspace.db = (unsigned)(i % 4 == 0) + (i % 400 == 0);
        double share = (double)(1 + random_below(&world->random, 1000000)) / 1000000;
        add_key(world, i % 3 == 0 ? NO_TTL : (uint64_t)(-3 * INTERVAL_MS * log(share)));
    }
    assert_honest(world);
}

static void the_earliest_segments_get_no_more_than_their_share(void **state) {
    struct world *world = *state;
    add_alike(world, MANY_KEYS, HORIZON_MS - 1);
    add_alike(world, 50, 1);
    double sum = 0;
    for (int round = 0; round < 5 * ROUNDS; round++) {
        struct forecast *forecast = make(world, SAMPLES);
        sum += forecast->intervals[0].keys;
        free(forecast);
    }
    assert_in_range(llround(sum / 5 / ROUNDS), 45, 55);
}

static void a_few_due_keys_among_many_are_counted_exactly(void **state) {
    add_alike(*state, MANY_KEYS / 2, NO_TTL);
    add_alike(*state, MANY_KEYS / 2, HORIZON_MS);
    assert_exact(*state, 1);
    add_alike(*state, 50, (uint64_t)AVALANCHE_AT * INTERVAL_MS);
    assert_exact(*state, SAMPLES);
}

static void an_avalanche_of_one_key_in_200_stands_clear_of_a_steady_trickle(void **state) {
    struct world *world = *state;
    add_uniform(world, MANY_KEYS, 3600 * (uint64_t)INTERVAL_MS);
    add_alike(world, MANY_KEYS / 200, (uint64_t)AVALANCHE_AT * INTERVAL_MS);
    for (int round = 0; round < ROUNDS; round++) {
        struct forecast *forecast = make(world, SAMPLES);
        const struct forecast_tally *peak = &forecast->intervals[AVALANCHE_AT];
        for (const struct forecast_tally *other = forecast->intervals;
             other < forecast->intervals + INTERVALS; other++)
            assert_true(other == peak || other->keys + forecast_margin(forecast, other) <
                                             peak->keys - forecast_margin(forecast, peak));
        free(forecast);
    }
}

static void the_work_stays_within_the_samples(void **state) {
    struct world *world = *state;
    for (unsigned db = 0; db < TEST_DATABASES; db++) {
        world->subject->keyspace.db = db;
        add_alike(world, MANY_KEYS / 10, 1);
    }
    for (size_t samples = 1; samples <= 10000; samples *= 10) {
        struct forecast *forecast = make(world, samples);
        assert_in_range(forecast->covered_count, samples, samples + (size_t)8 * TEST_DATABASES);
        assert_int_equal(llround(forecast->intervals[0].keys), world->key_count);
        free(forecast);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(it_is_exact_with_no_more_keys_than_samples_however_they_are_spread),
        TEST(an_interval_has_its_first_millisecond_and_not_the_one_after_its_last),
        TEST(its_margins_hold_for_uniform_deadlines),
        TEST(its_margins_hold_for_a_long_tail_over_databases_of_unlike_sizes),
        TEST(the_earliest_segments_get_no_more_than_their_share),
        TEST(a_few_due_keys_among_many_are_counted_exactly),
        TEST(an_avalanche_of_one_key_in_200_stands_clear_of_a_steady_trickle),
        TEST(the_work_stays_within_the_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
