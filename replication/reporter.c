#include "replication/reporter.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { MESSAGE_BYTES = 1024 };

static bool is_news(struct reporter *reporter, const char *message) {
    uint64_t hash = XXH3_64bits(message, strlen(message));
    for (size_t i = 0; i < REPORTER_MEMORY; i++)
        if (reporter->recent_hashes[i] == hash)
            return false;
    reporter->recent_hashes[reporter->next_slot++ % REPORTER_MEMORY] = hash;
    return true;
}

__attribute__((format(printf, 4, 0))) static void report(struct reporter *reporter,
                                                         enum replication_severity severity, bool may_repeat,
                                                         const char *format, va_list arguments) {
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    if (may_repeat || is_news(reporter, message))
        reporter->host->report(reporter->host->context, severity, message);
}

void report_notice(struct reporter *reporter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(reporter, REPLICATION_NOTICE, true, format, arguments);
    va_end(arguments);
}

void report_warning(struct reporter *reporter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(reporter, REPLICATION_WARNING, true, format, arguments);
    va_end(arguments);
}

void report_problem(struct reporter *reporter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(reporter, REPLICATION_WARNING, false, format, arguments);
    va_end(arguments);
}

void reporter_forget(struct reporter *reporter) {
    memset(reporter->recent_hashes, 0, sizeof reporter->recent_hashes);
}
