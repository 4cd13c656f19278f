/* The section about the files. One snapshot is both of Redis's background jobs, so INFO shows it in the
 * fields of each. */
#include "node/server/report/sections.h"
#include "node/server/server.h"

static void report_outcome(struct report *report, const char *name, bool has_failed, struct metric metric) {
    report_value(report, name, has_failed, metric, "%s", has_failed ? "err" : "ok");
}

static void report_snapshots(struct report *report, const struct disk_status *disk) {
    const struct persistence *persistence = &report->server->persistence;
    report_count(report, "rdb_changes_since_last_save", persistence->changes - persistence->saved_changes,
                 GAUGE("changes_since_snapshot", "Changes that the last snapshot may lack."));
    report_count(report, "rdb_bgsave_in_progress", disk_status_is_busy(disk),
                 GAUGE("snapshot_in_progress", "1 while a snapshot is running or scheduled."));
    report_count(
        report, "rdb_last_save_time", disk->last_save_unix_s,
        GAUGE("last_snapshot_timestamp_seconds", "Unix time of the last snapshot, or of the start."));
    report_outcome(report, "rdb_last_bgsave_status", disk->has_last_snapshot_failed,
                   GAUGE("last_snapshot_failed", "1 if the last snapshot failed."));
    report_duration_s(report, "rdb_last_bgsave_time_sec", disk->last_snapshot_ms,
                      GAUGE("last_snapshot_duration_seconds", "How long the last snapshot took."));
    report_duration_s(report, "rdb_current_bgsave_time_sec", disk->running_snapshot_ms, NO_METRIC);
    report_count(report, "rdb_saves", disk->snapshots_saved, COUNTER("snapshots", "Snapshots saved."));
}

static void report_log(struct report *report, const struct disk_status *disk) {
    const struct server *server = report->server;
    report_count(report, "aof_enabled", server->settings.appendonly,
                 GAUGE("log_enabled", "1 if the log is kept on disk."));
    report_count(report, "aof_rewrite_in_progress", disk_status_is_busy(disk), NO_METRIC);
    report_count(report, "aof_rewrite_scheduled", disk->is_snapshot_running && disk->is_snapshot_scheduled,
                 NO_METRIC);
    report_duration_s(report, "aof_last_rewrite_time_sec", disk->last_snapshot_ms, NO_METRIC);
    report_duration_s(report, "aof_current_rewrite_time_sec", disk->running_snapshot_ms, NO_METRIC);
    report_outcome(report, "aof_last_bgrewrite_status", disk->has_last_snapshot_failed, NO_METRIC);
    report_count(report, "aof_rewrites", disk->snapshots_saved, NO_METRIC);
    report_outcome(report, "aof_last_write_status", server->persistence.ban == BAN_LOG_FAILING,
                   GAUGE("log_failing", "1 while the log cannot be written, and writes are refused."));
    if (!server->settings.appendonly)
        return;
    report_count(report, "aof_current_size", disk->snapshot_bytes + disk->log_bytes,
                 GAUGE("disk_bytes", "Size of the last snapshot and of the log after it."));
    report_count(report, "aof_base_size", disk->snapshot_bytes,
                 GAUGE("snapshot_bytes", "Size of the last snapshot."));
    report_count(report, "aof_buffer_length", disk->unwritten_bytes,
                 GAUGE("log_unwritten_bytes", "Log that waits in memory for the disk."));
}

static void report_loading(struct report *report, const struct disk_status *disk) {
    double share =
        disk->load_total_bytes > 0 ? (double)disk->loaded_bytes / (double)disk->load_total_bytes : 0;
    report_count(report, "loading_total_bytes", disk->load_total_bytes, NO_METRIC);
    report_count(report, "loading_loaded_bytes", disk->loaded_bytes, NO_METRIC);
    report_value(report, "loading_loaded_perc", share,
                 GAUGE("loading_progress_ratio", "The share of the files that is loaded."), "%.2f",
                 share * 100);
}

void report_persistence(struct report *report) {
    struct disk_status disk = persistence_status(report->server);
    bool is_loading = report->server->persistence.is_loading;
    report_count(report, "loading", is_loading, GAUGE("loading", "1 while the node loads its files."));
    report_snapshots(report, &disk);
    report_log(report, &disk);
    if (disk.problem[0] != '\0')
        report_string(report, "disk_problem", disk.problem);
    if (is_loading)
        report_loading(report, &disk);
}
