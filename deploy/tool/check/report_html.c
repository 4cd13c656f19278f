#include <inttypes.h>

#include "deploy/tool/check/report.h"
#include "deploy/tool/check/wording.h"
#include "deploy/tool/escape.h"

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{--page:#f6f7f9;--card:#fff;--ink:#1b2230;--soft:#5d6778;--rule:#e1e5eb;--good:#15753f;\n"
    " --bad:#c42b2b;--fault:#a35c00;--primary:#2259c7;--replica:#bfd5fa;--unlinked:#f6d58e;\n"
    " --unreachable:#d9dde3;--lag:#7a4bc8}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e6e9ef;--soft:#9aa4b5;\n"
    " --rule:#2e3542;--good:#56c786;--bad:#ff7b72;--fault:#eeb04f;--primary:#3d74e0;--replica:#2b4068;\n"
    " --unlinked:#6b5420;--unreachable:#363c48;--lag:#b394ee}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;background:var(--page);color:var(--ink);max-width:1100px;\n"
    " margin:32px auto;padding:0 20px}\n"
    "h1{font-size:30px;margin:0}h2{font-size:17px;margin:0 0 10px}p{margin:2px 0}\n"
    ".good{color:var(--good)}.bad{color:var(--bad)}.soft,th{color:var(--soft)}\n"
    "small{color:var(--soft);display:block}\n"
    "section,.tiles>div{background:var(--card);border:1px solid var(--rule);border-radius:8px;\n"
    " padding:14px 18px}\n"
    "section{margin:14px 0;overflow-x:auto}li{overflow-wrap:anywhere}ul{margin:0;padding-left:20px}\n"
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(180px,1fr));gap:14px;margin-top:20px}\n"
    ".tiles b{display:block;font-size:24px}\n"
    ".checks{columns:2 300px;list-style:none;padding:0}\n"
    "table{border-collapse:collapse;width:100%;font:13px/1.5 ui-monospace,monospace}\n"
    "table{table-layout:fixed;min-width:760px;overflow-wrap:anywhere}\n"
    "th:nth-child(-n+2){width:15%}th:nth-child(3){width:38%}\n"
    "th{text-align:left;font:13px system-ui,sans-serif}td,th{padding:3px 14px 3px 0;vertical-align:top}\n"
    "tbody{border-top:1px solid var(--rule)}td:first-child{white-space:nowrap}\n"
    "svg{width:100%;min-width:760px;font-size:12px;fill:var(--ink)}\n"
    "svg .soft{fill:var(--soft);font-size:11px}\n"
    ".grid{stroke:var(--rule)}.primary,.bars{fill:var(--primary)}.replica{fill:var(--replica)}\n"
    ".unlinked{fill:var(--unlinked)}.unreachable{fill:var(--unreachable)}text.on-primary{fill:#fff}\n"
    ".lag{fill:var(--lag)}.anomaly{fill:var(--bad)}.outage{fill:var(--bad);opacity:.13}\n"
    ".band{fill:var(--fault);opacity:.08}line.mark{stroke:var(--soft);stroke-dasharray:3 3}\n"
    "line.fault{stroke:var(--fault)}line.heal{stroke:var(--good)}\n"
    "text.fault{fill:var(--fault)}text.heal{fill:var(--good)}\n"
    "text.mark{paint-order:stroke;stroke:var(--card);stroke-width:3px}\n"
    "</style>\n";

static void add_escaped(struct buffer *out, const char *before, const char *text, const char *after) {
    buffer_printf(out, "%s", before);
    escape_html(out, bytes_from_text(text));
    buffer_printf(out, "%s", after);
}

static void add_lag_tile(struct buffer *out, const char *title, const struct histogram *lag_us) {
    if (lag_us->count == 0) {
        buffer_printf(out, "<div>%s<b>&ndash;</b><small>not measured</small></div>\n", title);
        return;
    }
    buffer_printf(out, "<div>%s, p99<b>%s</b><small>worst %s</small></div>\n", title,
                  phrase_duration((int64_t)histogram_percentile(lag_us, 99)).text,
                  phrase_duration((int64_t)lag_us->max).text);
}

