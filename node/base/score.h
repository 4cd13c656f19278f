/* Doubles, as the commands of sorted sets read and write them. */
#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

enum { SCORE_MAX_TEXT_BYTES = 32 };

/* Takes what strtod() does, infinities too, but no spaces, NaN, overflow or underflow to zero. */
bool score_parse(struct bytes text, double *value);
/* For the end of a range, which may also be empty, start with spaces, overflow or underflow. */
bool score_parse_loosely(struct bytes text, double *value);

/* Writes the fewest digits that read back as the value, in Redis's notation. The value is not NaN. */
struct bytes score_format(char room[SCORE_MAX_TEXT_BYTES], double value);

/* Whether it is an integer of at most 2^62 either way. Negative zero is not. */
bool score_to_integer(double value, int64_t *integer);
