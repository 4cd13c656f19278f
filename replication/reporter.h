/* Lines for the operator. The first two are for any thread, and the rest for the home loop. */
#pragma once

#include "replication/replication.h"

enum { REPORTER_MEMORY = 32 };

struct reporter {
    const struct replication_host *host;
    uint64_t recent_hashes[REPORTER_MEMORY];
    size_t next_slot;
};

__attribute__((format(printf, 2, 3))) void report_notice(struct reporter *reporter, const char *format, ...);
__attribute__((format(printf, 2, 3))) void report_warning(struct reporter *reporter, const char *format, ...);
/* Says nothing if it has said the same of late, so that a retry does not fill the log. */
__attribute__((format(printf, 2, 3))) void report_problem(struct reporter *reporter, const char *format, ...);
/* Things have changed, so an old problem would be news again. */
void reporter_forget(struct reporter *reporter);
