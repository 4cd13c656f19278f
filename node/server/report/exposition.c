#include "node/server/report/exposition.h"

#include <stdio.h>

#include "node/server/report/sections.h"

#define PREFIX "lapse_"

/* Each is the top of one of a histogram's bins, so that the counts are exact. */
static const unsigned bucket_bounds_ms[] = {1, 2, 5, 10, 25, 63, 127, 255, 1023, 4095, 16383, 65535};

/* The format wants a metric's samples together, and a row has one for each of several metrics. */
struct family {
    struct metric metric;
    struct buffer samples;
};

static struct family *family_of(struct buffer *families, struct metric metric) {
    struct family *list = BUFFER_ITEMS(families, struct family);
    for (size_t i = BUFFER_COUNT(families, struct family); i-- > 0;)
        if (strcmp(list[i].metric.name, metric.name) == 0)
            return &list[i];
    struct family *family = BUFFER_PUSH(families, struct family);
    *family = (struct family){.metric = metric};
    return family;
}

/* A label that is not UTF-8 would have the whole page refused, so only printable ASCII is kept. */
static void append_label(struct buffer *text, struct report_label label) {
    buffer_printf(text, "{%s=\"", label.name);
    for (const char *at = label.value; *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            buffer_append(text, BYTES("\\"));
        buffer_append(text, *at < ' ' || *at > '~' ? BYTES("?") : (struct bytes){at, 1});
    }
    buffer_append(text, BYTES("\"}"));
}

static void add_sample(struct family *family, const char *suffix, struct report_label label, double value) {
    buffer_printf(&family->samples, PREFIX "%s%s", family->metric.name, suffix);
    if (label.name != NULL)
        append_label(&family->samples, label);
    buffer_printf(&family->samples, " %.15g\n", value);
}

static void add_histogram(struct family *family, const struct histogram *histogram) {
    for (size_t i = 0; i < COUNT_OF(bucket_bounds_ms); i++) {
        char bound[16];
        snprintf(bound, sizeof bound, "%g", bucket_bounds_ms[i] / 1000.0);
        add_sample(family, "_bucket", (struct report_label){"le", bound},
                   (double)histogram_count_up_to(histogram, bucket_bounds_ms[i]));
    }
    add_sample(family, "_bucket", (struct report_label){"le", "+Inf"}, (double)histogram->count);
    add_sample(family, "_sum", (struct report_label){0}, (double)histogram->sum / 1000);
    add_sample(family, "_count", (struct report_label){0}, (double)histogram->count);
}

static void render(void *families, const struct report_field *field) {
    if (field->metric.name == NULL || (field->row != NULL && field->row->label.name == NULL))
        return;
    struct family *family = family_of(families, field->metric);
    if (field->histogram_ms != NULL)
        add_histogram(family, field->histogram_ms);
    else
        add_sample(family, "", field->row != NULL ? field->row->label : field->label, field->value);
}

static void add_section(struct buffer *text, const struct report_section *section, struct server *server,
                        uint64_t now_ms) {
    struct buffer families = {0};
    section->write(
        &(struct report){.server = server, .now_ms = now_ms, .render = render, .output = &families});
    for (size_t i = 0; i < BUFFER_COUNT(&families, struct family); i++) {
        struct family *family = &BUFFER_ITEMS(&families, struct family)[i];
        buffer_printf(text, "# HELP " PREFIX "%s %s\n", family->metric.name, family->metric.help);
        buffer_printf(text, "# TYPE " PREFIX "%s %s\n", family->metric.name, family->metric.type);
        buffer_append(text, buffer_bytes(&family->samples));
        buffer_release(&family->samples);
    }
    buffer_release(&families);
}

void exposition_add(struct buffer *text, struct server *server, uint64_t now_ms) {
    for (const struct report_section *section = report_sections; section->name != NULL; section++)
        add_section(text, section, server, now_ms);
}
