#include "replication/disk/clock_anchor.h"

#include "tests/unit/unit.h"

#define SECOND_US UINT64_C(1000000)

static struct clock_anchor anchor(uint64_t group_s, uint64_t unix_s, uint64_t local_s, char boot) {
    return (struct clock_anchor){group_s * SECOND_US, unix_s * SECOND_US, local_s * SECOND_US, {{boot}}};
}

static uint64_t project_s(struct clock_anchor stored, struct clock_anchor now) {
    return clock_anchor_project(&stored, &now) / SECOND_US;
}

static void within_a_boot_the_wall_clock_plays_no_part(void **state) {
    (void)state;
    assert_int_equal(project_s(anchor(1000, 5000, 10, 'a'), anchor(0, 9000, 17, 'a')), 1007);
    assert_int_equal(project_s(anchor(1000, 5000, 10, 'a'), anchor(0, 1, 17, 'a')), 1007);
}

static void across_boots_the_wall_clock_counts_but_never_backwards(void **state) {
    (void)state;
    assert_int_equal(project_s(anchor(1000, 5000, 10, 'a'), anchor(0, 5060, 17, 'b')), 1060);
    assert_int_equal(project_s(anchor(1000, 5000, 10, 0), anchor(0, 5060, 17, 0)), 1060);
    assert_int_equal(project_s(anchor(1000, 5000, 10, 'a'), anchor(0, 4000, 17, 'b')), 1000);
}

static void a_step_of_either_clock_makes_an_anchor_stale(void **state) {
    (void)state;
    struct clock_anchor stored = anchor(1000, 5000, 10, 'a');
    struct clock_anchor later[] = {anchor(1060, 5060, 70, 'a'), anchor(1060, 5059, 70, 'a'),
                                   anchor(1061, 5061, 70, 'a')};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(clock_anchor_is_stale(&stored, &later[i]), i > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(within_a_boot_the_wall_clock_plays_no_part),
        cmocka_unit_test(across_boots_the_wall_clock_counts_but_never_backwards),
        cmocka_unit_test(a_step_of_either_clock_makes_an_anchor_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
