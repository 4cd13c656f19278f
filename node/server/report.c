#include "node/server/report.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/scripting/script_cache.h"
#include "node/server/acl/acl.h"
#include "node/server/blocking.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/insight/meter.h"
#include "node/server/pubsub.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "node/store/overdue.h"
#include "replication/group.h"
#include "replication/status.h"

enum { FIELD_NAME_BYTES = 32 };

/* Every field goes through here. */
PRINTF_LIKE(3) static void field(struct report *report, const char *name, const char *format, ...) {
    buffer_printf(&report->text, "%s:", name);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&report->text, format, arguments);
    va_end(arguments);
    buffer_append(&report->text, BYTES("\r\n"));
}

static void count_field(struct report *report, const char *name, uint64_t count) {
    field(report, name, "%" PRIu64, count);
}

static void signed_field(struct report *report, const char *name, int64_t value) {
    field(report, name, "%" PRId64, value);
}

/* The text may be a user's or a peer's. It must not end the line, nor look like a list of "name=value,". */
static void text_field(struct report *report, const char *name, const char *text) {
    char *safe = memory_copy_text(bytes_from_text(text));
    for (char *at = safe; *at != '\0'; at++) {
        if (*at == ',')
            *at = ';';
        else if (*at < ' ' || *at > '~' || *at == '=')
            *at = '?';
    }
    field(report, name, "%s", safe);
    free(safe);
}

/* Adds a second field for people, whose name ends in "_human". */
static void size_fields(struct report *report, const char *name, size_t bytes) {
    count_field(report, name, bytes);
    char human_name[FIELD_NAME_BYTES];
    snprintf(human_name, sizeof human_name, "%s_human", name);
    const char *unit = "BKMGTPE";
    double scaled = (double)bytes;
    for (; scaled >= 1024; unit++)
        scaled /= 1024;
    field(report, human_name, "%.*f%c", *unit == 'B' ? 0 : 2, scaled, *unit);
}

static void write_server(struct report *report) {
    const struct server *server = report->server;
    const struct settings *settings = &server->settings;
    uint64_t uptime_s = (steady_ms() - server->started_ms) / 1000;
    struct utsname system;
    text_field(report, "redis_version", REDIS_COMMAND_LEVEL);
    text_field(report, "lapse_version", LAPSE_VERSION);
    text_field(report, "redis_mode", "standalone");
    if (uname(&system) == 0)
        field(report, "os", "%s %s %s", system.sysname, system.release, system.machine);
    count_field(report, "arch_bits", sizeof(void *) * 8);
    signed_field(report, "process_id", getpid());
    text_field(report, "run_id", server->run_id);
    signed_field(report, "tcp_port", settings->port != 0 ? settings->port : settings->tls_port);
    signed_field(report, "server_time_usec",
                 ((int64_t)report->now_ms + store_wall_offset_ms(server->store)) * 1000);
    count_field(report, "uptime_in_seconds", uptime_s);
    count_field(report, "uptime_in_days", uptime_s / 86400);
    signed_field(report, "hz", settings->hz);
    signed_field(report, "configured_hz", settings->hz);
    text_field(report, "config_file", settings->file);
    count_field(report, "io_threads_active", server->loop_count > 1);
}

static void write_clients(struct report *report) {
    const struct server *server = report->server;
    size_t blocked_count = 0;
    const struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server)
        blocked_count += client_is_waiting(client);
    count_field(report, "connected_clients", server->client_count);
    signed_field(report, "maxclients", server->settings.maxclients);
    count_field(report, "blocked_clients", blocked_count);
    count_field(report, "tracking_clients", tracking_counts(server->tracking).clients);
    count_field(report, "pubsub_clients", pubsub_client_count(server->pubsub));
    count_field(report, "watching_clients", watches_client_count(server->watches));
    count_field(report, "total_watched_keys", watches_key_count(server->watches));
    struct blocking_counts awaited = blocking_counts(server->blocking);
    count_field(report, "total_blocking_keys", awaited.keys);
    count_field(report, "total_blocking_keys_on_nokey", awaited.needed_streams);
}

