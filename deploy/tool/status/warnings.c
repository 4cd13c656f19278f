#include "deploy/tool/status/warnings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "deploy/tool/status/amount.h"

enum { MAX_LAG_MS = 1000, MAX_CLOCK_OFFSET_MS = 500, MAX_OVERDUE_KEYS = 10000 };

static const double nearly_all = 0.9;

PRINTF_LIKE(4)
static void warn(struct buffer *warnings, const char *kind, const struct tree_node *node, const char *format,
                 ...) {
    struct warning *warning = BUFFER_PUSH(warnings, struct warning);
    warning->kind = kind;
    warning->node = node;
    int size = node != NULL ? snprintf(warning->text, sizeof warning->text, "%s ", node->name) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->text + size, sizeof warning->text - (size_t)size, format, arguments);
    va_end(arguments);
}

static void judge_writes(struct buffer *warnings, const struct tree_node *primary) {
    const struct reading *reading = primary->reading;
    if (reading->state == NODE_TAKING_OVER)
        warn(warnings, "takeover", primary,
             "is taking over, and takes no writes until it has heard the others.");
    else if (strcmp(reading->confirmation, "failing") == 0)
        warn(warnings, "writes_refused", primary,
             "refuses writes, as too few replicas confirm them. Bring one back, or give up those "
             "that are gone with LAPSE.FORGET.");
    else if (strcmp(reading->confirmation, "alone") == 0)
        warn(warnings, "writes_unconfirmed", primary,
             "is going on alone: no replica confirms its writes, so a failover would lose them.");
}

static void judge_leadership(struct buffer *warnings, const struct tree *tree) {
    if (tree->primary == NULL) {
        if (tree->answered_count > 0)
            warn(warnings, "no_primary", NULL,
                 "No primary answers. If it is gone, run REPLICAOF NO ONE on any replica.");
        return;
    }
    judge_writes(warnings, tree->primary);
    for (const struct tree_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (reading_leads(node->reading) && node != tree->primary)
            warn(warnings, "second_primary", node,
                 "is a primary too, in epoch %" PRId64 ", while %s is in epoch %" PRId64 ".",
                 node->reading->epoch, tree->primary->name, tree->primary->reading->epoch);
}

static const char *hint_for(const struct probe *probe) {
    struct bytes problem = bytes_from_text(probe->reading.problem);
    if (bytes_start_with(problem, BYTES("NOAUTH")))
        return " (hint: set LAPSE_PASSWORD)";
    if (bytes_start_with(problem, BYTES("TLS")) && !probe->is_given)
        return " (hint: if this is not its tls-port, name every node)";
    return "";
}

static void judge_link(struct buffer *warnings, const struct tree_node *node) {
    const struct reading *reading = node->reading;
    const char *colon = reading->problem[0] != '\0' ? ": " : "";
    if (reading->state == NODE_UNREACHABLE)
        warn(warnings, "unreachable", node, "is unreachable: %s%s", reading->problem, hint_for(node->probe));
    else if (reading->state == NODE_LOADING)
        warn(warnings, "loading", node, "is loading its data.");
    else if (reading->state == NODE_SYNCING)
        warn(warnings, "syncing", node, "is in a full sync, and serves its old data meanwhile.");
    else if (reading->state == NODE_UNLINKED)
        warn(warnings, "unlinked", node, "has lost its link%s%s", colon, reading->problem);
    else if (node->lag_ms >= MAX_LAG_MS)
        warn(warnings, "lag", node, "may be %s behind.", amount_ms(node->lag_ms).text);
}

/* Eviction keeps a cache full, so that is worth a word only where it has little or nothing to take. */
static void judge_memory(struct buffer *warnings, const struct tree_node *node) {
    const struct reading *reading = node->reading;
    double used =
        reading->max_memory_bytes > 0 ? (double)reading->memory_bytes / (double)reading->max_memory_bytes : 0;
    if (used < nearly_all)
        return;
    struct phrase limit = amount_bytes((double)reading->max_memory_bytes);
    if (strcmp(reading->eviction_policy, "noeviction") == 0)
        warn(warnings, "memory", node,
             "uses %s of its maxmemory of %s. With noeviction, a full primary refuses writes.",
             amount_share(used).text, limit.text);
    else if (bytes_start_with(bytes_from_text(reading->eviction_policy), BYTES("volatile")) &&
             (double)reading->untimed_count >= nearly_all * (double)reading->key_count)
        warn(warnings, "memory", node,
             "uses %s of its maxmemory of %s, and few keys have the TTL that %s needs to evict them.",
             amount_share(used).text, limit.text, reading->eviction_policy);
}

static void judge_health(struct buffer *warnings, const struct tree_node *node) {
    const struct reading *reading = node->reading;
    if (reading->disk_problem[0] != '\0')
        warn(warnings, "disk", node, "has trouble with its disk: %s", reading->disk_problem);
    judge_memory(warnings, node);
    if (reading->state == NODE_PRIMARY && reading->overdue_count >= MAX_OVERDUE_KEYS)
        warn(warnings, "overdue", node, "still stores %s keys that are past their deadlines.",
             amount_count((double)reading->overdue_count).text);
    if (node->clock_offset_ms != UNKNOWN && llabs(node->clock_offset_ms) >= MAX_CLOCK_OFFSET_MS)
        warn(warnings, "clock", node,
             "has a wall clock %s %s the primary's. TTLs are not affected, but as the primary it would read "
             "absolute times by that clock.",
             amount_ms(llabs(node->clock_offset_ms)).text, node->clock_offset_ms > 0 ? "ahead of" : "behind");
}

static void judge_outlook(struct buffer *warnings, const struct outlook *outlook) {
    struct avalanche avalanche = outlook_avalanche(outlook);
    if (avalanche.duration_s > 0)
        warn(warnings, "avalanche", NULL,
             "An avalanche comes in %s: %s%s keys (%s) fall due within %s. Jitter on their TTLs would spread "
             "it.",
             amount_span(avalanche.start_s).text, outlook->is_exact ? "" : "about ",
             amount_count(avalanche.tally.keys).text, amount_bytes(avalanche.tally.bytes).text,
             amount_span(avalanche.duration_s).text);
}

void warnings_find(struct buffer *warnings, const struct tree *tree, const struct outlook *outlook) {
    warnings->size = 0;
    judge_leadership(warnings, tree);
    for (size_t i = 0; i < tree->count; i++)
        judge_link(warnings, &tree->nodes[i]);
    /* Any warning so far explains that, and names the node. */
    if (warnings->size == 0 && tree->primary != NULL && tree->primary->reading->away_count > 0)
        warn(warnings, "members_away", tree->primary,
             "does not hear from %" PRId64 " of its %" PRId64 " members.", tree->primary->reading->away_count,
             tree->primary->reading->member_count);
    for (size_t i = 0; i < tree->count; i++)
        judge_health(warnings, &tree->nodes[i]);
    if (outlook->source != NULL)
        judge_outlook(warnings, outlook);
    if (tree->is_partial)
        warn(warnings, "too_many_nodes", NULL, "Only the first %d addresses were asked.", SURVEY_MAX_PROBES);
}
