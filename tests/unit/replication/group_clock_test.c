#include "replication/group_clock.h"

#include "tests/unit/unit.h"

/* Its crystal is 150 ppm faster than the replica's. */
static uint64_t primary_us(uint64_t local_us) {
    return 5000000000 + local_us + local_us * 150 / 1000000;
}

static void a_replica_errs_ahead_and_never_steps_back(void **state) {
    (void)state;
    struct clock_sample tightest = {0, primary_us(9000)};
    struct group_clock clock = group_clock_follow(tightest);
    uint64_t shown_us = 0;
    for (uint64_t i = 1; i < 1000; i++) {
        uint64_t sent_us = i * 100000;
        uint64_t now_us = sent_us + 10000;
        struct clock_sample sample = {sent_us, primary_us(sent_us + 10 + i * 7919 % 9000)};
        assert_true(group_clock_read(&clock, now_us) >= shown_us);
        shown_us = group_clock_read(&clock, now_us);
        assert_false(clock_sample_refutes(sample, tightest, now_us));
        if (clock_sample_is_tighter(sample, tightest)) {
            tightest = sample;
            group_clock_steer(&clock, sample, now_us);
        }
        assert_true(group_clock_read(&clock, now_us) >= shown_us);
        assert_in_range(shown_us, primary_us(now_us), primary_us(now_us) + (i < 100 ? 10000 : 1000));
    }
}

static void a_slow_greeting_does_not_replace_a_bound_that_holds(void **state) {
    (void)state;
    struct clock_sample before = {0, primary_us(500)}, slow = {1000000, primary_us(1090000)};
    struct group_clock clock = group_clock_follow(before);
    assert_true(group_clock_outdoes(&clock, slow, 1091000));
    struct clock_sample quick = {1000000, primary_us(1000100)}, after_a_leap = {1000000, primary_us(3000000)};
    assert_false(group_clock_outdoes(&clock, quick, 1001000));
    assert_false(group_clock_outdoes(&clock, after_a_leap, 1091000));
    clock.is_guess = true;
    assert_false(group_clock_outdoes(&clock, slow, 1091000));
    clock = group_clock_lead(before);
    assert_false(group_clock_outdoes(&clock, slow, 1091000));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_replica_errs_ahead_and_never_steps_back),
                                       cmocka_unit_test(a_slow_greeting_does_not_replace_a_bound_that_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