/* used_memory is what maxmemory limits, since operators and their tools compare the two. */
static void write_memory(struct report *report) {
    const struct settings *settings = &report->server->settings;
    struct memory_usage usage = memory_usage();
    struct replication_status *status = replication_status(report->server->replication);
    size_fields(report, "used_memory", store_bytes(report->server->store));
    size_fields(report, "used_memory_rss", usage.resident_bytes);
    struct script_cache_summary scripts = script_cache_summarize(report->server->scripts);
    size_fields(report, "used_memory_lua", scripts.lua_bytes);
    count_field(report, "used_memory_scripts_eval", scripts.source_bytes);
    count_field(report, "number_of_cached_scripts", scripts.script_count);
    count_field(report, "number_of_libraries", libraries_count(store_libraries(report->server->store)));
    size_fields(report, "maxmemory", (size_t)settings->maxmemory);
    text_field(report, "maxmemory_policy", maxmemory_policy_names[settings->maxmemory_policy]);
    if (usage.allocated_bytes > 0) {
        count_field(report, "allocator_allocated", usage.allocated_bytes);
        field(report, "mem_fragmentation_ratio", "%.2f",
              (double)usage.resident_bytes / (double)usage.allocated_bytes);
    }
    count_field(report, "mem_replication_backlog", status->backlog_memory_bytes);
    text_field(report, "mem_allocator", usage.allocator);
    count_field(report, "lazyfree_pending_objects", worker_pending(report->server->reclaimer));
    free(status);
}

/* -1 stands for "never" in both units. */
static int64_t seconds_from_ms(int64_t duration_ms) {
    return duration_ms < 0 ? -1 : duration_ms / 1000;
}

static void outcome_field(struct report *report, const char *name, bool has_failed) {
    text_field(report, name, has_failed ? "err" : "ok");
}

static void write_loading(struct report *report, const struct disk_status *disk) {
    double share =
        disk->load_total_bytes > 0 ? (double)disk->loaded_bytes / (double)disk->load_total_bytes : 0;
    count_field(report, "loading_total_bytes", disk->load_total_bytes);
    count_field(report, "loading_loaded_bytes", disk->loaded_bytes);
    field(report, "loading_loaded_perc", "%.2f", share * 100);
}

static void write_log(struct report *report, const struct disk_status *disk) {
    count_field(report, "aof_current_size", disk->snapshot_bytes + disk->log_bytes);
    count_field(report, "aof_base_size", disk->snapshot_bytes);
    count_field(report, "aof_buffer_length", disk->unwritten_bytes);
}

/* One snapshot is both of Redis's background jobs, so it shows in the fields of each. */
static void write_persistence(struct report *report) {
    struct server *server = report->server;
    struct disk_status disk = persistence_status(server);
    const struct persistence *persistence = &server->persistence;
    count_field(report, "loading", persistence->is_loading);
    count_field(report, "rdb_changes_since_last_save", persistence->changes - persistence->saved_changes);
    count_field(report, "rdb_bgsave_in_progress", disk_status_is_busy(&disk));
    count_field(report, "rdb_last_save_time", disk.last_save_unix_s);
    outcome_field(report, "rdb_last_bgsave_status", disk.has_last_snapshot_failed);
    signed_field(report, "rdb_last_bgsave_time_sec", seconds_from_ms(disk.last_snapshot_ms));
    signed_field(report, "rdb_current_bgsave_time_sec", seconds_from_ms(disk.running_snapshot_ms));
    count_field(report, "rdb_saves", disk.snapshots_saved);
    count_field(report, "aof_enabled", server->settings.appendonly);
    count_field(report, "aof_rewrite_in_progress", disk_status_is_busy(&disk));
    count_field(report, "aof_rewrite_scheduled", disk.is_snapshot_running && disk.is_snapshot_scheduled);
    signed_field(report, "aof_last_rewrite_time_sec", seconds_from_ms(disk.last_snapshot_ms));
    signed_field(report, "aof_current_rewrite_time_sec", seconds_from_ms(disk.running_snapshot_ms));
    outcome_field(report, "aof_last_bgrewrite_status", disk.has_last_snapshot_failed);
    count_field(report, "aof_rewrites", disk.snapshots_saved);
    outcome_field(report, "aof_last_write_status", persistence->ban == BAN_LOG_FAILING);
    if (server->settings.appendonly)
        write_log(report, &disk);
    if (disk.problem[0] != '\0')
        text_field(report, "disk_problem", disk.problem);
    if (persistence->is_loading)
        write_loading(report, &disk);
}

