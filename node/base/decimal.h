/* Numbers with fractions, as INCRBYFLOAT reads and writes them. */
#pragma once

#include "node/base/bytes.h"

/* Redis's limit, which the largest long double fits with all its digits. */
enum { DECIMAL_MAX_TEXT_BYTES = 5 * 1024 };

/* Copies text to room for the C library's parsers, which need a NUL. Returns false if it is too long. */
bool decimal_terminate(char room[DECIMAL_MAX_TEXT_BYTES], struct bytes text);
/* Takes what strtold() does, infinities too, but no spaces, NaN, overflow or underflow to zero. */
bool decimal_parse(struct bytes text, long double *value);
/* Writes a finite value to room, to 17 places, without an exponent or trailing zeroes. */
struct bytes decimal_format(char room[DECIMAL_MAX_TEXT_BYTES], long double value);
