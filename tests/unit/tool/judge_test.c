#include "deploy/tool/clock.h"
#include "tests/unit/tool/story.h"
#include "tests/unit/unit.h"

/* The proof must be the operations sent at these times, where 0 is none. */
static void assert_only(struct story *story, enum anomaly_kind kind, const int proof_ms[MAX_PROOF]) {
    assert_int_equal(story_judge(story), 1U << kind);
    const struct findings *findings = &story->verdict->findings[kind];
    assert_int_equal(findings->key_count, 1);
    for (size_t i = 0; i < MAX_PROOF; i++) {
        const struct operation *operation = findings->examples[0].proof[i];
        assert_int_equal(operation != NULL ? operation->sent_us / US_PER_MS : 0, proof_ms[i]);
    }
}

static void a_key_served_after_its_deadline_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_read(story, 213, B, 2, 2);
    assert_int_equal(story_judge(story), 0);
    story_read(story, 214, B, 2, 2);
    assert_only(story, SERVED_LATE, (int[]){100, 214, 0});
}

static void a_renewal_that_succeeds_after_the_deadline_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 300, OP_RENEW, 100, OUTCOME_YES);
    assert_only(story, SERVED_LATE, (int[]){100, 300, 0});
}

static void a_key_gone_before_its_deadline_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_read(story, 187, B, 2, NIL);
    assert_int_equal(story_judge(story), 0);
    story_read(story, 186, B, 2, NIL);
    assert_only(story, GONE_EARLY, (int[]){100, 186, 0});
}

static void a_key_that_comes_back_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, LONG, OUTCOME_YES);
    story_write(story, 110, OP_RENEW, 100, OUTCOME_YES);
    story_read(story, 220, A, 3, NIL);
    story_read(story, 250, B, 2, 2); /* A stale replica may still have it. */
    assert_int_equal(story_judge(story), 0);
    story_fail_over(story, 300, B);
    story_read(story, 310, B, 2, 2);
    assert_only(story, CAME_BACK, (int[]){110, 220, 310});
}

static void a_replica_that_deletes_by_itself_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 190, OP_PERSIST, 0, OUTCOME_YES);
    story_read(story, 300, B, 3, NIL);
    story_read(story, 400, A, 3, 2);
    assert_only(story, REPLICA_DELETED, (int[]){190, 300, 400});
}

static void nodes_with_different_values_are_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, LONG, OUTCOME_YES);
    story_final_read(story, 900, A, 2, 2);
    story_close(story, 910, 0);
    story_final_read(story, 920, B, 3, 2);
    assert_int_equal(story_judge(story), 0);
    story_final_read(story, 930, C, 3, 7);
    assert_only(story, NODES_DIFFER, (int[]){100, 930, 0});
}

static void nodes_with_different_deadlines_are_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, LONG, OUTCOME_YES);
    story_final_read(story, 900, A, 2, 2);
    story_read(story, 905, A, 2, 5000)->kind = OP_READ_DEADLINE;
    story_close(story, 910, 0);
    story_read(story, 920, B, 3, 5001)->kind = OP_READ_DEADLINE;
    assert_only(story, NODES_DIFFER, (int[]){100, 905, 920});
}

static void a_write_lost_in_a_failover_is_caught_though_its_key_has_expired(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 150, OP_RENEW, 300, OUTCOME_YES);
    story_write(story, 160, OP_RENEW, 300, OUTCOME_YES);
    story_fail_over(story, 300, B);
    story_final_read(story, 900, B, 2, NIL);
    story_close(story, 910, 0);
    assert_only(story, WRITE_LOST, (int[]){150, 900, 0});
    assert_int_equal(story->verdict->lost_writes, 2);
}

static void a_write_that_was_never_made_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, LONG, OUTCOME_YES);
    story_read(story, 120, A, 2, NIL);
    assert_only(story, WRITE_LOST, (int[]){100, 120, 0});
}

static void a_missing_event_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_final_read(story, 900, A, 2, NIL);
    story_close(story, 910, 0);
    assert_only(story, EVENT_MISSING, (int[]){100, 900, 0});
}

static void a_doubled_event_is_caught(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_event(story, 205, A);
    story_event(story, 206, B);
    story_close(story, 910, 0);
    assert_int_equal(story_judge(story), 0);
    story_event(story, 230, B);
    assert_only(story, EVENT_DOUBLED, (int[]){100, 206, 230});
}

static void a_slow_round_trip_allows_either_answer(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES)->received_us = 400 * US_PER_MS;
    story_read(story, 495, B, 2, 2);
    story_read(story, 110, C, 2, NIL)->received_us = 250 * US_PER_MS;
    story_read(story, 120, C, 2, 2)->received_us = 900 * US_PER_MS;
    assert_int_equal(story_judge(story), 0);
}

