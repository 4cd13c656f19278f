#include "replication/group/takeover.h"

#include "tests/unit/unit.h"

enum { START_US = 5000000, SECOND_US = 1000000, GROUP_US = 900000000, HOUR_S = 3600 };

static const struct members three = {.count = 3, .list = {{.id = {{1}}}, {.id = {{2}}}, {.id = {{3}}}}};
static const struct log_rank own_rank = {.ballot.term = 1, .offset = 100};

/* Node 1 takes over from node 2, which has just been heard. */
static struct takeover begun(enum takeover_cause cause) {
    struct takeover takeover;
    takeover_begin(&takeover, cause, three.list[0].id, &three, &(struct old_primary){three.list[1], START_US},
                   START_US);
    return takeover;
}

static void hear(struct takeover *takeover, size_t index, struct fence_answer answer, uint64_t now_us) {
    takeover_on_answer(takeover, three.list[index].id, &answer, own_rank, now_us);
}

static bool waits(const struct takeover *takeover, uint64_t now_us) {
    return takeover_next(takeover, own_rank, now_us).action == TAKEOVER_WAITS;
}

static void a_silent_replica_gets_one_second_while_another_member_answers(void **state) {
    (void)state;
    struct takeover takeover = begun(TAKEOVER_ORDERED);
    for (uint64_t now_us = START_US; now_us < START_US + SECOND_US; now_us += TAKEOVER_POLL_US) {
        hear(&takeover, 1, (struct fence_answer){0}, now_us);
        assert_true(waits(&takeover, now_us));
    }
    assert_false(waits(&takeover, START_US + SECOND_US));
    assert_int_equal(takeover_count_unheard(&takeover), 1);
}

static void a_node_that_hears_nobody_waits_until_one_is_forgotten(void **state) {
    (void)state;
    struct takeover takeover = begun(TAKEOVER_ORDERED);
    uint64_t later_us = START_US + 60 * SECOND_US;
    assert_true(waits(&takeover, later_us) && takeover_is_out_of_touch(&takeover, later_us));
    takeover_forget(&takeover, three.list[1].id);
    assert_false(waits(&takeover, later_us));
}

static void standing_still_neither_strands_a_node_nor_uses_up_its_patience(void **state) {
    (void)state;
    struct takeover takeover = begun(TAKEOVER_ORDERED);
    uint64_t later_us = START_US + 60 * SECOND_US;
    takeover_attend(&takeover, later_us);
    assert_false(takeover_is_out_of_touch(&takeover, later_us));
    hear(&takeover, 2, (struct fence_answer){0}, later_us);
    assert_true(waits(&takeover, later_us));
    assert_false(waits(&takeover, later_us + PRIMARY_SILENCE_US));
}

static void an_ordered_follower_frees_a_node_that_can_dial_nobody(void **state) {
    (void)state;
    struct takeover takeover = begun(TAKEOVER_ORDERED);
    uint64_t later_us = START_US + 60 * SECOND_US;
    takeover_on_follower(&takeover, later_us);
    assert_true(waits(&takeover, later_us));
    assert_false(waits(&takeover, later_us + SECOND_US));
}

static void an_heir_skips_the_replicas_only_if_it_deposed_the_primary(void **state) {
    (void)state;
    struct takeover takeover = begun(TAKEOVER_HANDED);
    hear(&takeover, 1, (struct fence_answer){.was_primary = false}, START_US);
    assert_true(waits(&takeover, START_US));
    hear(&takeover, 1, (struct fence_answer){.was_primary = true}, START_US);
    assert_false(waits(&takeover, START_US));
}

static void a_guessed_time_gives_way_to_a_known_one(void **state) {
    (void)state;
    uint64_t wrong_us = GROUP_US + (uint64_t)HOUR_S * SECOND_US;
    struct group_clock own = {.anchor = {START_US, wrong_us}, .is_guess = true};
    struct takeover takeover = begun(TAKEOVER_ORDERED);
    hear(&takeover, 1, (struct fence_answer){.group_time_us = wrong_us + 1, .is_time_guessed = true},
         START_US);
    assert_int_equal(takeover_group_time_us(&takeover, &own, START_US), wrong_us + 1);
    hear(&takeover, 2, (struct fence_answer){.group_time_us = GROUP_US}, START_US);
    assert_int_equal(takeover_group_time_us(&takeover, &own, START_US + 7), GROUP_US + 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_replica_gets_one_second_while_another_member_answers),
        cmocka_unit_test(a_node_that_hears_nobody_waits_until_one_is_forgotten),
        cmocka_unit_test(standing_still_neither_strands_a_node_nor_uses_up_its_patience),
        cmocka_unit_test(an_ordered_follower_frees_a_node_that_can_dial_nobody),
        cmocka_unit_test(an_heir_skips_the_replicas_only_if_it_deposed_the_primary),
        cmocka_unit_test(a_guessed_time_gives_way_to_a_known_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
