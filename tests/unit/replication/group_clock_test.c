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
        if (clock_sample_is_tighter(sample, tightest)) {
            tightest = sample;
            group_clock_steer(&clock, sample, now_us);
        }
        assert_true(group_clock_read(&clock, now_us) >= shown_us);
        assert_in_range(shown_us, primary_us(now_us), primary_us(now_us) + (i < 100 ? 10000 : 1000));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_replica_errs_ahead_and_never_steps_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