static void write_expiry(struct report *report) {
    const struct store_statistics *statistics = store_statistics(report->server->store);
    count_field(report, "expired_keys", statistics->expired_keys);
    count_field(report, "expired_lazy_keys", statistics->expired_here[EXPIRED_LAZILY]);
    count_field(report, "expired_active_keys", statistics->expired_here[EXPIRED_ACTIVELY]);
    count_field(report, "overdue_keys", overdue_count(report->server->store, report->now_ms));
    count_field(report, "expired_subkeys", statistics->expired_fields);
    count_field(report, "expiry_lag_p50_ms", histogram_percentile(&statistics->expiry_lag_ms, 50));
    count_field(report, "expiry_lag_p99_ms", histogram_percentile(&statistics->expiry_lag_ms, 99));
    count_field(report, "expiry_lag_max_ms", statistics->expiry_lag_ms.max);
}

static void write_stats(struct report *report) {
    const struct server *server = report->server;
    struct server_statistics statistics = server_statistics(server);
    struct replication_status *status = replication_status(server->replication);
    count_field(report, "total_connections_received", statistics.connections);
    count_field(report, "total_commands_processed", statistics.commands);
    count_field(report, "instantaneous_ops_per_sec", statistics.commands_per_second);
    count_field(report, "total_net_input_bytes", statistics.input_bytes + status->received_bytes);
    count_field(report, "total_net_output_bytes", statistics.output_bytes + status->sent_bytes);
    count_field(report, "total_net_repl_input_bytes", status->received_bytes);
    count_field(report, "total_net_repl_output_bytes", status->sent_bytes);
    count_field(report, "rejected_connections", statistics.rejected_connections);
    count_field(report, "sync_full", status->full_syncs);
    count_field(report, "sync_partial_ok", status->resumes_accepted);
    count_field(report, "sync_partial_err", status->resumes_refused);
    write_expiry(report);
    count_field(report, "evicted_scripts", script_cache_summarize(server->scripts).evicted_count);
    count_field(report, "evicted_keys", store_statistics(server->store)->evicted_keys);
    count_field(report, "evicted_clients", statistics.evicted_clients);
    count_field(report, "keyspace_hits", statistics.keyspace_hits);
    count_field(report, "keyspace_misses", statistics.keyspace_misses);
    count_field(report, "hidden_reads", statistics.hidden_reads);
    count_field(report, "pubsub_channels", pubsub_count(server->pubsub, SUBSCRIBED_CHANNEL));
    count_field(report, "pubsub_patterns", pubsub_count(server->pubsub, SUBSCRIBED_PATTERN));
    count_field(report, "pubsubshard_channels", pubsub_count(server->pubsub, SUBSCRIBED_SHARD));
    struct tracking_counts tracked = tracking_counts(server->tracking);
    count_field(report, "tracking_total_keys", tracked.keys);
    count_field(report, "tracking_total_items", tracked.items);
    count_field(report, "tracking_total_prefixes", tracked.prefixes);
    const uint64_t *denials = server->acl->denials.totals;
    count_field(report, "acl_access_denied_auth", denials[DENIED_LOGIN]);
    count_field(report, "acl_access_denied_cmd", denials[DENIED_COMMAND]);
    count_field(report, "acl_access_denied_key", denials[DENIED_KEY]);
    count_field(report, "acl_access_denied_channel", denials[DENIED_CHANNEL]);
    count_field(report, "total_error_replies", statistics.error_replies);
    count_field(report, "client_query_buffer_limit_disconnections", statistics.input_limit_disconnections);
    count_field(report, "client_output_buffer_limit_disconnections", statistics.output_limit_disconnections);
    free(status);
}

