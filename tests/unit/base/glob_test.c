#include "node/base/glob.h"

#include <fnmatch.h>

#include "node/base/buffer.h"
#include "node/base/random.h"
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
        {"a\\", "a\\", true}, {"A", "a", false},     {"*[*", "a*", true},  {"*?*", "a", true},
        {"a*a", "a", false},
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

/* Every other text is made to fit, and some runs are longer than a word of bits. */
static void patterns_agree_with_the_c_library(void **state) {
    (void)state;
    static const struct {
        const char *item, *fit;
    } parts[] = {{"a", "a"},    {"b", "b"},     {"?", "c"},    {"\\*", "*"}, {"[ab]", "b"},
                 {"[^a]", "c"}, {"[0-b]", "a"}, {"[*c]", "*"}, {"*", ""},    {"*", "ab"}};
    enum { STARS = 2 };
    struct random random = {1};
    for (int round = 0; round < 20000; round++) {
        struct buffer pattern = {0}, text = {0};
        bool is_long = round % 10 < 2;
        for (uint64_t left = 1 + random_below(&random, is_long ? 300 : 8); left > 0; left--) {
            size_t part = random_below(&random, COUNT_OF(parts) - (is_long && left % 100 != 0 ? STARS : 0));
            buffer_printf(&pattern, "%s", parts[part].item);
            buffer_printf(&text, "%s", parts[part].fit);
        }
        if (text.size > 0 && round % 2 == 0)
            text.data[random_below(&random, text.size)] = "abc"[random_below(&random, 3)];
        bool expected = text.size > 0 && fnmatch(pattern.data, text.data, 0) == 0;
        if (glob_matches(buffer_bytes(&pattern), buffer_bytes(&text)) != expected)
            fail_msg("\"%s\" against \"%s\"", pattern.data, text.data);
        buffer_release(&pattern);
        buffer_release(&text);
    }
}

/* Trying the run at each place in turn would take hours. */
static void a_long_run_that_nearly_fits_everywhere_is_not_tried_everywhere(void **state) {
    (void)state;
    enum { TEXT_BYTES = 1 << 21, RUN_BYTES = 1 << 20 };
    static const char *const ends[][2] = {{"*", "b"}, {"*", "b*"}, {"*[", "]b*"}};
    struct buffer text = {0};
    memset(buffer_extend(&text, TEXT_BYTES), 'a', TEXT_BYTES);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct buffer pattern = {0};
        buffer_printf(&pattern, "%s", ends[i][0]);
        buffer_append(&pattern, (struct bytes){text.data, RUN_BYTES});
        buffer_printf(&pattern, "%s", ends[i][1]);
        assert_false(glob_matches(buffer_bytes(&pattern), buffer_bytes(&text)));
        buffer_release(&pattern);
    }
    buffer_release(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_they_do_in_redis),
        cmocka_unit_test(many_stars_do_not_take_exponential_time),
        cmocka_unit_test(patterns_agree_with_the_c_library),
        cmocka_unit_test(a_long_run_that_nearly_fits_everywhere_is_not_tried_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
