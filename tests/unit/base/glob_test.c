#include "node/base/glob.h"

#include "node/base/macros.h"
#include "tests/unit/unit.h"

static void patterns_mean_what_they_do_in_redis(void **state) {
    (void)state;
    static const struct {
        const char *pattern, *text;
        bool matches;
    } cases[] = {
        {"", "", true},       {"*", "", false},      {"a*", "a", true},    {"a?", "a", false},
        {"*ab", "aab", true}, {"*ab", "aba", false}, {"[c-a]", "b", true}, {"[^a]", "a", false},
        {"[\\]]", "]", true}, {"[ab", "b", true},    {"[]", "]", false},   {"\\*", "a", false},
        {"a\\", "a\\", true}, {"A", "a", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (glob_matches(bytes_from_text(cases[i].pattern), bytes_from_text(cases[i].text)) !=
            cases[i].matches)
            fail_msg("\"%s\" against \"%s\"", cases[i].pattern, cases[i].text);
    assert_true(glob_matches_any_case(BYTES("M[A-C]x*"), BYTES("maXmemory")));
}

static void many_stars_do_not_take_exponential_time(void **state) {
    (void)state;
    char pattern[1000], text[1000];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = i % 2 == 0 ? '*' : 'a';
    pattern[sizeof pattern - 1] = 'b';
    memset(text, 'a', sizeof text);
    assert_false(glob_matches((struct bytes){pattern, sizeof pattern}, (struct bytes){text, sizeof text}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_they_do_in_redis),
        cmocka_unit_test(many_stars_do_not_take_exponential_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