static void write_link_to_primary(struct report *report, const struct replication_status *status) {
    const struct primary_status *primary = &status->primary;
    text_field(report, "master_host", primary->host);
    count_field(report, "master_port", primary->port);
    text_field(report, "master_link_status", primary->phase == LINK_UP ? "up" : "down");
    signed_field(report, "master_last_io_seconds_ago", seconds_from_ms(primary->silent_ms));
    count_field(report, "master_sync_in_progress", primary->phase == LINK_SYNCING);
    count_field(report, "slave_repl_offset", status->offset);
    signed_field(report, "master_lag_ms", primary->lag_ms);
    if (primary->phase == LINK_UP) {
        signed_field(report, "master_clock_offset_ms", primary->clock_offset_ms);
        count_field(report, "master_chain_depth", primary->chain_depth);
    }
    if (primary->phase == LINK_SYNCING)
        count_field(report, "master_sync_read_bytes", primary->sync_read_bytes);
    if (primary->phase != LINK_UP)
        signed_field(report, "master_link_down_since_seconds", seconds_from_ms(primary->down_ms));
    if (primary->problem[0] != '\0')
        text_field(report, "master_link_down_reason", primary->problem);
    signed_field(report, "slave_priority", report->server->settings.replica_priority);
    count_field(report, "slave_read_only", 1);
    count_field(report, "replica_announced", report->server->settings.replica_announced);
}

static void write_links_to_replicas(struct report *report, const struct replication_status *status) {
    count_field(report, "connected_slaves", status->replica_count);
    for (size_t i = 0; i < status->replica_count; i++) {
        const struct replica_status *replica = &status->replicas[i];
        char name[FIELD_NAME_BYTES];
        snprintf(name, sizeof name, "slave%zu", i);
        field(report, name,
              "ip=%s,port=%u,state=%s,offset=%" PRIu64 ",lag=%" PRIu64 ",lag_ms=%" PRId64
              ",clock_offset_ms=%" PRId64,
              replica->address, replica->port, replica->is_syncing ? "send_bulk" : "online",
              replica->acknowledged_offset, replica->silent_ms / 1000, replica->lag_ms,
              replica->clock_offset_ms);
    }
}

static void write_confirmation(struct report *report, const struct replication_status *status) {
    static const char *const modes[] = {[CONFIRMATION_NOT_NEEDED] = "off",
                                        [CONFIRMATION_AWAITED] = "on",
                                        [CONFIRMATION_WAIVED] = "alone",
                                        [CONFIRMATION_FAILING] = "failing"};
    const struct group_status *group = &status->group;
    const struct settings *settings = &report->server->settings;
    if (settings->min_replicas_to_write > 0 && settings->min_replicas_max_lag > 0)
        count_field(report, "min_slaves_good_slaves", group->good_replica_count);
    count_field(report, "takeover_in_progress", group->is_taking_over);
    count_field(report, "takeover_unheard_replicas", group->unheard_count);
    text_field(report, "confirmation", modes[group->confirmation]);
    if (group->confirmation != CONFIRMATION_NOT_NEEDED)
        count_field(report, "confirmed_offset", group->confirmed_offset);
}

static void write_group(struct report *report, const struct replication_status *status) {
    static const char *const phases[] = {[HANDOVER_NONE] = "no-failover",
                                         [HANDOVER_AWAITS_SYNC] = "waiting-for-sync",
                                         [HANDOVER_IN_PROGRESS] = "failover-in-progress"};
    const struct group_status *group = &status->group;
    text_field(report, "master_failover_state", phases[group_handover_phase(report->server->replication)]);
    count_field(report, "epoch", group->epoch);
    count_field(report, "members", group->member_count);
    for (size_t i = 0; i < group->member_count; i++) {
        const struct member_status *member = &group->members[i];
        const char *state = member->is_present ? ",state=present" : ",state=away";
        char name[FIELD_NAME_BYTES];
        snprintf(name, sizeof name, "member%zu", i);
        field(report, name, "ip=%s,port=%u%s", member->host, member->port, status->is_primary ? state : "");
    }
    if (status->is_primary)
        write_confirmation(report, status);
}

