#include "node/base/logger.h"
#include "node/config/setting.h"
#include "tests/unit/config/fixture.h"

static void every_name_finds_its_own_row(void **state) {
    (void)state;
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        assert_ptr_equal(setting_find(bytes_from_text(setting->name)), setting);
        if (setting->alias != NULL)
            assert_ptr_equal(setting_find(bytes_from_text(setting->alias)), setting);
    }
}

static void the_defaults_are_safe(void **state) {
    const struct settings *settings = &((struct fixture *)*state)->settings;
    assert_string_equal(settings->bind, "127.0.0.1 -::1");
    assert_true(settings->protected_mode);
    assert_int_equal(settings->tls_auth_clients, CERTIFICATES_YES);
    assert_int_equal(settings->loglevel, LOG_NOTICE);
    assert_int_equal(settings->active_expire_strategy, EXPIRE_BY_DEADLINE);
    assert_in_range(settings->io_threads, 1, 8);
    assert_true(settings->maxmemory_clients > 0);
    assert_int_equal(settings->client_output_buffer_limit[CLIENT_NORMAL].hard_bytes, GIGABYTE);
    assert_int_equal(settings->client_output_buffer_limit[CLIENT_PUBSUB].soft_bytes, 8 * MEGABYTE);
}

static void values_read_back_in_one_spelling(void **state) {
    static const char *const cases[][3] = {
        {"repl-backlog-size", "2k", "2000"},
        {"repl-backlog-size", "3GB", "3221225472"},
        {"hz", "0", "1"},
        {"hz", "501", "500"},
        {"loglevel", "WARNING", "warning"},
        {"maxmemory-clients", "10%", "10%"},
        {"maxmemory-clients", "1kb", "1024"},
        {"notify-keyspace-events", "EKx", "xKE"},
        {"notify-keyspace-events", "mnEg$lshzxetd", "AnEm"},
        {"client-output-buffer-limit", "'replica 1kb 2 3 NORMAL 0 0 0'",
         "normal 0 0 0 slave 1024 2 3 pubsub 33554432 8388608 60"},
        {"list-max-ziplist-size", "-5", "-5"},
        {"appendonly", "NO", "no"},
        {"save", "'900 1  60 0'", "900 1 60 0"},
        {"save", "'5 5'", "5 5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char pair[96];
        snprintf(pair, sizeof pair, "%s %s", cases[i][0], cases[i][1]);
        assert_string_equal(change(*state, pair), "");
        assert_string_equal(value_of(*state, cases[i][0]), cases[i][2]);
    }
}

static void one_bad_pair_changes_nothing(void **state) {
    static const char *const cases[][2] = {
        {"nothing 1", "Unknown option"},
        {"rename-command 'a b'", "Unknown option"},
        {"HZ 30", "'HZ') - duplicate parameter"},
        {"port 1", "immutable"},
        {"dir /", "protected"},
        {"cluster-enabled yes", "no cluster mode"},
        {"save 900", "Invalid save parameters"},
        {"save '0 1'", "Invalid save parameters"},
        {"repl-backlog-size -1", "memory value"},
        {"repl-backlog-size mb", "memory value"},
        {"repl-backlog-size 9223372036854775808", "memory value"},
        {"repl-backlog-size 17179869185gb", "memory value"},
        {"proto-max-bulk-len 513mb", "between 1048576 and 536870912"},
        {"maxmemory-clients -1%", "memory or percent"},
        {"client-output-buffer-limit 'normal 1 1 1 pubsub 1 1 -1'", "soft_seconds"},
    };
    const struct settings *settings = &((struct fixture *)*state)->settings;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char pairs[96];
        snprintf(pairs, sizeof pairs, "hz 20 requirepass secret %s", cases[i][0]);
        assert_contains(change(*state, pairs), cases[i][1]);
        assert_int_equal(settings->hz, 10);
        assert_string_equal(settings->requirepass, "");
        assert_string_equal(value_of(*state, "cluster-enabled"), "no");
        assert_int_equal(settings->client_output_buffer_limit[CLIENT_NORMAL].hard_bytes, GIGABYTE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_name_finds_its_own_row),
        FIXTURE_TEST(the_defaults_are_safe),
        FIXTURE_TEST(values_read_back_in_one_spelling),
        FIXTURE_TEST(one_bad_pair_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
