#include "node/base/integer.h"

enum { MAX_DIGITS = 19 };

bool integer_parse(struct bytes text, int64_t *value) {
    bool negative = text.size > 0 && text.data[0] == '-';
    const char *digits = text.data + negative;
    size_t count = text.size - negative;
    if (count == 0 || count > MAX_DIGITS || (digits[0] == '0' && text.size > 1))
        return false;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned digit = (unsigned)(digits[i] - '0');
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

size_t integer_format(char *text, int64_t value) {
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    size_t size = value < 0 ? 2 : 1;
    for (uint64_t power = 10; magnitude >= power; power *= 10)
        size++;
    text[0] = '-';
    char *digit = text + size;
    do
        *--digit = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) != 0);
    return size;
}
