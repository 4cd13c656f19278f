/* LAPSE_SIM_SEEDS=FIRST-LAST runs other seeds than the quick set. LAPSE_SIM_SEEDS=SEED replays one, and
 * prints all that happens. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/ledger.h"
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
    };
    signal(SIGABRT, name_seed);
    setlinebuf(stdout);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
