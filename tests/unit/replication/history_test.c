#include "replication/history.h"

#include "tests/unit/unit.h"

static struct id id(uint8_t number) {
    return (struct id){{number}};
}

/* The primary's backlog holds the offsets from 50 to 200. */
static enum sync_verdict judge(const struct history *primary, const struct history *replica, uint64_t end) {
    struct sync_request request = {history_position(replica, end), true, replica->id};
    return history_judge(primary, (struct log_extent){true, 50, 200}, &request);
}

static void only_a_prefix_within_the_backlog_resumes(void **state) {
    (void)state;
    struct history old = history_begin(id(1), id(2));
    struct history promoted = old;
    history_open_epoch(&promoted, (struct ballot){0}, id(3), 100);
    assert_int_equal(judge(&promoted, &old, 49), SYNC_FULL_TOO_OLD);
    assert_int_equal(judge(&promoted, &old, 50), SYNC_RESUME);
    assert_int_equal(judge(&promoted, &old, 100), SYNC_RESUME);
    assert_int_equal(judge(&promoted, &old, 101), SYNC_FULL_DIVERGED);
    assert_int_equal(judge(&promoted, &promoted, 201), SYNC_FULL_DIVERGED);
    assert_int_equal(judge(&old, &promoted, 100), SYNC_RESUME);
    assert_int_equal(judge(&old, &promoted, 101), SYNC_FULL_UNRELATED);
}

static void another_history_is_refused_and_disowned_data_never_resumes(void **state) {
    (void)state;
    struct history primary = history_begin(id(1), id(2));
    struct history stranger = history_begin(id(8), id(9));
    assert_int_equal(judge(&primary, &stranger, 100), SYNC_REFUSE);
    struct history broken = primary;
    history_disown(&broken, id(3), 100);
    assert_int_equal(judge(&primary, &broken, 100), SYNC_FULL_UNRELATED);
    assert_int_equal(judge(&broken, &primary, 100), SYNC_FULL_UNRELATED);
}

static void two_logs_are_shared_until_either_leaves_their_last_common_epoch(void **state) {
    (void)state;
    struct history old = history_begin((struct id){{1}}, (struct id){{2}});
    struct history promoted = old;
    history_open_epoch(&promoted, (struct ballot){0}, (struct id){{3}}, 100);
    assert_int_equal(history_shared_end(&old, &promoted), 100);
    history_open_epoch(&old, (struct ballot){0}, (struct id){{4}}, 70);
    assert_int_equal(history_shared_end(&old, &promoted), 70);
    assert_int_equal(history_shared_end(&promoted, &promoted), UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_logs_are_shared_until_either_leaves_their_last_common_epoch),
        cmocka_unit_test(only_a_prefix_within_the_backlog_resumes),
        cmocka_unit_test(another_history_is_refused_and_disowned_data_never_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
