#include "node/server/report/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { NUMBER_TEXT_BYTES = 32, FIELD_NAME_BYTES = 64 };

static void add(struct report *report, struct report_field field) {
    field.row = report->row.name[0] != '\0' ? &report->row : NULL;
    report->render(report->output, &field);
    report->row.field_count++;
}

void report_value(struct report *report, const char *name, double value, struct metric metric,
                  const char *format, ...) {
    char text[NUMBER_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add(report, (struct report_field){.name = name, .text = text, .metric = metric, .value = value});
}

void report_count(struct report *report, const char *name, uint64_t count, struct metric metric) {
    report_value(report, name, (double)count, metric, "%" PRIu64, count);
}

void report_signed(struct report *report, const char *name, int64_t value, struct metric metric) {
    report_value(report, name, (double)value, metric, "%" PRId64, value);
}

void report_size(struct report *report, const char *name, size_t bytes, struct metric metric) {
    report_count(report, name, bytes, metric);
    char human_name[FIELD_NAME_BYTES];
    snprintf(human_name, sizeof human_name, "%s_human", name);
    const char *unit = "BKMGTPE";
    double scaled = (double)bytes;
    for (; scaled >= 1024; unit++)
        scaled /= 1024;
    report_value(report, human_name, 0, NO_METRIC, "%.*f%c", *unit == 'B' ? 0 : 2, scaled, *unit);
}

void report_offset_ms(struct report *report, const char *name, int64_t offset_ms, struct metric metric) {
    report_value(report, name, (double)offset_ms / 1000, metric, "%" PRId64, offset_ms);
}

void report_duration_ms(struct report *report, const char *name, int64_t duration_ms, struct metric metric) {
    report_offset_ms(report, name, duration_ms, duration_ms < 0 ? NO_METRIC : metric);
}

void report_duration_s(struct report *report, const char *name, int64_t duration_ms, struct metric metric) {
    if (duration_ms < 0)
        report_signed(report, name, -1, NO_METRIC);
    else
        report_value(report, name, (double)duration_ms / 1000, metric, "%" PRId64, duration_ms / 1000);
}

void report_histogram_ms(struct report *report, const struct histogram *histogram, struct metric metric) {
    add(report, (struct report_field){.metric = metric, .histogram_ms = histogram});
}

void report_string(struct report *report, const char *name, const char *text) {
    add(report, (struct report_field){.name = name, .text = text});
}

void report_label(struct report *report, const char *name, struct report_label label, struct metric metric) {
    add(report, (struct report_field){
                    .name = name, .text = label.value, .metric = metric, .value = 1, .label = label});
}

void report_state(struct report *report, const char *name, const char *const *states, size_t count,
                  size_t chosen, struct metric metric) {
    report_string(report, name, states[chosen]);
    for (size_t i = 0; i < count; i++)
        add(report,
            (struct report_field){.metric = metric, .value = i == chosen, .label = {"state", states[i]}});
}

void report_begin_row(struct report *report, struct report_label label, const char *name_format, ...) {
    report->row = (struct report_row){.label = label};
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(report->row.name, sizeof report->row.name, name_format, arguments);
    va_end(arguments);
}

void report_end_row(struct report *report) {
    report->row = (struct report_row){0};
}
