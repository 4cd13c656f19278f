#include "node/base/score.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "node/base/decimal.h"
#include "node/base/integer.h"

/* Sets is_lost if the number was too large or too small for a double. */
static bool parse(struct bytes text, double *value, bool *is_lost) {
    *is_lost = false;
    int64_t integer;
    if (integer_parse(text, &integer)) {
        *value = (double)integer;
        return true;
    }
    char terminated[DECIMAL_MAX_TEXT_BYTES];
    if (!decimal_terminate(terminated, text))
        return false;
    char *end;
    errno = 0;
    *value = strtod(terminated, &end);
    *is_lost = errno == ERANGE && (isinf(*value) || *value == 0);
    return end == terminated + text.size && !isnan(*value);
}

bool score_parse(struct bytes text, double *value) {
    bool is_lost;
    return text.size > 0 && !isspace((unsigned char)text.data[0]) && parse(text, value, &is_lost) && !is_lost;
}

bool score_parse_loosely(struct bytes text, double *value) {
    return parse(text, value, &(bool){false});
}

bool score_to_integer(double value, int64_t *integer) {
    if (fabs(value) > 0x1p62 || (value == 0 && signbit(value)))
        return false;
    *integer = (int64_t)value;
    return (double)*integer == value;
}

/* Stands for digits * 10^exponent. */
struct scaled {
    int64_t digits;
    int exponent;
};

/* For a value from 2^-64 on that has a fraction, and so fits a fixed point of 128 bits. Takes digits until
 * they are nearer to it than to either neighbour (Steele and White's method). */
static struct scaled shorten_fraction(double value) {
    int binary_exponent;
    double mantissa = frexp(value, &binary_exponent);
    int point = DBL_MANT_DIG + 2 - binary_exponent; /* The unit is a quarter of the value's last place. */
    unsigned __int128 one = (unsigned __int128)1 << point;
    unsigned __int128 rest = (uint64_t)(mantissa * 0x1p55);
    unsigned __int128 slack_above = 2;
    unsigned __int128 slack_below = mantissa == 0.5 ? 1 : 2;
    struct scaled scaled = {0};
    for (;; scaled.exponent--) {
        scaled.digits = scaled.digits * 10 + (int64_t)(rest >> point);
        rest &= one - 1;
        bool may_round_down = rest < slack_below;
        bool may_round_up = one - rest < slack_above;
        if (may_round_down || may_round_up) {
            bool is_nearer_up = 2 * rest + (scaled.digits & 1) > one;
            scaled.digits += may_round_up && (!may_round_down || is_nearer_up);
            return scaled;
        }
        rest *= 10;
        slack_above *= 10;
        slack_below *= 10;
    }
}

/* For any positive value, but many times slower. */
static struct scaled shorten_by_trial(double value) {
    char text[SCORE_MAX_TEXT_BYTES];
    int digit_count = isnormal(value) ? DBL_DIG - 1 : 0;
    do
        snprintf(text, sizeof text, "%#.*e", digit_count++, value);
    while (strtod(text, NULL) != value);
    text[1] = text[0]; /* Over the point. */
    char *end;
    struct scaled scaled = {.digits = strtoll(text + 1, &end, 10)};
    scaled.exponent = (int)strtol(end + 1, NULL, 10) - (digit_count - 1);
    for (; scaled.digits % 10 == 0; scaled.digits /= 10)
        scaled.exponent++;
    return scaled;
}

static char *put_zeroes(char *at, int count) {
    memset(at, '0', (size_t)count);
    return at + count;
}

/* So many of the digits go before the point. If that is all of them or more, there is no point. */
static char *put_plain(char *at, struct bytes digits, int whole_count) {
    if (whole_count >= (int)digits.size)
        return put_zeroes(mempcpy(at, digits.data, digits.size), whole_count - (int)digits.size);
    if (whole_count <= 0)
        return mempcpy(put_zeroes(mempcpy(at, "0.", 2), -whole_count), digits.data, digits.size);
    at = mempcpy(at, digits.data, (size_t)whole_count);
    *at++ = '.';
    return mempcpy(at, digits.data + whole_count, digits.size - (size_t)whole_count);
}

static char *put_scaled(char *at, struct scaled scaled) {
    char room[INTEGER_MAX_TEXT_BYTES];
    struct bytes digits = {room, integer_format(room, scaled.digits)};
    int magnitude = scaled.exponent + (int)digits.size - 1;
    if ((scaled.exponent > -7 && scaled.exponent < 8) || abs(magnitude) < 4)
        return put_plain(at, digits, magnitude + 1);
    at = mempcpy(put_plain(at, digits, 1), magnitude < 0 ? "e-" : "e+", 2);
    return at + integer_format(at, abs(magnitude));
}

struct bytes score_format(char room[SCORE_MAX_TEXT_BYTES], double value) {
    assert(!isnan(value));
    int64_t integer;
    if (score_to_integer(value, &integer))
        return (struct bytes){room, integer_format(room, integer)};
    if (value == 0)
        return BYTES("-0");
    if (isinf(value))
        return value < 0 ? BYTES("-inf") : BYTES("inf");
    room[0] = '-';
    double size = fabs(value);
    struct scaled scaled = size >= 0x1p-64 && size < 0x1p52 ? shorten_fraction(size) : shorten_by_trial(size);
    return (struct bytes){room, (size_t)(put_scaled(room + (value < 0), scaled) - room)};
}
