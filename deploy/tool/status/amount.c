#include "deploy/tool/status/amount.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>

enum { SCALES = 7 };

static struct phrase scaled(double value, double step, const char *const units[SCALES]) {
    int scale = 0;
    for (; value >= 999.5 && scale < SCALES - 1; scale++)
        value /= step;
    return phrase_of("%.*f%s", scale > 0 && value < 99.95, value, units[scale]);
}

struct phrase amount_count(double count) {
    return scaled(count, 1000, (const char *[SCALES]){"", "k", "M", "G", "T", "P", "E"});
}

struct phrase amount_bytes(double bytes) {
    return scaled(bytes, 1024, (const char *[SCALES]){" B", " KB", " MB", " GB", " TB", " PB", " EB"});
}

struct phrase amount_ms(int64_t duration_ms) {
    double seconds = (double)duration_ms / 1000;
    if (fabs(seconds) < 1)
        return phrase_of("%" PRId64 " ms", duration_ms);
    if (fabs(seconds) < 99.95)
        return phrase_of("%.1f s", seconds);
    if (fabs(seconds) < 6000)
        return phrase_of("%.0f min", seconds / 60);
    return fabs(seconds) < 360000 ? phrase_of("%.1f h", seconds / 3600)
                                  : phrase_of("%.0f d", seconds / 86400);
}

struct phrase amount_span(int64_t duration_s) {
    static const int64_t sizes_s[] = {86400, 3600, 60, 1};
    static const char letters[] = "dhms";
    size_t unit = 0;
    while (sizes_s[unit] > 1 && duration_s < sizes_s[unit])
        unit++;
    int64_t whole = duration_s / sizes_s[unit];
    int64_t rest = sizes_s[unit] > 1 ? duration_s % sizes_s[unit] / sizes_s[unit + 1] : 0;
    return rest > 0 ? phrase_of("%" PRId64 "%c%" PRId64 "%c", whole, letters[unit], rest, letters[unit + 1])
                    : phrase_of("%" PRId64 "%c", whole, letters[unit]);
}

struct phrase amount_share(double share) {
    if (share > 0 && share < 0.01)
        return phrase_of("<1%%");
    return share > 0.99 && share < 1 ? phrase_of(">99%%") : phrase_of("%.0f%%", share * 100);
}
