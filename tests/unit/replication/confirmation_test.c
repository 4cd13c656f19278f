#include "replication/group/confirmation.h"

#include "tests/unit/unit.h"

enum { TIMEOUT_US = 1000000, END = 100 };

/* The log has grown to END since the members began to be awaited. */
static struct confirmation after(const struct vote *votes, size_t count, size_t wanted, uint64_t elapsed_us) {
    struct confirmation confirmation = {.mode = CONFIRMATION_AWAITED};
    struct confirmation_facts facts = {.votes = votes,
                                       .member_count = count,
                                       .wanted_count = wanted,
                                       .end_offset = END,
                                       .sent_offset = END,
                                       .recent_offset = END,
                                       .timeout_us = TIMEOUT_US};
    confirmation_update(&confirmation, &facts);
    facts.elapsed_us = elapsed_us;
    confirmation_update(&confirmation, &facts);
    return confirmation;
}

static void a_write_is_confirmed_once_enough_counting_members_have_it(void **state) {
    (void)state;
    const struct vote votes[] = {{30, true}, {90, false}, {70, true}};
    assert_int_equal(after(votes, 3, 1, 0).offset, 70);
    assert_int_equal(after(votes, 3, 2, 0).offset, 30);
    assert_int_equal(after(votes, 3, SIZE_MAX, 0).offset, 0);
    assert_int_equal(after(votes, 3, 0, 0).mode, CONFIRMATION_NOT_NEEDED);
}

static void only_a_primary_with_one_member_goes_on_alone(void **state) {
    (void)state;
    const struct vote votes[] = {{30, true}, {30, true}};
    assert_int_equal(after(votes, 1, 1, TIMEOUT_US - 1).mode, CONFIRMATION_AWAITED);
    assert_int_equal(after(votes, 1, 1, TIMEOUT_US).mode, CONFIRMATION_WAIVED);
    struct confirmation failing = after(votes, 2, 1, TIMEOUT_US);
    assert_int_equal(failing.mode, CONFIRMATION_FAILING);
    assert_int_equal(confirmation_offset(&failing), 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_is_confirmed_once_enough_counting_members_have_it),
        cmocka_unit_test(only_a_primary_with_one_member_goes_on_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