static void a_write_of_unknown_outcome_may_land_at_any_time_or_never(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 150, OP_OVERWRITE, 100, OUTCOME_UNKNOWN);
    story_fail_over(story, 160, B);
    story_read(story, 170, C, 3, NIL);
    story_read(story, 800, A, 3, 3);
    story_final_read(story, 900, B, 2, NIL);
    story_event(story, 901, B);
    story_close(story, 910, 0);
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->unknown_writes, 1);
}

static void a_renewal_in_flight_allows_either_answer(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 190, OP_RENEW, 500, OUTCOME_YES);
    story_read(story, 300, B, 2, NIL);
    story_read(story, 300, C, 2, 2);
    story_read(story, 350, B, 3, 2);
    assert_int_equal(story_judge(story), 0);
}

static void a_second_persist_says_nothing_of_the_key(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_write(story, 110, OP_PERSIST, 0, OUTCOME_YES);
    story_write(story, 120, OP_PERSIST, 0, OUTCOME_NO);
    story_read(story, 500, A, 4, 2);
    assert_int_equal(story_judge(story), 0);
}

static void a_stale_replica_is_only_lag(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, LONG, OUTCOME_YES);
    story_write(story, 200, OP_OVERWRITE, 100, OUTCOME_YES);
    story_read(story, 150, C, 1, NIL);
    story_read(story, 702, B, 2, 2)->is_lag_sample = true;
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->replication_lag_us.max, 500 * US_PER_MS);
    story_read(story, 802, C, 0, NIL)->is_lag_sample = true; /* It has nothing at all of this term. */
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->replication_lag_us.max, 800 * US_PER_MS);
}

static void a_late_event_is_only_lag(void **state) {
    struct story *story = *state;
    story->key = 3;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_final_read(story, 900, A, 2, NIL);
    story_event(story, 901, A);
    story_close(story, 910, 0);
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->awaited_events, 1);
    assert_int_equal(story->verdict->expiry_lag_us.max, 700 * US_PER_MS);
}

static void an_event_is_not_missed_while_unsubscribed(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_final_read(story, 900, A, 2, NIL);
    story_close(story, 910, 150);
    assert_int_equal(story_judge(story), 0);
}

static void a_failover_may_swallow_or_repeat_an_event_and_is_downtime(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    story_event(story, 201, C);
    story_fail_over(story, 500, B);
    story_event(story, 505, C);
    story_final_read(story, 600, B, 2, NIL);
    story_close(story, 610, 0);
    story->history.workload_end_us = 550 * US_PER_MS;
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->failovers, 1);
    assert_int_equal(story->verdict->downtime_us, 400 * US_PER_MS);
}

static void a_million_operations_on_one_key_are_judged(void **state) {
    struct story *story = *state;
    story_write(story, 100, OP_CREATE, 100, OUTCOME_YES);
    for (int i = 1; i <= 500000; i++) {
        uint32_t batch = story_write(story, 100 + 3 * i, OP_RENEW, 100, OUTCOME_YES)->batch;
        story_read(story, 101 + 3 * i, B, batch / 2 + 1, 2);
    }
    assert_int_equal(story_judge(story), 0);
    assert_int_equal(story->verdict->writes + story->verdict->reads, 1000001);
}

static void one_fault_is_found_in_a_million_operations(void **state) {
    struct story *story = *state;
    for (int i = 0; i < 100000; i++) {
        story->key = (uint32_t)i;
        uint32_t batch = story_write(story, 10 * i, OP_CREATE, 100, OUTCOME_YES)->batch;
        for (int age = 15; age < 150; age += 15)
            story_read(story, 10 * i + age, age % 2, batch, age < 100 ? (int64_t)batch : NIL);
    }
    story->key = 7;
    story_read(story, 5000, C, 9, 9);
    assert_only(story, SERVED_LATE, (int[]){70, 5000, 0});
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, story_begin, story_end)

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(a_key_served_after_its_deadline_is_caught),
        STORY(a_renewal_that_succeeds_after_the_deadline_is_caught),
        STORY(a_key_gone_before_its_deadline_is_caught),
        STORY(a_key_that_comes_back_is_caught),
        STORY(a_replica_that_deletes_by_itself_is_caught),
        STORY(nodes_with_different_values_are_caught),
        STORY(nodes_with_different_deadlines_are_caught),
        STORY(a_write_lost_in_a_failover_is_caught_though_its_key_has_expired),
        STORY(a_write_that_was_never_made_is_caught),
        STORY(a_missing_event_is_caught),
        STORY(a_doubled_event_is_caught),
        STORY(a_slow_round_trip_allows_either_answer),
        STORY(a_write_of_unknown_outcome_may_land_at_any_time_or_never),
        STORY(a_renewal_in_flight_allows_either_answer),
        STORY(a_second_persist_says_nothing_of_the_key),
        STORY(a_stale_replica_is_only_lag),
        STORY(a_late_event_is_only_lag),
        STORY(an_event_is_not_missed_while_unsubscribed),
        STORY(a_failover_may_swallow_or_repeat_an_event_and_is_downtime),
        STORY(a_million_operations_on_one_key_are_judged),
        STORY(one_fault_is_found_in_a_million_operations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
