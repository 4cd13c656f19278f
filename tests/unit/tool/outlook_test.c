#include "deploy/tool/status/outlook.h"

#include <math.h>

#include "node/base/memory.h"
#include "node/base/random.h"
#include "tests/unit/unit.h"

static int set_up(void **state) {
    struct outlook *outlook = *state = memory_allocate(sizeof *outlook);
    *outlook = (struct outlook){.slot_s = 1, .slots_per_column = OUTLOOK_MAX_SLOTS / OUTLOOK_COLUMNS};
    return 0;
}

static int tear_down(void **state) {
    free(*state);
    return 0;
}

static void add(struct outlook *outlook, int start_s, int duration_s, double keys_per_second) {
    for (int i = start_s; i < start_s + duration_s; i++)
        outlook->slots[i].keys += keys_per_second;
}

static void steady_writes_with_a_short_ttl_are_no_avalanche(void **state) {
    for (int ttl_s = 1; ttl_s < 100; ttl_s++) {
        add(*state, ttl_s - 1, 1, 100000);
        assert_int_equal(outlook_avalanche(*state).duration_s, 0);
    }
}

static void a_burst_that_jitter_has_spread_is_no_avalanche(void **state) {
    add(*state, 1000, 360, 3000);
    assert_int_equal(outlook_avalanche(*state).duration_s, 0);
}

static void the_largest_burst_is_found_in_the_narrowest_window_that_holds_it(void **state) {
    static const struct {
        int start_s, duration_s, window_s;
    } bursts[] = {{3599, 1, 2}, {2000, 8, 10}, {900, 45, 60}};
    add(*state, 0, OUTLOOK_MAX_SLOTS, 100);
    for (size_t i = 0; i < COUNT_OF(bursts); i++) {
        add(*state, bursts[i].start_s, bursts[i].duration_s, 5000);
        struct avalanche avalanche = outlook_avalanche(*state);
        assert_int_equal(avalanche.duration_s, bursts[i].window_s);
        assert_in_range(bursts[i].start_s, avalanche.start_s, avalanche.start_s + avalanche.duration_s - 1);
        assert_true(avalanche.tally.keys == 5000 * bursts[i].duration_s + 100 * bursts[i].window_s);
    }
}

static void the_gaps_of_a_thin_sample_are_no_avalanche(void **state) {
    struct outlook *outlook = *state;
    struct random random = {1};
    const double weight = 10000;
    for (int round = 0; round < 20; round++) {
        memset(outlook->slots, 0, sizeof outlook->slots);
        for (int i = 0; i < 100 + 200 * round; i++)
            outlook->slots[random_below(&random, OUTLOOK_MAX_SLOTS)].keys += weight;
        for (int i = 0; i < OUTLOOK_MAX_SLOTS; i++)
            outlook->slots[i].margin = 2 * sqrt(outlook->slots[i].keys * weight);
        assert_int_equal(outlook_avalanche(outlook).duration_s, 0);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(steady_writes_with_a_short_ttl_are_no_avalanche),
        TEST(a_burst_that_jitter_has_spread_is_no_avalanche),
        TEST(the_largest_burst_is_found_in_the_narrowest_window_that_holds_it),
        TEST(the_gaps_of_a_thin_sample_are_no_avalanche),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
