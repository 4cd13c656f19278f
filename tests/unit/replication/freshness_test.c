#include "replication/freshness.h"

#include "tests/unit/unit.h"

/* The log grows by a byte each microsecond, so a copy is truly fresh as of its offset. */
static void a_copy_never_seems_fresher_than_it_is_however_far_behind(void **state) {
    (void)state;
    for (uint64_t lag = 0; lag < 2000; lag += 37) {
        struct freshness freshness = {0};
        uint64_t fresh_us = 0;
        for (uint64_t now_us = 1; now_us <= 10000; now_us++) {
            freshness_note(&freshness, (struct sighting){now_us, now_us});
            uint64_t offset = now_us > lag ? now_us - lag : 0;
            fresh_us = freshness_reach(&freshness, offset, fresh_us);
            assert_true(fresh_us <= offset);
            assert_true(offset - fresh_us <= (lag < FRESHNESS_MAX_SIGHTINGS ? 0 : lag));
        }
        assert_int_equal(freshness_reach(&freshness, 10000, fresh_us), 10000);
    }
}

static void an_idle_log_is_fresh_as_of_its_latest_sighting(void **state) {
    (void)state;
    struct freshness freshness = {0};
    for (uint64_t now_us = 1; now_us <= 1000; now_us++)
        freshness_note(&freshness, (struct sighting){now_us, 50});
    assert_int_equal(freshness_reach(&freshness, 49, 0), 0);
    assert_int_equal(freshness_reach(&freshness, 50, 0), 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_never_seems_fresher_than_it_is_however_far_behind),
        cmocka_unit_test(an_idle_log_is_fresh_as_of_its_latest_sighting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
