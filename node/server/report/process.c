/* The sections about the process: what it is, who is connected, and what it uses. */
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "node/base/memory.h"
#include "node/scripting/script_cache.h"
#include "node/server/blocking.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/pubsub.h"
#include "node/server/report/sections.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "replication/status.h"

static void report_system(struct report *report) {
    struct utsname system;
    if (uname(&system) != 0)
        return;
    char text[sizeof system];
    snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.machine);
    report_string(report, "os", text);
}

void report_server(struct report *report) {
    const struct server *server = report->server;
    const struct settings *settings = &server->settings;
    int64_t uptime_ms = (int64_t)(steady_ms() - server->started_ms);
    report_string(report, "redis_version", REDIS_COMMAND_LEVEL);
    report_label(report, "lapse_version", (struct report_label){"version", LAPSE_VERSION},
                 GAUGE("build_info", "Always 1. The label has the version."));
    report_string(report, "redis_mode", "standalone");
    report_system(report);
    report_count(report, "arch_bits", sizeof(void *) * 8, NO_METRIC);
    report_signed(report, "process_id", getpid(), NO_METRIC);
    report_string(report, "run_id", server->run_id);
    report_signed(report, "tcp_port", settings_main_port(settings), NO_METRIC);
    report_signed(report, "server_time_usec",
                  ((int64_t)report->now_ms + store_wall_offset_ms(server->store)) * 1000, NO_METRIC);
    report_duration_s(report, "uptime_in_seconds", uptime_ms,
                      GAUGE("uptime_seconds", "Time since the start."));
    report_signed(report, "uptime_in_days", uptime_ms / 1000 / 86400, NO_METRIC);
    report_signed(report, "hz", settings->hz, NO_METRIC);
    report_signed(report, "configured_hz", settings->hz, NO_METRIC);
    report_string(report, "config_file", settings->file);
    report_count(report, "io_threads_active", server->loop_count > 1, NO_METRIC);
}

void report_clients(struct report *report) {
    const struct server *server = report->server;
    size_t blocked_count = 0;
    const struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server)
        blocked_count += client_is_waiting(client);
    report_count(report, "connected_clients", server->client_count,
                 GAUGE("connected_clients", "Open client connections."));
    report_signed(report, "maxclients", server->settings.maxclients,
                  GAUGE("max_clients", "The limit on client connections."));
    report_count(report, "blocked_clients", blocked_count,
                 GAUGE("blocked_clients", "Clients whose command is waiting."));
    report_count(report, "tracking_clients", tracking_counts(server->tracking).clients,
                 GAUGE("tracking_clients", "Clients with CLIENT TRACKING on."));
    report_count(report, "pubsub_clients", pubsub_client_count(server->pubsub),
                 GAUGE("pubsub_clients", "Clients with a subscription."));
    report_count(report, "watching_clients", watches_client_count(server->watches),
                 GAUGE("watching_clients", "Clients that WATCH a key."));
    report_count(report, "total_watched_keys", watches_key_count(server->watches),
                 GAUGE("watched_keys", "Keys under WATCH."));
    struct blocking_counts awaited = blocking_counts(server->blocking);
    report_count(report, "total_blocking_keys", awaited.keys,
                 GAUGE("blocking_keys", "Keys that blocked clients wait for."));
    report_count(report, "total_blocking_keys_on_nokey", awaited.needed_streams, NO_METRIC);
}

/* used_memory is what maxmemory limits, since operators and their tools compare the two. */
void report_memory(struct report *report) {
    const struct server *server = report->server;
    const struct settings *settings = &server->settings;
    struct memory_usage usage = memory_usage();
    struct replication_status *status = replication_status(server->replication);
    report_size(report, "used_memory", store_bytes(server->store),
                GAUGE("memory_used_bytes", "Memory of the data, which is what maxmemory limits."));
    report_size(report, "used_memory_rss", usage.resident_bytes,
                GAUGE("memory_resident_bytes", "Resident memory of the process."));
    struct script_cache_summary scripts = script_cache_summarize(server->scripts);
    report_size(report, "used_memory_lua", scripts.lua_bytes,
                GAUGE("memory_lua_bytes", "Memory of the Lua interpreters."));
    report_count(report, "used_memory_scripts_eval", scripts.source_bytes,
                 GAUGE("memory_scripts_bytes", "Source text of the cached scripts."));
    report_count(report, "number_of_cached_scripts", scripts.script_count,
                 GAUGE("cached_scripts", "Scripts in the cache."));
    report_count(report, "number_of_libraries", libraries_count(store_libraries(server->store)),
                 GAUGE("function_libraries", "Loaded function libraries."));
    report_size(report, "maxmemory", (size_t)settings->maxmemory,
                GAUGE("memory_max_bytes", "The maxmemory setting; 0 for no limit."));
    report_string(report, "maxmemory_policy", maxmemory_policy_names[settings->maxmemory_policy]);
    if (usage.allocated_bytes > 0) {
        report_count(report, "allocator_allocated", usage.allocated_bytes,
                     GAUGE("memory_allocated_bytes", "Memory that the allocator has handed out."));
        report_value(report, "mem_fragmentation_ratio", 0, NO_METRIC, "%.2f",
                     (double)usage.resident_bytes / (double)usage.allocated_bytes);
    }
    report_count(report, "mem_replication_backlog", status->backlog_memory_bytes,
                 GAUGE("memory_backlog_bytes", "Memory that holds the end of the log."));
    report_string(report, "mem_allocator", usage.allocator);
    report_count(report, "lazyfree_pending_objects", worker_pending(server->reclaimer),
                 GAUGE("lazyfree_pending_objects", "Values that wait to be freed in the background."));
    free(status);
}

static void report_cpu_time(struct report *report, const char *name, struct timeval time,
                            struct metric metric) {
    double seconds = (double)time.tv_sec + (double)time.tv_usec / 1e6;
    report_value(report, name, seconds, metric, "%.6f", seconds);
}

void report_cpu(struct report *report) {
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        return;
    report_cpu_time(report, "used_cpu_sys", usage.ru_stime,
                    COUNTER("cpu_system_seconds", "CPU time in the kernel, of all threads."));
    report_cpu_time(report, "used_cpu_user", usage.ru_utime,
                    COUNTER("cpu_user_seconds", "CPU time outside the kernel, of all threads."));
}

void report_cluster(struct report *report) {
    report_count(report, "cluster_enabled", 0, NO_METRIC);
}
