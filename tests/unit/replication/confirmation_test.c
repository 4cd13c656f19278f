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

static void an_inherited_log_is_awaited_until_the_timeout_unless_there_is_one_member(void **state) {
    (void)state;
    const struct vote votes[] = {{0, true}, {0, true}};
    struct confirmation_facts facts = {
        .votes = votes, .wanted_count = 1, .end_offset = END, .sent_offset = END, .timeout_us = TIMEOUT_US};
    for (facts.member_count = 1; facts.member_count <= 2; facts.member_count++) {
        struct confirmation confirmation = confirmation_begin(facts.member_count, END);
        facts.elapsed_us = TIMEOUT_US - 1;
        confirmation_update(&confirmation, &facts);
        assert_int_equal(confirmation.offset, facts.member_count == 1 ? END : 0);
        confirmation_update(&confirmation, &facts);
        assert_int_equal(confirmation.offset, END);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_is_confirmed_once_enough_counting_members_have_it),
        cmocka_unit_test(only_a_primary_with_one_member_goes_on_alone),
        cmocka_unit_test(an_inherited_log_is_awaited_until_the_timeout_unless_there_is_one_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
