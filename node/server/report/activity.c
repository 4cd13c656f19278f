/* The sections that count what the node has done. */
#include <inttypes.h>
#include <stdlib.h>

#include "node/scripting/script_cache.h"
#include "node/server/acl/acl.h"
#include "node/server/insight/meter.h"
#include "node/server/pubsub.h"
#include "node/server/report/sections.h"
#include "node/server/server.h"
#include "node/server/statistics.h"
#include "node/server/tracking/tracking.h"
#include "replication/status.h"

static void report_traffic(struct report *report, const struct server_statistics *statistics) {
    struct replication_status *status = replication_status(report->server->replication);
    report_count(report, "total_connections_received", statistics->connections,
                 COUNTER("connections_received", "Connections accepted."));
    report_count(report, "total_commands_processed", statistics->commands,
                 COUNTER("commands_processed", "Commands run."));
    report_count(report, "instantaneous_ops_per_sec", statistics->commands_per_second, NO_METRIC);
    report_count(report, "total_net_input_bytes", statistics->input_bytes + status->received_bytes,
                 COUNTER("net_input_bytes", "Received from clients and other nodes."));
    report_count(report, "total_net_output_bytes", statistics->output_bytes + status->sent_bytes,
                 COUNTER("net_output_bytes", "Sent to clients and other nodes."));
    report_count(report, "total_net_repl_input_bytes", status->received_bytes,
                 COUNTER("replication_input_bytes", "Received from other nodes."));
    report_count(report, "total_net_repl_output_bytes", status->sent_bytes,
                 COUNTER("replication_output_bytes", "Sent to other nodes."));
    report_count(report, "rejected_connections", statistics->rejected_connections,
                 COUNTER("rejected_connections", "Connections refused for maxclients or protected mode."));
    report_count(report, "sync_full", status->full_syncs,
                 COUNTER("full_syncs", "Full copies begun for replicas."));
    report_count(report, "sync_partial_ok", status->resumes_accepted,
                 COUNTER("resumes_accepted", "Times that a replica read on from the log."));
    report_count(report, "sync_partial_err", status->resumes_refused,
                 COUNTER("resumes_refused", "Times that a replica could not read on from the log."));
    free(status);
}

static void report_subscriptions(struct report *report) {
    const struct server *server = report->server;
    report_count(report, "pubsub_channels", pubsub_count(server->pubsub, SUBSCRIBED_CHANNEL),
                 GAUGE("pubsub_channels", "Channels with a subscriber."));
    report_count(report, "pubsub_patterns", pubsub_count(server->pubsub, SUBSCRIBED_PATTERN),
                 GAUGE("pubsub_patterns", "Patterns with a subscriber."));
    report_count(report, "pubsubshard_channels", pubsub_count(server->pubsub, SUBSCRIBED_SHARD),
                 GAUGE("pubsub_shard_channels", "Shard channels with a subscriber."));
    struct tracking_counts tracked = tracking_counts(server->tracking);
    report_count(report, "tracking_total_keys", tracked.keys,
                 GAUGE("tracking_keys", "Keys that clients have cached."));
    report_count(report, "tracking_total_items", tracked.items,
                 GAUGE("tracking_items", "Pairs of a cached key and its client."));
    report_count(report, "tracking_total_prefixes", tracked.prefixes,
                 GAUGE("tracking_prefixes", "Prefixes whose changes are broadcast."));
}

static void report_refusals(struct report *report, const struct server_statistics *statistics) {
    const uint64_t *denials = report->server->acl->denials.totals;
    report_count(report, "acl_access_denied_auth", denials[DENIED_LOGIN],
                 COUNTER("denied_logins", "Failed logins."));
    report_count(report, "acl_access_denied_cmd", denials[DENIED_COMMAND],
                 COUNTER("denied_commands", "Calls denied for their command."));
    report_count(report, "acl_access_denied_key", denials[DENIED_KEY],
                 COUNTER("denied_keys", "Calls denied for a key."));
    report_count(report, "acl_access_denied_channel", denials[DENIED_CHANNEL],
                 COUNTER("denied_channels", "Calls denied for a channel."));
    report_count(report, "total_error_replies", statistics->error_replies,
                 COUNTER("error_replies", "Replies that were errors."));
    report_count(report, "client_query_buffer_limit_disconnections", statistics->input_limit_disconnections,
                 COUNTER("input_limit_disconnections", "Clients closed for client-query-buffer-limit."));
    report_count(report, "client_output_buffer_limit_disconnections", statistics->output_limit_disconnections,
                 COUNTER("output_limit_disconnections", "Clients closed for client-output-buffer-limit."));
}

void report_stats(struct report *report) {
    const struct server *server = report->server;
    struct server_statistics statistics = server_statistics(server);
    report_traffic(report, &statistics);
    report_expiry(report);
    report_count(report, "evicted_scripts", script_cache_summarize(server->scripts).evicted_count,
                 COUNTER("evicted_scripts", "Scripts dropped from a full cache."));
    report_count(report, "evicted_keys", store_statistics(server->store)->evicted_keys,
                 COUNTER("evicted_keys", "Keys deleted for maxmemory."));
    report_count(report, "evicted_clients", statistics.evicted_clients,
                 COUNTER("evicted_clients", "Clients closed for maxmemory-clients."));
    report_count(report, "keyspace_hits", statistics.keyspace_hits,
                 COUNTER("keyspace_hits", "Reads that found their key."));
    report_count(report, "keyspace_misses", statistics.keyspace_misses,
                 COUNTER("keyspace_misses", "Reads that found no key."));
    report_count(report, "hidden_reads", statistics.hidden_reads,
                 COUNTER("hidden_reads", "Reads that found a key past its deadline, and hid it."));
    report_subscriptions(report);
    report_refusals(report, &statistics);
}

void report_commandstats(struct report *report) {
    const struct command_table *table = report->server->commands;
    for (size_t i = 0; i < command_table_count(table); i++) {
        const struct command *command = command_table_at(table, i);
        struct command_tally tally = meters_sum_command(report->server, command);
        if (tally.calls == 0 && tally.rejected_calls == 0 && tally.failed_calls == 0)
            continue;
        report_begin_row(report, (struct report_label){"command", command->name}, "cmdstat_%s",
                         command->name);
        report_count(report, "calls", tally.calls, COUNTER("command_calls", "Calls that ran."));
        report_value(report, "usec", (double)tally.spent_ns / 1e9,
                     COUNTER("command_duration_seconds", "Time spent running the calls."), "%" PRIu64,
                     tally.spent_ns / 1000);
        report_value(report, "usec_per_call", 0, NO_METRIC, "%.2f",
                     tally.calls > 0 ? (double)tally.spent_ns / 1000 / (double)tally.calls : 0);
        report_count(report, "rejected_calls", tally.rejected_calls,
                     COUNTER("command_rejected_calls", "Calls refused before they ran."));
        report_count(report, "failed_calls", tally.failed_calls,
                     COUNTER("command_failed_calls", "Calls that ran and gave an error."));
        report_end_row(report);
    }
}

void report_errorstats(struct report *report) {
    struct error_tallies errors;
    meters_sum_errors(report->server, &errors);
    for (size_t i = 0; i < errors.count; i++) {
        const struct error_tally *error = &errors.codes[i];
        report_begin_row(report, (struct report_label){"code", error->code}, "errorstat_%s", error->code);
        report_count(report, "count", error->replies,
                     COUNTER("errors", "Error replies, by their first word."));
        report_end_row(report);
    }
}
