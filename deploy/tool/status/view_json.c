#include <math.h>

#include "deploy/tool/for_each.h"
#include "deploy/tool/json.h"
#include "deploy/tool/status/view.h"

static void add_figure(struct buffer *out, const char *name, int64_t value) {
    if (value != UNKNOWN)
        json_integer(out, name, value);
    else
        json_null(out, name);
}

static void add_words(struct buffer *out, const char *name, const char *text) {
    if (text[0] != '\0')
        json_text(out, name, text);
    else
        json_null(out, name);
}

static void add_address(struct buffer *out, const char *name, const struct tree_node *node) {
    add_words(out, name, node != NULL ? node->name : "");
}

static void add_figures(struct buffer *out, const struct tree_node *node) {
    const struct reading *reading = node->reading;
    json_text(out, "version", reading->version);
    add_address(out, "follows", node->parent);
    add_words(out, "confirmation", reading->confirmation);
    json_integer(out, "epoch", reading->epoch);
    json_integer(out, "log_offset", reading->log_offset);
    json_integer(out, "takeover_unheard_replicas", reading->unheard_count);
    add_figure(out, "lag_ms", node->lag_ms);
    add_figure(out, "clock_offset_ms", node->clock_offset_ms);
    json_integer(out, "used_memory", reading->memory_bytes);
    json_integer(out, "maxmemory", reading->max_memory_bytes);
    json_integer(out, "keys", reading->key_count);
    json_integer(out, "keys_without_ttl", reading->untimed_count);
    json_integer(out, "expired_lazy_keys", reading->expired_lazily);
    json_integer(out, "expired_active_keys", reading->expired_actively);
    json_integer(out, "overdue_keys", reading->overdue_count);
    json_integer(out, "hidden_reads", reading->hidden_reads);
    json_integer(out, "expiry_lag_p99_ms", reading->expiry_lag_p99_ms);
}

static void add_node(struct buffer *out, const struct tree_node *node) {
    json_open(out, NULL, '{');
    add_address(out, "address", node);
    json_text(out, "role", node_state_name(node->reading->state));
    add_words(out, "problem", node->reading->problem);
    if (reading_has_answered(node->reading))
        add_figures(out, node);
    json_close(out, '}');
}

static void add_tally(struct buffer *out, struct outlook_tally tally) {
    json_integer(out, "keys", llround(tally.keys));
    json_integer(out, "bytes", llround(tally.bytes));
    json_integer(out, "margin", llround(tally.margin));
}

static void add_avalanche(struct buffer *out, struct avalanche avalanche) {
    if (avalanche.duration_s == 0) {
        json_null(out, "avalanche");
        return;
    }
    json_open(out, "avalanche", '{');
    json_integer(out, "start_s", avalanche.start_s);
    json_integer(out, "duration_s", avalanche.duration_s);
    add_tally(out, avalanche.tally);
    json_close(out, '}');
}

static void add_outlook(struct buffer *out, const struct outlook *outlook) {
    if (outlook->source == NULL) {
        json_null(out, "forecast");
        json_text(out, "forecast_problem", outlook->problem);
        return;
    }
    json_open(out, "forecast", '{');
    add_address(out, "node", outlook->source);
    json_flag(out, "exact", outlook->is_exact);
    json_integer(out, "interval_s", outlook_column_s(outlook));
    add_avalanche(out, outlook_avalanche(outlook));
    json_open(out, "due", '[');
    for (int column = 0; column < OUTLOOK_COLUMNS; column++) {
        json_open(out, NULL, '{');
        add_tally(out, outlook_column(outlook, column));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void view_json(struct buffer *out, const struct view *view) {
    json_open(out, NULL, '{');
    json_integer(out, "time", view->time);
    json_flag(out, "healthy", view->warnings.size == 0);
    add_address(out, "primary", view->tree.primary);
    json_open(out, "warnings", '[');
    FOR_EACH (const struct warning, warning, &view->warnings) {
        json_open(out, NULL, '{');
        json_text(out, "kind", warning->kind);
        add_address(out, "node", warning->node);
        json_text(out, "text", warning->text);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "nodes", '[');
    for (size_t i = 0; i < view->tree.count; i++)
        add_node(out, &view->tree.nodes[i]);
    json_close(out, ']');
    add_outlook(out, &view->outlook);
    json_close(out, '}');
    json_finish(out);
}
