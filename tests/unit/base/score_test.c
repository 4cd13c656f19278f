#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "node/base/macros.h"
#include "node/base/random.h"
#include "node/base/score.h"
#include "tests/unit/unit.h"

static const char *format(char text[SCORE_MAX_TEXT_BYTES + 1], double value) {
    char room[SCORE_MAX_TEXT_BYTES];
    struct bytes written = score_format(room, value);
    *(char *)mempcpy(text, written.data, written.size) = '\0';
    return text;
}

static void scores_are_spelled_as_redis_spells_them(void **state) {
    (void)state;
    static const char *const texts[] = {"0",
                                        "-0",
                                        "inf",
                                        "-inf",
                                        "-17",
                                        "0.1",
                                        "-2.5",
                                        "0.30000000000000004",
                                        "1700000000.123456",
                                        "0.000001",
                                        "1e-7",
                                        "1.5e-6",
                                        "1.2345e-4",
                                        "0.00123456789",
                                        "1234.12345678",
                                        "1.234512345678e+4",
                                        "4611686018427387904",
                                        "4611686018427389000",
                                        "5e+18",
                                        "123456789012345690000000",
                                        "1.2345678901234568e+24",
                                        "1.7976931348623157e+308",
                                        "-2.2250738585072014e-308",
                                        "5e-324"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double value;
        char text[SCORE_MAX_TEXT_BYTES + 1];
        assert_true(score_parse(bytes_from_text(texts[i]), &value));
        assert_string_equal(format(text, value), texts[i]);
    }
}

static int significant_digits(const char *text) {
    int count = 0, before_zeroes = 0;
    for (text += strspn(text, "-0."); *text != '\0' && *text != 'e'; text++) {
        count += *text != '.';
        if (*text != '.' && *text != '0')
            before_zeroes = count;
    }
    return before_zeroes;
}

static void assert_shortest(double value) {
    char text[SCORE_MAX_TEXT_BYTES + 1], shorter[64];
    assert_true(strtod(format(text, value), NULL) == value);
    int digits = significant_digits(text);
    if (digits > 1 && !score_to_integer(value, &(int64_t){0})) {
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
        assert_true(strtod(shorter, NULL) != value);
    }
}

static void any_score_reads_back_and_has_no_digit_to_spare(void **state) {
    (void)state;
    struct random random = {1};
    for (int exponent = -1074; exponent < 1024; exponent++)
        assert_shortest(ldexp(1, exponent));
    for (int i = 0; i < 20000; i++) {
        double mantissa = (double)(int64_t)random_next(&random);
        assert_shortest(ldexp(mantissa, (int)random_below(&random, 150) - 135));
        assert_shortest((double)random_below(&random, 100000) / 1000);
    }
}

static void only_the_end_of_a_range_may_be_spelled_loosely(void **state) {
    (void)state;
    static const char *const loose[] = {"", " 1", "1e400", "1e-400"};
    static const char *const wrong[] = {"nan", "1 ", "x", "1,5", "-", "1e"};
    double value;
    for (size_t i = 0; i < COUNT_OF(loose); i++) {
        assert_false(score_parse(bytes_from_text(loose[i]), &value));
        assert_true(score_parse_loosely(bytes_from_text(loose[i]), &value));
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(score_parse(bytes_from_text(wrong[i]), &value));
        assert_false(score_parse_loosely(bytes_from_text(wrong[i]), &value));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_spelled_as_redis_spells_them),
        cmocka_unit_test(any_score_reads_back_and_has_no_digit_to_spare),
        cmocka_unit_test(only_the_end_of_a_range_may_be_spelled_loosely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
