#include <stdlib.h>
#include <sys/stat.h>

#include "node/config/text_file.h"
#include "tests/unit/config/fixture.h"

#define CERTIFICATES " --tls-cert-file c --tls-key-file k --tls-ca-cert-file a "

static void flags_override_the_file_and_the_last_wins(void **state) {
    write_file("a.conf", "port 1\nport 2\nhz 20\ndatabases 4\n");
    assert_string_equal(start_with(*state, "a.conf --hz 30 --hz 40 '--databases 5'"), "");
    assert_string_equal(value_of(*state, "port"), "2");
    assert_string_equal(value_of(*state, "hz"), "40");
    assert_string_equal(value_of(*state, "databases"), "5");
}

static void flags_take_values_as_redis_server_does(void **state) {
    static const char *const cases[][3] = {
        {CERTIFICATES "--replicaof db 7000", "replicaof", "db 7000"},
        {CERTIFICATES "--slaveof 'db 7000'", "replicaof", "db 7000"},
        {"--replicaof db 7000 --replicaof NO ONE", "replicaof", ""},
        {"--bind 10.0.0.1 -::1", "bind", "10.0.0.1 -::1"},
        {"--requirepass --help", "requirepass", "--help"},
        {"--requirepass '#a \"b'", "requirepass", "#a \"b"},
        {"--save '' --port 1", "port", "1"},
        {"--save --port 1 --save", "port", "1"},
        {"--save 900 1 --save '60 5 10 100'", "save", "900 1 60 5 10 100"},
        {"--save 900 1 --save '' --save 60 5", "save", "60 5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(start_with(*state, cases[i][0]), "");
        assert_string_equal(value_of(*state, cases[i][1]), cases[i][2]);
    }
}

static void a_file_reads_the_same_however_it_was_saved(void **state) {
    static const char *const texts[] = {
        "# it's a comment\nport 7000\nprotected-mode no\n",
        "# comment\r\nport 7000\r\nprotected-mode no\r\n",
        "# comment\rport 7000\rprotected-mode no\r",
        "\xef\xbb\xbfport 7000\n\xef\xbb\xbf# joined\nprotected-mode no",
        "\n \t# caf\xe9\n\tPORT\t7000 \n \nProtected-Mode \"NO\"\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_file("a.conf", texts[i]);
        assert_string_equal(start_with(*state, "a.conf"), "");
        assert_string_equal(value_of(*state, "port"), "7000");
        assert_string_equal(value_of(*state, "protected-mode"), "no");
    }
}

static void a_file_that_is_not_text_is_named_as_such(void **state) {
    assert_true(text_file_replace("a.conf", BYTES("\xff\xfeh\0z\0")));
    assert_contains(start_with(*state, "a.conf"), "UTF-16");
    assert_contains(start_with(*state, "."), "Is a directory");
    assert_contains(start_with(*state, "/dev/zero"), "File too large");
}

static void an_include_applies_where_it_stands(void **state) {
    write_file("a.conf", "port 1\nhz 1\ninclude *.part\ninclude *.none\nhz 4\n");
    write_file("1.part", "port 2\nhz 2\n");
    write_file("2.part", "port 3\n");
    assert_string_equal(start_with(*state, "a.conf"), "");
    assert_string_equal(value_of(*state, "port"), "3");
    assert_string_equal(value_of(*state, "hz"), "4");
    write_file("2.part", "\nport x\n");
    assert_contains(start_with(*state, "a.conf"), "2.part:2: port: ");
}

static void a_bad_line_is_named_with_its_cause_and_no_password(void **state) {
    static const char *const cases[][2] = {
        {"requirpass hunter2", "unknown directive \"requirpass\" (hint: did you mean \"requirepass\"?)"},
        {"zzzzzz hunter2", "--help lists"},
        {"requirepass=hunter2", "not a directive"},
        {"requirepass\xc2\xa0hunter2", "no-break space"},
        {"requirepasshunter2", "lone word"},
        {"hunter2", "lone word"},
        {"requirepass \"hunter2", "unbalanced quotes"},
        {"requirepass my hunter2", "takes one value, not 2"},
        {"bind ::1 # hunter2", "a line of its own"},
        {"requirepass", "needs a value"},
        {"requirepass \"hunter2\\x00\"", "NUL"},
        {"port hunter2", "into an integer"},
        {"port 65536", "between 0 and 65535"},
        {"replicaof db 1 hunter2", "a host, a space and a port"},
        {"replicaof \"db\\nrole:master\" 1", "a host, a space and a port"},
        {"replica-announce-ip a=b", "a host name or an address"},
        {"dir a.conf", "Not a directory"},
        {"dir missing", "No such file"},
        {"include missing", "cannot read \"missing\""},
        {"include a.conf", "include itself"},
        {"tls-key-file-pass hunter2", "unencrypted"},
        {"rename-command CONFIG hunter2", "cannot rename"},
        {"cluster-enabled yes", "the only value it accepts is no"},
        {"tls-ciphers a", "the only value it accepts is \"\""},
        {"save 900 -1", "Invalid save parameters"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "# first\r\n%s\r\n", cases[i][0]);
        write_file("a.conf", text);
        const char *error = start_with(*state, "a.conf");
        assert_contains(error, "lapse-server: a.conf:2: ");
        assert_contains(error, cases[i][1]);
        assert_contains(error, "(hint: ");
        assert_null(strstr(error, "hunter2"));
        assert_string_equal(strchr(error, '\n'), "\n");
    }
}

static void a_flag_can_override_a_value_that_would_be_refused(void **state) {
    write_file("a.conf", "cluster-enabled yes\ntls-ciphers a\nmaxmemory 0mb\nmaxmemory-policy NoEviction\n");
    assert_string_equal(start_with(*state, "a.conf --cluster-enabled no --tls-ciphers ''"), "");
}

static void settings_that_cannot_work_together_are_refused(void **state) {
    assert_contains(start_with(*state, "--port 0"), "both 0");
    assert_contains(start_with(*state, CERTIFICATES "--tls-port 6379"), "both 6379");
    assert_contains(start_with(*state, "--bind ''"), "no address");
    assert_contains(start_with(*state, "--tls-cert-file c --tls-key-file k"), "tls-ca-cert-file is missing");
    assert_contains(start_with(*state, "--tls-port 1"), "lapse certs");
    assert_contains(start_with(*state, "--replicaof db 1"), "lapse certs");
    assert_string_equal(start_with(*state, CERTIFICATES "--port 0 --tls-port 1"), "");
}

static void a_stray_argument_is_refused(void **state) {
    write_file("a.conf", "");
    assert_contains(start_with(*state, "a.conf a.conf"), "argument 2 is not a flag");
    assert_contains(start_with(*state, "-p 1"), "argument 1 is not a flag");
    assert_contains(start_with(*state, "--"), "argument 1 is not a flag");
}

static void dir_does_not_move_other_paths(void **state) {
    struct fixture *fixture = *state;
    char *key = absolute_path(BYTES("k")), *data = absolute_path(BYTES("data"));
    assert_int_equal(mkdir("data", 0700), 0);
    assert_string_equal(start_with(fixture, "--dir ./data/" CERTIFICATES), "");
    assert_string_equal(fixture->settings.dir, data);
    assert_string_equal(fixture->settings.tls_key_file, key);
    free(key);
    free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(flags_override_the_file_and_the_last_wins),
        FIXTURE_TEST(flags_take_values_as_redis_server_does),
        FIXTURE_TEST(a_file_reads_the_same_however_it_was_saved),
        FIXTURE_TEST(a_file_that_is_not_text_is_named_as_such),
        FIXTURE_TEST(an_include_applies_where_it_stands),
        FIXTURE_TEST(a_bad_line_is_named_with_its_cause_and_no_password),
        FIXTURE_TEST(a_flag_can_override_a_value_that_would_be_refused),
        FIXTURE_TEST(settings_that_cannot_work_together_are_refused),
        FIXTURE_TEST(a_stray_argument_is_refused),
        FIXTURE_TEST(dir_does_not_move_other_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
