#include <inttypes.h>

#include "deploy/tool/check/report.h"
#include "deploy/tool/check/wording.h"
#include "deploy/tool/escape.h"

static void add_line(struct buffer *out, const char *foreign_text) {
    escape_terminal(out, bytes_from_text(foreign_text));
    buffer_printf(out, "\n");
}

static void add_figures(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    for (size_t i = 0; i < history->node_count; i++) {
        buffer_printf(out, "%-17s%s  %s  ", i == 0 ? "Nodes" : "", history->nodes[i].address.text,
                      role_name(final_role(history, i)));
        add_line(out, history->nodes[i].software);
    }
    buffer_printf(out,
                  "Operations       %" PRIu64 " writes, %" PRIu64 " reads and %" PRIu64 " events in %.1f s\n",
                  verdict->writes, verdict->reads, verdict->events, in_seconds(history->end_us));
    buffer_printf(out, "Expiry lag       %s\n", phrase_lag(&verdict->expiry_lag_us).text);
    buffer_printf(out, "Replication lag  %s\n", phrase_lag(&verdict->replication_lag_us).text);
    buffer_printf(out, "Failovers        %" PRIu64 "\n", verdict->failovers);
    buffer_printf(out, "Write downtime   %s\n", phrase_duration(verdict->downtime_us).text);
    if (history->last_batch != 0)
        buffer_printf(out, "Lost writes      %" PRIu64 "\n", verdict->lost_writes);
    if (verdict->unknown_writes > 0)
        buffer_printf(out, "Outcome unknown  %" PRIu64 " writes\n", verdict->unknown_writes);
}

static void add_proof(struct buffer *out, const struct history *history, const struct anomaly *anomaly) {
    for (size_t i = 0; i < MAX_PROOF && anomaly->proof[i] != NULL; i++) {
        const struct operation *operation = anomaly->proof[i];
        buffer_printf(out, "  %c %.4f-%.4f s  %s  ", operation == anomaly->culprit ? '!' : ' ',
                      in_seconds(operation->sent_us), in_seconds(operation->received_us),
                      history->nodes[operation->node].address.text);
        escape_terminal(out, bytes_from_text(phrase_request(history, operation).text));
        buffer_printf(out, " -> %s\n", phrase_reply(operation).text);
    }
}

void report_text(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    add_figures(out, history, verdict);
    for (int kind = 0; kind < ANOMALY_KINDS; kind++) {
        const struct findings *findings = &verdict->findings[kind];
        if (findings->key_count == 0)
            continue;
        buffer_printf(out, "\n%s: %" PRIu64 " %s\n", anomaly_title(kind), findings->key_count,
                      findings->key_count == 1 ? "key" : "keys, such as");
        add_proof(out, history, &findings->examples[0]);
    }
    if (history->omissions.size > 0)
        buffer_printf(out, "\nNot checked, or not done:\n");
    FOR_EACH (const struct note, note, &history->omissions) {
        buffer_printf(out, "  ");
        add_line(out, note->text);
    }
    buffer_printf(out, "\n%s.\n", phrase_verdict(verdict).text);
}
