/* Decimal integers in the one spelling that Redis accepts: no plus sign, spaces or leading zeroes. */
#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

enum { INTEGER_MAX_TEXT_BYTES = 20 };

bool integer_parse(struct bytes text, int64_t *value);
/* Writes at most INTEGER_MAX_TEXT_BYTES and no NUL. Returns how many. */
size_t integer_format(char *text, int64_t value);
