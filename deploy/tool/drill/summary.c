#include "deploy/tool/drill/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "deploy/tool/drill/program.h"

static const char *verdict_of(const struct result *result) {
    return result->anomalies == 0 ? "clean" : "anomalies";
}

void summary_print_details(const struct result *result) {
    if (result->anomalies > 0 || result->omissions > 0)
        show_lines(stdout, 4, buffer_bytes(&result->text));
}

void summary_print_table(const struct summary *summary) {
    printf("\nScenario      Verdict    Downtime  Lost writes  Failovers\n");
    for (size_t i = 0; i < summary->count; i++) {
        const struct result *result = &summary->rows[i].result;
        printf("%-13s %-10s %6.2f s  %11" PRId64 "  %9" PRId64 "\n", summary->rows[i].scenario->name,
               verdict_of(result), (double)result->downtime_ms / 1000, result->lost_writes,
               result->failovers);
    }
}

/* From the first place where the page has one text to the next where it has the other. */
static struct bytes excerpt(const struct buffer *page, const char *from, const char *until) {
    const char *start = strstr(page->data, from), *end = start != NULL ? strstr(start, until) : NULL;
    return end != NULL ? (struct bytes){start, (size_t)(end - start)} : BYTES("");
}

static void add_table(const struct summary *summary, struct buffer *out) {
    buffer_printf(out, "<section><table><thead><tr><th>Scenario<th>Verdict<th>Downtime<th>Lost writes"
                       "<th>Failovers<tbody>\n");
    for (size_t i = 0; i < summary->count; i++) {
        const char *name = summary->rows[i].scenario->name;
        const struct result *result = &summary->rows[i].result;
        buffer_printf(out,
                      "<tr><td><a class=soft href=#%s>%s</a><td class=%s>%s<td>%.2f s<td>%" PRId64
                      "<td>%" PRId64 "\n",
                      name, name, result->anomalies == 0 ? "good" : "bad", verdict_of(result),
                      (double)result->downtime_ms / 1000, result->lost_writes, result->failovers);
    }
    buffer_printf(out, "</table></section>\n");
}

void summary_make_page(const struct summary *summary, struct buffer *out) {
    buffer_append(out, excerpt(&summary->rows[0].result.page, "<!", "<title>"));
    buffer_printf(out, "<title>lapse drill</title>\n");
    if (summary->count > 1)
        add_table(summary, out);
    for (size_t i = 0; i < summary->count; i++) {
        const char *name = summary->rows[i].scenario->name;
        buffer_printf(out, "%s<p class=soft id=%s>lapse drill %s</p>\n", summary->count > 1 ? "<br>" : "",
                      name, name);
        buffer_append(out, excerpt(&summary->rows[i].result.page, "<h1", "</html>"));
    }
    buffer_printf(out, "</html>\n");
}
