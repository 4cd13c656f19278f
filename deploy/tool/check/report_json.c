#include "deploy/tool/check/report.h"
#include "deploy/tool/check/wording.h"
#include "deploy/tool/json.h"

static void add_time(struct buffer *out, const char *name, int64_t time_us) {
    buffer_printf(out, "\"%s_ms\":%.3f,", name, in_ms(time_us));
}

static void add_lag(struct buffer *out, const char *name, const struct histogram *lag_us) {
    if (lag_us->count == 0) {
        json_null(out, name);
        return;
    }
    json_open(out, name, '{');
    json_count(out, "samples", lag_us->count);
    add_time(out, "p50", (int64_t)histogram_percentile(lag_us, 50));
    add_time(out, "p99", (int64_t)histogram_percentile(lag_us, 99));
    add_time(out, "max", (int64_t)lag_us->max);
    json_close(out, '}');
}

static void add_figures(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    json_text(out, "prefix", history->prefix);
    json_count(out, "seed", (uint64_t)history->seed);
    add_time(out, "tolerance", history->tolerance_us);
    add_time(out, "duration", history->end_us);
    json_count(out, "writes", verdict->writes);
    json_count(out, "unknown_writes", verdict->unknown_writes);
    if (history->last_batch != 0)
        json_count(out, "lost_writes", verdict->lost_writes);
    else
        json_null(out, "lost_writes");
    json_count(out, "reads", verdict->reads);
    json_count(out, "events", verdict->events);
    json_count(out, "awaited_events", verdict->awaited_events);
    json_count(out, "failovers", verdict->failovers);
    add_time(out, "downtime", verdict->downtime_us);
    add_time(out, "longest_outage", verdict->longest_outage_us);
    add_lag(out, "expiry_lag", &verdict->expiry_lag_us);
    add_lag(out, "replication_lag", &verdict->replication_lag_us);
}

static void add_proof(struct buffer *out, const struct history *history, const struct anomaly *anomaly) {
    json_open(out, NULL, '[');
    for (size_t i = 0; i < MAX_PROOF && anomaly->proof[i] != NULL; i++) {
        const struct operation *operation = anomaly->proof[i];
        json_open(out, NULL, '{');
        json_flag(out, "culprit", operation == anomaly->culprit);
        add_time(out, "sent", operation->sent_us);
        add_time(out, "received", operation->received_us);
        json_text(out, "node", history->nodes[operation->node].address.text);
        json_text(out, "request", phrase_request(history, operation).text);
        json_text(out, "reply", phrase_reply(operation).text);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void add_anomalies(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    json_open(out, "anomalies", '{');
    for (int kind = 0; kind < ANOMALY_KINDS; kind++) {
        const struct findings *findings = &verdict->findings[kind];
        if (findings->key_count == 0)
            continue;
        json_open(out, anomaly_name(kind), '{');
        json_count(out, "keys", findings->key_count);
        json_open(out, "examples", '[');
        for (size_t i = 0; i < MAX_EXAMPLES && i < findings->key_count; i++)
            add_proof(out, history, &findings->examples[i]);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, '}');
}

static void add_node(struct buffer *out, const struct history *history, size_t node) {
    json_open(out, NULL, '{');
    json_text(out, "address", history->nodes[node].address.text);
    json_text(out, "software", history->nodes[node].software);
    json_open(out, "roles", '[');
    FOR_EACH (const struct role_change, change, &history->role_changes) {
        if (change->node != node)
            continue;
        json_open(out, NULL, '{');
        add_time(out, "at", change->at_us);
        json_text(out, "role", role_name(change->role));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void report_json(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    json_open(out, NULL, '{');
    json_flag(out, "clean", verdict_anomaly_count(verdict) == 0);
    add_anomalies(out, history, verdict);
    json_open(out, "omissions", '[');
    FOR_EACH (const struct note, note, &history->omissions)
        json_text(out, NULL, note->text);
    json_close(out, ']');
    add_figures(out, history, verdict);
    json_open(out, "marks", '[');
    FOR_EACH (const struct mark, mark, &history->marks) {
        json_open(out, NULL, '{');
        add_time(out, "at", mark->at_us);
        json_text(out, "kind", mark_name(mark->kind));
        json_text(out, "text", mark->text);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "nodes", '[');
    for (size_t node = 0; node < history->node_count; node++)
        add_node(out, history, node);
    json_close(out, ']');
    json_close(out, '}');
    json_finish(out);
}
