#include "deploy/tool/status/amount.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "node/base/macros.h"

PRINTF_LIKE(1) static struct amount amount_of(const char *format, ...) {
    struct amount amount;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(amount.text, sizeof amount.text, format, arguments);
    va_end(arguments);
    return amount;
}

enum { SCALES = 7 };

static struct amount scaled(double value, double step, const char *const units[SCALES]) {
    int scale = 0;
    for (; value >= 999.5 && scale < SCALES - 1; scale++)
        value /= step;
    return amount_of("%.*f%s", scale > 0 && value < 99.95, value, units[scale]);
}

struct amount amount_count(double count) {
    return scaled(count, 1000, (const char *[SCALES]){"", "k", "M", "G", "T", "P", "E"});
}

struct amount amount_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *[SCALES]){" B", " KB", " MB", " GB", " TB", " PB", " EB"});
}

struct amount amount_ms(int64_t duration_ms) {
    double seconds = (double)duration_ms / 1000;
    if (fabs(seconds) < 1)
        return amount_of("%" PRId64 " ms", duration_ms);
    if (fabs(seconds) < 99.95)
        return amount_of("%.1f s", seconds);
    if (fabs(seconds) < 6000)
        return amount_of("%.0f min", seconds / 60);
    return fabs(seconds) < 360000 ? amount_of("%.1f h", seconds / 3600)
                                  : amount_of("%.0f d", seconds / 86400);
}

struct amount amount_span(int64_t duration_s) {
    static const int64_t sizes_s[] = {86400, 3600, 60, 1};
    static const char letters[] = "dhms";
    size_t unit = 0;
    while (sizes_s[unit] > 1 && duration_s < sizes_s[unit])
        unit++;
    int64_t whole = duration_s / sizes_s[unit];
    int64_t rest = sizes_s[unit] > 1 ? duration_s % sizes_s[unit] / sizes_s[unit + 1] : 0;
    return rest > 0 ? amount_of("%" PRId64 "%c%" PRId64 "%c", whole, letters[unit], rest, letters[unit + 1])
                    : amount_of("%" PRId64 "%c", whole, letters[unit]);
}

struct amount amount_share(double share) {
    if (share > 0 && share < 0.01)
        return amount_of("<1%%");
    return share > 0.99 && share < 1 ? amount_of(">99%%") : amount_of("%.0f%%", share * 100);
}
