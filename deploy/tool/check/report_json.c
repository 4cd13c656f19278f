#include <inttypes.h>

#include "deploy/tool/check/report.h"
#include "deploy/tool/check/wording.h"
#include "deploy/tool/escape.h"

/* Each value is written with a comma after it, and closing a list or an object takes back the last one. */
static void close_with(struct buffer *out, char bracket) {
    out->size -= out->data[out->size - 1] == ',';
    buffer_printf(out, "%c,", bracket);
}

static void add_string(struct buffer *out, const char *text) {
    escape_json(out, bytes_from_text(text));
    buffer_printf(out, ",");
}

static void add_text(struct buffer *out, const char *name, const char *text) {
    buffer_printf(out, "\"%s\":", name);
    add_string(out, text);
}

static void add_count(struct buffer *out, const char *name, uint64_t count) {
    buffer_printf(out, "\"%s\":%" PRIu64 ",", name, count);
}

static void add_time(struct buffer *out, const char *name, int64_t time_us) {
    buffer_printf(out, "\"%s_ms\":%.3f,", name, in_ms(time_us));
}

static void add_lag(struct buffer *out, const char *name, const struct histogram *lag_us) {
    buffer_printf(out, "\"%s\":%s", name, lag_us->count > 0 ? "{" : "null,");
    if (lag_us->count == 0)
        return;
    add_count(out, "samples", lag_us->count);
    add_time(out, "p50", (int64_t)histogram_percentile(lag_us, 50));
    add_time(out, "p99", (int64_t)histogram_percentile(lag_us, 99));
    add_time(out, "max", (int64_t)lag_us->max);
    close_with(out, '}');
}

static void add_figures(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    add_text(out, "prefix", history->prefix);
    add_count(out, "seed", (uint64_t)history->seed);
    add_time(out, "tolerance", history->tolerance_us);
    add_time(out, "duration", history->end_us);
    add_count(out, "writes", verdict->writes);
    add_count(out, "unknown_writes", verdict->unknown_writes);
    if (history->last_batch != 0)
        add_count(out, "lost_writes", verdict->lost_writes);
    else
        buffer_printf(out, "\"lost_writes\":null,");
    add_count(out, "reads", verdict->reads);
    add_count(out, "events", verdict->events);
    add_count(out, "awaited_events", verdict->awaited_events);
    add_count(out, "failovers", verdict->failovers);
    add_time(out, "downtime", verdict->downtime_us);
    add_time(out, "longest_outage", verdict->longest_outage_us);
    add_lag(out, "expiry_lag", &verdict->expiry_lag_us);
    add_lag(out, "replication_lag", &verdict->replication_lag_us);
}

static void add_proof(struct buffer *out, const struct history *history, const struct anomaly *anomaly) {
    buffer_printf(out, "[");
    for (size_t i = 0; i < MAX_PROOF && anomaly->proof[i] != NULL; i++) {
        const struct operation *operation = anomaly->proof[i];
        buffer_printf(out, "{\"culprit\":%s,", operation == anomaly->culprit ? "true" : "false");
        add_time(out, "sent", operation->sent_us);
        add_time(out, "received", operation->received_us);
        add_text(out, "node", history->nodes[operation->node].address.text);
        add_text(out, "request", phrase_request(history, operation).text);
        add_text(out, "reply", phrase_reply(operation).text);
        close_with(out, '}');
    }
    close_with(out, ']');
}

static void add_anomalies(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    buffer_printf(out, "\"anomalies\":{");
    for (int kind = 0; kind < ANOMALY_KINDS; kind++) {
        const struct findings *findings = &verdict->findings[kind];
        if (findings->key_count == 0)
            continue;
        buffer_printf(out, "\"%s\":{\"keys\":%" PRIu64 ",\"examples\":[", anomaly_name(kind),
                      findings->key_count);
        for (size_t i = 0; i < MAX_EXAMPLES && i < findings->key_count; i++)
            add_proof(out, history, &findings->examples[i]);
        close_with(out, ']');
        close_with(out, '}');
    }
    close_with(out, '}');
}

static void add_node(struct buffer *out, const struct history *history, size_t node) {
    buffer_printf(out, "{");
    add_text(out, "address", history->nodes[node].address.text);
    add_text(out, "software", history->nodes[node].software);
    buffer_printf(out, "\"roles\":[");
    FOR_EACH (const struct role_change, change, &history->role_changes) {
        if (change->node != node)
            continue;
        buffer_printf(out, "{");
        add_time(out, "at", change->at_us);
        add_text(out, "role", role_name(change->role));
        close_with(out, '}');
    }
    close_with(out, ']');
    close_with(out, '}');
}

void report_json(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    buffer_printf(out, "{\"clean\":%s,", verdict_anomaly_count(verdict) == 0 ? "true" : "false");
    add_anomalies(out, history, verdict);
    buffer_printf(out, "\"omissions\":[");
    FOR_EACH (const struct note, note, &history->omissions)
        add_string(out, note->text);
    close_with(out, ']');
    add_figures(out, history, verdict);
    buffer_printf(out, "\"marks\":[");
    FOR_EACH (const struct mark, mark, &history->marks) {
        buffer_printf(out, "{");
        add_time(out, "at", mark->at_us);
        add_text(out, "kind", mark_name(mark->kind));
        add_text(out, "text", mark->text);
        close_with(out, '}');
    }
    close_with(out, ']');
    buffer_printf(out, "\"nodes\":[");
    for (size_t node = 0; node < history->node_count; node++)
        add_node(out, history, node);
    close_with(out, ']');
    close_with(out, '}');
    out->data[out->size - 1] = '\n';
}
