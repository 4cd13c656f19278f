/* What a report holds. */
#pragma once

#include "node/server/report/report.h"

struct report_section {
    const char *name; /* In lower case. */
    const char *title;
    void (*write)(struct report *report);
};

/* In Redis's order. Ends with one that has no name. */
extern const struct report_section report_sections[];

/* process.c */
void report_server(struct report *report);
void report_clients(struct report *report);
void report_memory(struct report *report);
void report_cpu(struct report *report);
void report_cluster(struct report *report);

/* persistence.c */
void report_persistence(struct report *report);

/* activity.c */
void report_stats(struct report *report);
void report_commandstats(struct report *report);
void report_errorstats(struct report *report);

/* replication.c */
void report_replication(struct report *report);

/* keys.c */
void report_keyspace(struct report *report);
void report_expiry(struct report *report); /* A part of the stats. */
