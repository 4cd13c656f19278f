/* The node's state and counters, as a run of fields. A section declares each field once, with its name in
 * INFO and its metric, and a renderer makes text of what it needs: see info_text.h and exposition.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "node/base/histogram.h"
#include "node/base/macros.h"

/* Its texts are literals. The name is in base units, and lacks the prefix that all share. */
struct metric {
    const char *name, *type, *help;
};

#define COUNTER(name, help) ((struct metric){name "_total", "counter", help})
#define GAUGE(name, help) ((struct metric){name, "gauge", help})
#define HISTOGRAM(name, help) ((struct metric){name, "histogram", help})
#define NO_METRIC ((struct metric){0})

struct report_label {
    const char *name, *value;
};

/* The fields about one of several things. They share a line in INFO, and a label as metrics. */
struct report_row {
    char name[64];
    struct report_label label; /* Without a name, the row has no metrics. */
    size_t field_count;        /* So far. */
};

/* Borrows all that it points to. Texts may be a user's or a peer's. */
struct report_field {
    const char *name, *text; /* NULL if INFO has no form for it. */
    struct metric metric;
    double value;
    const struct histogram *histogram_ms; /* In place of the value. */
    struct report_label label;            /* Or all zeroes. */
    const struct report_row *row;         /* Or NULL. */
};

struct report {
    struct server *server; /* Borrowed, and locked exclusively. */
    uint64_t now_ms;       /* Group time. */
    void (*render)(void *output, const struct report_field *field);
    void *output;
    struct report_row row; /* Has no name between rows. */
};

/* INFO gets the text, which is a number or a word, and the metric gets the value. */
PRINTF_LIKE(5)
void report_value(struct report *report, const char *name, double value, struct metric metric,
                  const char *format, ...);

void report_count(struct report *report, const char *name, uint64_t count, struct metric metric);
void report_signed(struct report *report, const char *name, int64_t value, struct metric metric);
/* INFO gets a second field for people, whose name ends in "_human". */
void report_size(struct report *report, const char *name, size_t bytes, struct metric metric);

/* INFO gets milliseconds or whole seconds, and the metric seconds. -1 is "unknown", and gives no sample. */
void report_duration_ms(struct report *report, const char *name, int64_t duration_ms, struct metric metric);
void report_duration_s(struct report *report, const char *name, int64_t duration_ms, struct metric metric);
/* Milliseconds of either sign. */
void report_offset_ms(struct report *report, const char *name, int64_t offset_ms, struct metric metric);
/* For the metric alone. */
void report_histogram_ms(struct report *report, const struct histogram *histogram, struct metric metric);

/* For INFO alone. */
void report_string(struct report *report, const char *name, const char *text);
/* The metric is always 1, and has the text as a label. */
void report_label(struct report *report, const char *name, struct report_label label, struct metric metric);
/* INFO gets the chosen state. The metric has a sample for each of them, which is 1 for that one. */
void report_state(struct report *report, const char *name, const char *const *states, size_t count,
                  size_t chosen, struct metric metric);

/* The label is borrowed until the row ends. */
PRINTF_LIKE(3)
void report_begin_row(struct report *report, struct report_label label, const char *name_format, ...);
void report_end_row(struct report *report);
