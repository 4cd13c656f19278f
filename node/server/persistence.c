#include "node/server/persistence.h"

#include <inttypes.h>

#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/role.h"
#include "node/server/server.h"
#include "node/server/waiting.h"
#include "replication/replication.h"

enum {
    /* For so long, clients wait for the load rather than hear of it. */
    LOADING_GRACE_MS = 250,
    SNAPSHOT_RETRY_MS = 5000,
    MAX_UNWRITTEN_BYTES = 32 << 20,
};

static struct disk_settings disk_settings_of(const struct settings *settings) {
    static const enum fsync_policy policies[] = {[APPEND_FSYNC_ALWAYS] = FSYNC_ALWAYS,
                                                 [APPEND_FSYNC_EVERYSEC] = FSYNC_EVERYSEC,
                                                 [APPEND_FSYNC_NO] = FSYNC_NO};
    return (struct disk_settings){
        .keeps_log = settings->appendonly,
        .fsync = policies[settings->appendfsync],
        .compaction_percent = (unsigned)settings->auto_aof_rewrite_percentage,
        .compaction_min_bytes = (uint64_t)settings->auto_aof_rewrite_min_size,
        .redis_snapshot_name = settings->dbfilename,
        .redis_log_names = {settings->appenddirname, settings->appendfilename},
    };
}

bool persistence_open(struct server *server) {
    struct persistence *persistence = &server->persistence;
    persistence->is_loading = true;
    server_lock(server, LOCK_EXCLUSIVE);
    server_apply_settings(server);
    server_pause(server, PAUSE_ALL, LOADING_GRACE_MS);
    persistence->grace_ends_ms = server->pause_ends_ms;
    server_unlock(server, LOCK_EXCLUSIVE);

    struct disk_settings settings = disk_settings_of(&server->settings);
    char problem[DISK_PROBLEM_BYTES];
    persistence->is_open = disk_open(server->replication, server->settings.dir, &settings, problem);
    if (!persistence->is_open) {
        log_line(&server->logger, LOG_WARNING, "%s", problem);
        return false;
    }
    server_lock(server, LOCK_EXCLUSIVE);
    role_settle(server);
    server_unlock(server, LOCK_EXCLUSIVE);
    return true;
}

static void begin_service(struct server *server) {
    struct persistence *persistence = &server->persistence;
    const struct settings *settings = &server->settings;
    persistence->is_loading = false;
    persistence->changes = 0;
    persistence->snapshot_ended_ms = steady_ms();
    if (server->pause_ends_ms == persistence->grace_ends_ms)
        server_unpause(server);
    log_line(&server->logger, LOG_NOTICE,
             "lapse %s is ready to accept connections on port %" PRId64 ", with %zu io-threads",
             LAPSE_VERSION, settings_main_port(settings), server->loop_count);
    process_notify(server, "READY=1");
}

void persistence_loaded(struct server *server, const char *problem) {
    server_lock(server, LOCK_EXCLUSIVE);
    if (problem != NULL) {
        log_line(&server->logger, LOG_WARNING, "%s", problem);
        server->persistence.has_load_failed = true;
        server_stop(server);
    } else if (!server->is_stopping) {
        begin_service(server);
    }
    server_unlock(server, LOCK_EXCLUSIVE);
}

static bool wants_last_snapshot(const struct server *server) {
    const struct persistence *persistence = &server->persistence;
    /* The folder has more than the memory does. */
    if (persistence->is_loading)
        return false;
    if (persistence->last_snapshot == LAST_SNAPSHOT_BY_DEFAULT)
        return server->settings.save.count > 0;
    return persistence->last_snapshot == LAST_SNAPSHOT_TAKEN;
}

bool persistence_close(struct server *server) {
    if (!server->persistence.is_open)
        return false;
    server_lock(server, LOCK_SHARED); /* The loading thread may still be running. */
    bool takes_snapshot = wants_last_snapshot(server);
    server_unlock(server, LOCK_SHARED);
    return disk_close(server->replication, takes_snapshot) && !server->persistence.has_load_failed;
}

void persistence_apply_settings(struct server *server) {
    struct disk_settings settings = disk_settings_of(&server->settings);
    disk_configure(server->replication, &settings);
    server_follow_role(server);
    persistence_update_ban(server);
    waiting_wake_all(server, WAITS_FOR_REPLICAS);
}

void persistence_update_ban(struct server *server) {
    struct persistence *persistence = &server->persistence;
    const struct settings *settings = &server->settings;
    if (disk_is_failing(server->replication))
        persistence->ban = BAN_LOG_FAILING;
    else if (persistence->has_snapshot_failed && settings->save.count > 0 &&
             settings->stop_writes_on_bgsave_error)
        persistence->ban = BAN_SNAPSHOT_FAILED;
    else
        persistence->ban = BAN_NONE;
    persistence->is_log_behind = persistence->ban != BAN_LOG_FAILING &&
                                 replication_is_primary(server->replication) &&
                                 (disk_unwritten_bytes(server->replication) > MAX_UNWRITTEN_BYTES ||
                                  disk_is_outrunning_snapshot(server->replication));
}

struct disk_status persistence_status(struct server *server) {
    struct persistence *persistence = &server->persistence;
    struct disk_status status = disk_status(server->replication);
    if (status.snapshots_ended != persistence->snapshots_ended) {
        persistence->snapshots_ended = status.snapshots_ended;
        persistence->snapshot_ended_ms = steady_ms();
        persistence->has_snapshot_failed = status.has_last_snapshot_failed;
        if (!status.has_last_snapshot_failed)
            persistence->saved_changes = persistence->covered_changes;
        persistence_update_ban(server);
    }
    if (!status.is_snapshot_running)
        persistence->covered_changes = persistence->changes;
    return status;
}

static bool is_snapshot_due(const struct persistence *persistence, const struct save_points *save) {
    uint64_t elapsed_ms = steady_ms() - persistence->snapshot_ended_ms;
    /* Whatever the points say, since writes may be banned until one succeeds. */
    if (persistence->has_snapshot_failed)
        return save->count > 0 && elapsed_ms >= SNAPSHOT_RETRY_MS;
    for (size_t i = 0; i < save->count; i++)
        if (elapsed_ms / 1000 >= (uint64_t)save->points[i].seconds &&
            persistence->changes - persistence->saved_changes >= (uint64_t)save->points[i].changes)
            return true;
    return false;
}

void persistence_keep_save_points(struct server *server) {
    if (server->persistence.is_loading)
        return;
    struct disk_status status = persistence_status(server);
    if (!disk_status_is_busy(&status) && is_snapshot_due(&server->persistence, &server->settings.save))
        disk_request_snapshot(server->replication);
}
