#include <sys/stat.h>
#include <unistd.h>

#include "node/config/running.h"
#include "tests/unit/config/fixture.h"

static void start_from(struct fixture *fixture, const char *text) {
    write_file("a.conf", text);
    assert_string_equal(start_with(fixture, "a.conf"), "");
}

static const char *rewritten(struct fixture *fixture) {
    assert_true(settings_rewrite(&fixture->settings, &fixture->text));
    return file_text(fixture, "a.conf");
}

static const char *refusal(struct fixture *fixture) {
    fixture->text.size = 0;
    assert_false(settings_rewrite(&fixture->settings, &fixture->text));
    return fixture->text.data;
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void only_what_changed_is_touched(void **state) {
    start_from(*state, "# hz 1\nhz 2\n\n  Repl-Backlog-Size 1MB\nhz 3\n# it's the end");
    assert_string_equal(change(*state, "hz 4 maxclients 5 rdbcompression no"), "");
    const char *expected =
        "# hz 1\n\n  Repl-Backlog-Size 1MB\nhz 4\n# it's the end\nmaxclients 5\nrdbcompression no\n";
    assert_string_equal(rewritten(*state), expected);
    assert_string_equal(rewritten(*state), expected);
}

static void a_windows_file_stays_one(void **state) {
    start_from(*state, "\xef\xbb\xbfhz 2\r\nport 1");
    assert_string_equal(change(*state, "hz 4 maxclients 5"), "");
    assert_string_equal(rewritten(*state), "\xef\xbb\xbfhz 4\r\nport 1\r\nmaxclients 5\r\n");
}

static void flags_are_saved(void **state) {
    write_file("a.conf", "save 900 1\n");
    assert_string_equal(start_with(*state, "a.conf --save '' --bind ::1 10.0.0.1"), "");
    assert_string_equal(rewritten(*state), "save \"\"\nbind ::1 10.0.0.1\n");
}

static void awkward_values_read_back(void **state) {
    struct fixture *fixture = *state;
    start_from(fixture, "tls-cert-file c\ntls-key-file k\ntls-ca-cert-file a\nmasterauth old\n");
    assert_string_equal(change(fixture, "requirepass \"#a 'b'\\\"\\nport 1\\xff\" masterauth ''"), "");
    settings_set_primary(&fixture->settings, BYTES("#a'b"), 7000);
    rewritten(fixture);
    assert_string_equal(start_with(fixture, "a.conf"), "");
    assert_string_equal(fixture->settings.requirepass, "#a 'b'\"\nport 1\xff");
    assert_string_equal(fixture->settings.masterauth, "");
    assert_string_equal(fixture->settings.replicaof.host, "#a'b");
    assert_int_equal(fixture->settings.port, 6379);
}

static void a_promoted_node_loses_its_replicaof_line(void **state) {
    start_from(*state, "");
    write_file("a.conf", "slaveof db 1\n# end\n");
    assert_string_equal(rewritten(*state), "# end\n");
}

static void a_change_overrides_an_included_file(void **state) {
    start_from(*state, "");
    write_file("a.conf", "hz 2\ninclude b.conf\n");
    write_file("b.conf", "hz 3\nreplicaof db 1\n");
    assert_string_equal(rewritten(*state), "include b.conf\nhz 10\nreplicaof no one\n");
    assert_string_equal(rewritten(*state), "include b.conf\nhz 10\nreplicaof no one\n");
}

static void the_mode_and_a_symbolic_link_survive(void **state) {
    write_file("real.conf", "");
    assert_int_equal(chmod("real.conf", 0640), 0);
    assert_int_equal(symlink("real.conf", "a.conf"), 0);
    assert_string_equal(start_with(*state, "a.conf --hz 2"), "");
    assert_string_equal(rewritten(*state), "hz 2\n");
    assert_true(S_ISLNK(mode_of("a.conf")));
    assert_int_equal(mode_of("real.conf"), S_IFREG | 0640);
}

static void a_deleted_file_comes_back_private(void **state) {
    start_from(*state, "requirepass secret\n");
    assert_int_equal(unlink("a.conf"), 0);
    assert_string_equal(rewritten(*state), "requirepass secret\n");
    assert_int_equal(mode_of("a.conf"), S_IFREG | 0600);
}

static void a_file_that_no_longer_loads_is_left_alone(void **state) {
    start_from(*state, "hz 2\n");
    write_file("a.conf", "hz two\n");
    assert_contains(refusal(*state), "a.conf:1: hz: ");
    assert_string_equal(file_text(*state, "a.conf"), "hz two\n");
}

static void a_pipe_is_neither_read_nor_replaced(void **state) {
    start_from(*state, "");
    assert_int_equal(unlink("a.conf"), 0);
    assert_int_equal(mkfifo("a.conf", 0600), 0);
    assert_contains(refusal(*state), "not a regular file");
}

static void save_points_do_not_add_to_those_that_they_replace(void **state) {
    write_file("a.conf", "save 900 1\ninclude b.conf\nsave 60 5\n");
    write_file("b.conf", "save 300 2\n");
    assert_string_equal(start_with(*state, "a.conf"), "");
    assert_string_equal(change(*state, "save '10 10'"), "");
    assert_string_equal(rewritten(*state), "include b.conf\nsave \"\"\nsave 10 10\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(save_points_do_not_add_to_those_that_they_replace),
        FIXTURE_TEST(only_what_changed_is_touched),
        FIXTURE_TEST(a_windows_file_stays_one),
        FIXTURE_TEST(flags_are_saved),
        FIXTURE_TEST(awkward_values_read_back),
        FIXTURE_TEST(a_promoted_node_loses_its_replicaof_line),
        FIXTURE_TEST(a_change_overrides_an_included_file),
        FIXTURE_TEST(the_mode_and_a_symbolic_link_survive),
        FIXTURE_TEST(a_deleted_file_comes_back_private),
        FIXTURE_TEST(a_file_that_no_longer_loads_is_left_alone),
        FIXTURE_TEST(a_pipe_is_neither_read_nor_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
