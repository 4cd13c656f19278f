/* The node's side of the log on disk: loading, save points, and when the disk forbids writes. The files
 * themselves are replication/disk.h's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "replication/disk.h"

struct server;

enum write_ban { BAN_NONE, BAN_LOG_FAILING, BAN_SNAPSHOT_FAILED };

/* SHUTDOWN's choice. By default there is a last snapshot if there are save points. */
enum last_snapshot { LAST_SNAPSHOT_BY_DEFAULT, LAST_SNAPSHOT_TAKEN, LAST_SNAPSHOT_SKIPPED };

/* Part of the server, under its lock. */
struct persistence {
    bool is_open, is_loading, has_load_failed;
    enum write_ban ban; /* Looked up whenever the lock is taken exclusively, and not for each write. */
    bool is_log_behind; /* Likewise. Writes wait, so that a slow disk costs bounded memory. */
    enum last_snapshot last_snapshot;
    uint64_t grace_ends_ms; /* The end of the pause that hides a brief load. */

    /* Counts of changes since the start: all, those that the next snapshot is sure to hold, and those that
     * the last one was. */
    uint64_t changes, covered_changes, saved_changes;
    uint64_t snapshots_ended;
    uint64_t abandoned_snapshots; /* For the disk or for a replica. */
    bool has_snapshot_failed;
    uint64_t snapshot_ended_ms; /* By steady_ms(). */
};

/* On the home loop, unlocked. Each returns false after logging why. */

/* Starts loading, and settles the node's role. */
bool persistence_open(struct server *server);
/* Once the loops have stopped. Also false if opening or loading failed. */
bool persistence_close(struct server *server);

/* From any thread, unlocked. With a problem, stops the node. */
void persistence_loaded(struct server *server, const char *problem);

/* The rest needs the lock exclusively. */

void persistence_apply_settings(struct server *server);
void persistence_update_ban(struct server *server);
/* Also brings server->persistence up to date with the disk. */
struct disk_status persistence_status(struct server *server);
/* Starts a snapshot if a save point asks for one. */
void persistence_keep_save_points(struct server *server);

static inline bool disk_status_is_busy(const struct disk_status *status) {
    return status->is_snapshot_running || status->is_snapshot_scheduled;
}