static void write_replication(struct report *report) {
    struct replication_status *status = replication_status(report->server->replication);
    /* Sentinel ignores a replica's fields unless the role comes before them. */
    text_field(report, "role", status->is_primary ? "master" : "slave");
    if (!status->is_primary)
        write_link_to_primary(report, status);
    write_links_to_replicas(report, status);
    write_group(report, status);
    text_field(report, "master_replid", status->epoch_id);
    text_field(report, "master_replid2", status->previous_epoch_id);
    count_field(report, "master_repl_offset", status->offset);
    signed_field(report, "second_repl_offset", status->epoch_start_offset);
    count_field(report, "repl_backlog_active", status->is_logging);
    signed_field(report, "repl_backlog_size", report->server->settings.repl_backlog_size);
    count_field(report, "repl_backlog_first_byte_offset", status->backlog_start_offset);
    count_field(report, "repl_backlog_histlen", status->offset - status->backlog_start_offset);
    free(status);
}

static void duration_field(struct report *report, const char *name, struct timeval duration) {
    field(report, name, "%jd.%06jd", (intmax_t)duration.tv_sec, (intmax_t)duration.tv_usec);
}

static void write_cpu(struct report *report) {
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        return;
    duration_field(report, "used_cpu_sys", usage.ru_stime);
    duration_field(report, "used_cpu_user", usage.ru_utime);
}

static void write_commandstats(struct report *report) {
    const struct command_table *table = report->server->commands;
    for (size_t i = 0; i < command_table_count(table); i++) {
        const struct command *command = command_table_at(table, i);
        struct command_tally tally = meters_sum_command(report->server, command);
        if (tally.calls == 0 && tally.rejected_calls == 0 && tally.failed_calls == 0)
            continue;
        buffer_printf(&report->text, "cmdstat_");
        field(report, command->name,
              "calls=%" PRIu64 ",usec=%" PRIu64 ",usec_per_call=%.2f,rejected_calls=%" PRIu64
              ",failed_calls=%" PRIu64,
              tally.calls, tally.spent_ns / 1000,
              tally.calls > 0 ? (double)tally.spent_ns / 1000 / (double)tally.calls : 0, tally.rejected_calls,
              tally.failed_calls);
    }
}

static void write_errorstats(struct report *report) {
    struct error_tallies errors;
    meters_sum_errors(report->server, &errors);
    for (size_t i = 0; i < errors.count; i++) {
        buffer_printf(&report->text, "errorstat_");
        field(report, errors.codes[i].code, "count=%" PRIu64, errors.codes[i].replies);
    }
}

static void write_cluster(struct report *report) {
    count_field(report, "cluster_enabled", 0);
}

static void write_keyspace(struct report *report) {
    const struct store *store = report->server->store;
    for (unsigned db = 0; db < store_database_count(store); db++) {
        struct database_summary summary = store_summarize(store, db, report->now_ms);
        if (summary.key_count == 0)
            continue;
        char name[FIELD_NAME_BYTES];
        snprintf(name, sizeof name, "db%u", db);
        field(report, name, "keys=%zu,expires=%zu,avg_ttl=%" PRIu64 ",subexpiry=%zu", summary.key_count,
              summary.timed_count, summary.average_ttl_ms, summary.timed_hash_count);
    }
}

const struct report_section report_sections[] = {
    {"server", "Server", write_server},
    {"clients", "Clients", write_clients},
    {"memory", "Memory", write_memory},
    {"persistence", "Persistence", write_persistence},
    {"stats", "Stats", write_stats},
    {"replication", "Replication", write_replication},
    {"cpu", "CPU", write_cpu},
    {"commandstats", "Commandstats", write_commandstats},
    {"errorstats", "Errorstats", write_errorstats},
    {"cluster", "Cluster", write_cluster},
    {"keyspace", "Keyspace", write_keyspace},
    {0},
};

void report_add(struct report *report, const struct report_section *section) {
    buffer_printf(&report->text, "%s# %s\r\n", report->text.size > 0 ? "\r\n" : "", section->title);
    section->write(report);
}
