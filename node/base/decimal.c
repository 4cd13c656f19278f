#include "node/base/decimal.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool decimal_parse(struct bytes text, long double *value) {
    if (text.size == 0 || text.size >= DECIMAL_MAX_TEXT_BYTES || isspace((unsigned char)text.data[0]))
        return false;
    char terminated[DECIMAL_MAX_TEXT_BYTES];
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    char *end;
    errno = 0;
    *value = strtold(terminated, &end);
    bool is_lost = errno == ERANGE && (isinf(*value) || *value == 0);
    return end == terminated + text.size && !is_lost && !isnan(*value);
}

struct bytes decimal_format(char room[DECIMAL_MAX_TEXT_BYTES], long double value) {
    assert(isfinite(value));
    int size = snprintf(room, DECIMAL_MAX_TEXT_BYTES, "%.17Lf", value);
    assert(size > 0 && size < DECIMAL_MAX_TEXT_BYTES);
    struct bytes text = {room, (size_t)size};
    while (room[text.size - 1] == '0')
        text.size--;
    if (room[text.size - 1] == '.')
        text.size--;
    return bytes_equal(text, BYTES("-0")) ? BYTES("0") : text;
}