static void add_summary(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    struct phrase headline = phrase_verdict(verdict);
    buffer_printf(out,
                  "<title>lapse check: %s</title>\n<p class=soft>lapse check</p>\n<h1 class=%s>%s</h1>\n",
                  headline.text, verdict_anomaly_count(verdict) == 0 ? "good" : "bad", headline.text);
    buffer_printf(out,
                  "<p class=soft>%" PRIu64 " writes, %" PRIu64 " reads and %" PRIu64
                  " events in %.1f s. Seed %d, tolerance %s.</p>\n",
                  verdict->writes, verdict->reads, verdict->events, in_seconds(history->end_us),
                  history->seed, phrase_duration(history->tolerance_us).text);
    buffer_printf(out, "<div class=tiles>\n<div>Lost writes");
    if (history->last_batch != 0)
        buffer_printf(out, "<b%s>%" PRIu64 "</b>", verdict->lost_writes > 0 ? " class=bad" : "",
                      verdict->lost_writes);
    else
        buffer_printf(out, "<b>not checked</b>");
    buffer_printf(out, "<small>%" PRIu64 " of unknown outcome</small></div>\n", verdict->unknown_writes);
    buffer_printf(out, "<div>Write downtime<b>%s</b><small>%" PRIu64 " failover%s</small></div>\n",
                  phrase_duration(verdict->downtime_us).text, verdict->failovers,
                  verdict->failovers == 1 ? "" : "s");
    add_lag_tile(out, "Expiry lag", &verdict->expiry_lag_us);
    add_lag_tile(out, "Replication lag", &verdict->replication_lag_us);
    buffer_printf(out, "</div>\n");
}

static void add_checklist(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    buffer_printf(out, "<section><h2>Checks</h2><ul class=checks>\n");
    for (int kind = 0; kind < ANOMALY_KINDS; kind++) {
        uint64_t count = verdict->findings[kind].key_count;
        bool needs_audit = kind == WRITE_LOST || kind == NODES_DIFFER;
        bool is_skipped = (needs_audit && history->last_batch == 0) ||
                          (kind == EVENT_MISSING && verdict->awaited_events == 0) ||
                          (kind == EVENT_DOUBLED && verdict->events == 0) ||
                          ((kind == REPLICA_DELETED || kind == NODES_DIFFER) && history->node_count == 1);
        if (count > 0)
            buffer_printf(out, "<li class=bad>&#10007; <a class=bad href=#%s>%s</a>: %" PRIu64 "\n",
                          anomaly_name(kind), anomaly_title(kind), count);
        else if (is_skipped)
            buffer_printf(out, "<li class=soft>&ndash; %s: not checked\n", anomaly_title(kind));
        else
            buffer_printf(out, "<li><span class=good>&#10003;</span> %s: <span class=soft>none</span>\n",
                          anomaly_title(kind));
    }
    buffer_printf(out, "</ul></section>\n");
    if (history->omissions.size == 0)
        return;
    buffer_printf(out, "<section><h2>Not checked, or not done</h2><ul>\n");
    FOR_EACH (const struct note, note, &history->omissions)
        add_escaped(out, "<li>", note->text, "\n");
    buffer_printf(out, "</ul></section>\n");
}

static void add_proof(struct buffer *out, const struct history *history, const struct anomaly *anomaly) {
    buffer_printf(out, "<tbody>\n");
    for (size_t i = 0; i < MAX_PROOF && anomaly->proof[i] != NULL; i++) {
        const struct operation *operation = anomaly->proof[i];
        buffer_printf(out, "<tr%s><td>%.4f&ndash;%.4f<td>%s",
                      operation == anomaly->culprit ? " class=bad" : "", in_seconds(operation->sent_us),
                      in_seconds(operation->received_us), history->nodes[operation->node].address.text);
        add_escaped(out, "<td>", phrase_request(history, operation).text, "");
        add_escaped(out, "<td>", phrase_reply(operation).text, "\n");
    }
}

static void add_findings(struct buffer *out, const struct history *history, enum anomaly_kind kind,
                         const struct findings *findings) {
    buffer_printf(out,
                  "<section id=%s><h2>%s <span class=soft>&middot; %" PRIu64 " key%s</span></h2>\n"
                  "<table><thead><tr><th>Seconds<th>Node<th>Request<th>Reply\n",
                  anomaly_name(kind), anomaly_title(kind), findings->key_count,
                  findings->key_count == 1 ? "" : "s");
    for (size_t i = 0; i < MAX_EXAMPLES && i < findings->key_count; i++)
        add_proof(out, history, &findings->examples[i]);
    buffer_printf(out, "</table></section>\n");
}

void report_html(struct buffer *out, const struct history *history, const struct verdict *verdict) {
    buffer_append(out, bytes_from_text(head));
    add_summary(out, history, verdict);
    buffer_printf(out, "<section><h2>Timeline</h2>\n");
    report_timeline(out, history, verdict);
    buffer_printf(out, "</section>\n");
    add_checklist(out, history, verdict);
    for (int kind = 0; kind < ANOMALY_KINDS; kind++)
        if (verdict->findings[kind].key_count > 0)
            add_findings(out, history, kind, &verdict->findings[kind]);
    buffer_printf(out, "</html>\n");
}
