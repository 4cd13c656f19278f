#include "node/base/decimal.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool decimal_terminate(char room[DECIMAL_MAX_TEXT_BYTES], struct bytes text) {
    if (text.size >= DECIMAL_MAX_TEXT_BYTES)
        return false;
    memcpy(room, text.data, text.size);
    room[text.size] = '\0';
    return true;
}

bool decimal_parse(struct bytes text, long double *value) {
    char terminated[DECIMAL_MAX_TEXT_BYTES];
    if (text.size == 0 || isspace((unsigned char)text.data[0]) || !decimal_terminate(terminated, text))
        return false;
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
