/* LAPSE_SIM_SEEDS=FIRST-LAST runs other seeds than the quick set. LAPSE_SIM_SEEDS=SEED replays one, and
 * prints all that happens. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/sim/host.h"
#include "tests/sim/ledger.h"
#include "tests/sim/operator.h"
#include "tests/sim/sabotage.h"
#include "tests/sim/scenario.h"
#include "tests/unit/unit.h"

enum { QUICK_SEEDS = 300, MOST_SEEDS_TO_CATCH = 5000 };

static void promises_hold_whatever_the_seed(void **state) {
    (void)state;
    uint64_t first = 1;
    uint64_t last = QUICK_SEEDS;
    char *range = getenv("LAPSE_SIM_SEEDS"); // NOLINT(concurrency-mt-unsafe): there is one thread.
    if (range != NULL) {
        first = strtoull(range, &range, 10);
        last = range[0] == '-' ? strtoull(range + 1, NULL, 10) : first;
    }
    size_t failures = 0;
    for (uint64_t seed = first; seed <= last; seed++) {
        const char *failure = scenario_run(seed, first == last);
        if (failure != NULL)
            printf("LAPSE_SIM_SEEDS=%" PRIu64 " fails: %s\n", seed, failure);
        failures += failure != NULL;
    }
    struct tally tally = ledger_tally();
    printf("%" PRIu64 " single failures, %" PRIu64 " storms (%" PRIu64 " beyond the promise), %" PRIu64
           " reigns, %" PRIu64 " acknowledged writes\n",
           tally.single_failures, tally.storms, tally.excused_storms, tally.reigns, tally.acknowledged);
    assert_int_equal(failures, 0);
    assert_true(tally.acknowledged > 0);
}

/* The seed that shows it must show the same again, and pass without the sabotage. */
static void assert_caught(enum sabotage sabotage, const char *promise) {
    sabotage_set(sabotage);
    for (uint64_t seed = 1; seed <= MOST_SEEDS_TO_CATCH; seed++) {
        const char *failure = scenario_run(seed, false);
        if (failure == NULL || strncmp(failure, promise, strlen(promise)) != 0)
            continue;
        char first_failure[sizeof world.failure];
        snprintf(first_failure, sizeof first_failure, "%s", failure);
        printf("seed %" PRIu64 " catches it: %s\n", seed, first_failure);
        assert_string_equal(scenario_run(seed, false), first_failure);
        sabotage_set(SABOTAGE_NONE);
        assert_null(scenario_run(seed, false));
        return;
    }
    fail_msg("no seed broke the promise of %s", promise);
}

static void broken_fencing_is_caught(void **state) {
    (void)state;
    assert_caught(SABOTAGE_FENCING, "loss");
}

static void broken_catch_up_is_caught(void **state) {
    (void)state;
    assert_caught(SABOTAGE_CATCH_UP, "loss");
}

static void broken_clock_is_caught(void **state) {
    (void)state;
    assert_caught(SABOTAGE_CLOCK, "time: key");
}

enum { WRITES_IN_A_ROW = 20, SPACING_US = 10 * MS };

static struct node *begin_on_a_quick_network(size_t ack_count) {
    scenario_begin(1, false);
    world.longest_delay_us = 200;
    world_run(SECOND);
    struct node *primary = operator_find_primary();
    host_set_ack_count(primary, ack_count);
    return primary;
}

/* Makes each write as soon as the last is acknowledged, and returns the longest wait. */
static uint64_t longest_acknowledgement_us(struct node *primary) {
    uint64_t longest_us = 0;
    for (int i = 0; i < WRITES_IN_A_ROW; i++) {
        host_serve(primary);
        uint64_t offset = replication_offset(primary->replication), written_us = world.now_us;
        while (replication_count_acknowledged(primary->replication, offset) < world.node_count - 1) {
            world_run(100);
            assert_true(world.failure[0] == '\0' && world.now_us - written_us < SECOND);
        }
        longest_us = MAX(longest_us, world.now_us - written_us);
    }
    return longest_us;
}

static void acknowledgements_that_replies_await_are_prompt(void **state) {
    (void)state;
    assert_in_range(longest_acknowledgement_us(begin_on_a_quick_network(1)), 1, SPACING_US / 2);
    assert_null(scenario_end());
}

static void unawaited_acknowledgements_are_spaced_out_until_a_client_waits(void **state) {
    (void)state;
    struct node *primary = begin_on_a_quick_network(0);
    assert_in_range(longest_acknowledgement_us(primary), SPACING_US, 2 * SPACING_US);
    replication_expect_waiting(primary->replication);
    assert_in_range(longest_acknowledgement_us(primary), 1, SPACING_US / 2);
    assert_null(scenario_end());
}

static void name_seed(int signal_number) {
    (void)signal_number;
    // NOLINTNEXTLINE(bugprone-signal-handler, cert-msc54-cpp, cert-sig30-c): abort() calls it directly.
    printf("LAPSE_SIM_SEEDS=%" PRIu64 " fails: an assertion\n", world.seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promises_hold_whatever_the_seed),
        cmocka_unit_test(broken_fencing_is_caught),
        cmocka_unit_test(broken_catch_up_is_caught),
        cmocka_unit_test(broken_clock_is_caught),
        cmocka_unit_test(acknowledgements_that_replies_await_are_prompt),
        cmocka_unit_test(unawaited_acknowledgements_are_spaced_out_until_a_client_waits),
    };
    signal(SIGABRT, name_seed);
    setlinebuf(stdout);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
