#include "node/base/histogram.h"
#include "node/base/integer.h"
#include "node/base/macros.h"
#include "tests/unit/unit.h"

static void integers_read_back_as_written(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {{"0", 0},
                 {"-1", -1},
                 {"9", 9},
                 {"10", 10},
                 {"9223372036854775807", INT64_MAX},
                 {"-9223372036854775808", INT64_MIN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = 1;
        assert_true(integer_parse(bytes_from_text(cases[i].text), &value));
        assert_int_equal(value, cases[i].value);
        char text[INTEGER_MAX_TEXT_BYTES + 1] = "";
        assert_int_equal(integer_format(text, value), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static void other_spellings_are_not_integers(void **state) {
    (void)state;
    static const char *const cases[] = {"",
                                        "-",
                                        "-0",
                                        "01",
                                        "+1",
                                        " 1",
                                        "1 ",
                                        "1.0",
                                        "9223372036854775808",
                                        "-9223372036854775809",
                                        "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_false(integer_parse(bytes_from_text(cases[i]), &(int64_t){0}));
}

static void percentiles_are_exact_when_small_and_close_when_large(void **state) {
    (void)state;
    struct histogram histogram = {0};
    assert_int_equal(histogram_percentile(&histogram, 99), 0);
    for (uint64_t value = 1; value <= 1000; value++)
        histogram_add(&histogram, value);
    assert_int_equal(histogram_percentile(&histogram, 2), 20);
    assert_in_range(histogram_percentile(&histogram, 50), 500, 500 + 500 / 16);
    assert_int_equal(histogram_percentile(&histogram, 100), 1000);
    histogram_add(&histogram, UINT64_MAX);
    assert_int_equal(histogram_percentile(&histogram, 100), UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_read_back_as_written),
        cmocka_unit_test(other_spellings_are_not_integers),
        cmocka_unit_test(percentiles_are_exact_when_small_and_close_when_large),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
