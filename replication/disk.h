/* The log on disk: the same records as on the link, in segments, over a snapshot.
 *
 * Threads of its own write, sync, load and compact, so no event loop ever waits for the disk. They call the
 * host's callbacks too. "The lock" is the host's, as in replication.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct replication;

enum fsync_policy { FSYNC_ALWAYS, FSYNC_EVERYSEC, FSYNC_NO };

struct disk_settings {
    bool keeps_log; /* appendonly. Without it, only snapshots that are asked for are written. */
    enum fsync_policy fsync;
    unsigned compaction_percent; /* auto-aof-rewrite-percentage; 0 means never. */
    uint64_t compaction_min_bytes;
    const char *redis_snapshot_name, *redis_log_names[2]; /* Borrowed: where in dir Redis has its data. */
};

enum { DISK_PROBLEM_BYTES = 512 };

/* Call once, on the home loop, unlocked, before it runs. Locks the folder and starts to load what it holds;
 * the role, history and clock become those that were stored, and host.loaded is called at the end, also when
 * there was nothing to load. A replication_follow() that comes before then is carried out afterwards, as
 * consent only if it names another primary than the stored one. Of an empty folder, host.loaded is called
 * before this returns. Returns false, after writing the cause and the way out to problem, if the node must
 * not start. */
bool disk_open(struct replication *replication, const char *dir, const struct disk_settings *settings,
               char problem[DISK_PROBLEM_BYTES]);
/* On the home loop, unlocked, when no more is appended: writes and syncs the rest, takes a last snapshot if
 * asked to, and stops the threads. Returns false, after reporting why, if something could not be kept. */
bool disk_close(struct replication *replication, bool takes_snapshot);

/* With the lock held exclusively. */

void disk_configure(struct replication *replication, const struct disk_settings *settings);
/* Starts a snapshot, which also compacts the log; while one is running, schedules one more. Returns the
 * count that disk_status.snapshots_ended will have reached when it is over. */
uint64_t disk_request_snapshot(struct replication *replication);
/* Asks that the log be synced up to its present end without waiting for the next second. */
void disk_request_sync(struct replication *replication);

/* The host's note of what its settings say about the role. It is stored with the role. */
struct disk_directive {
    char text[272];
};

struct disk_directive disk_directive(struct replication *replication);
void disk_set_directive(struct replication *replication, const struct disk_directive *directive);

/* On any thread, without the lock. host.progressed is called when a caller that waits on one may go on. */

/* A reply to a write that ends at or before this offset may leave: the write is in the file, and synced if
 * the policy is always. UINT64_MAX while no log is kept. */
uint64_t disk_safe_offset(const struct replication *replication);
uint64_t disk_synced_offset(const struct replication *replication);
/* Of the log, in memory and waiting for the disk. */
uint64_t disk_unwritten_bytes(const struct replication *replication);
/* Writes must wait meanwhile, or the snapshot that is being taken might never end. */
bool disk_is_outrunning_snapshot(const struct replication *replication);
/* While a write or sync has failed and is not yet made good, the host must refuse writes. */
bool disk_is_failing(const struct replication *replication);

/* With the lock held in either way. */

/* How many replicas have synced the log up to the offset. */
size_t disk_count_synced_replicas(struct replication *replication, uint64_t offset);

struct disk_status {
    bool is_loading;
    uint64_t loaded_bytes, load_total_bytes;
    bool is_snapshot_running, is_snapshot_scheduled, has_last_snapshot_failed;
    uint64_t snapshots_ended, snapshots_saved;     /* Since the start; the first counts failures too. */
    uint64_t last_save_unix_s;                     /* Or the start, if there has been none since. */
    int64_t last_snapshot_ms, running_snapshot_ms; /* Durations; -1 if there is none. */
    uint64_t snapshot_bytes, log_bytes;            /* On disk. The log is what follows the snapshot. */
    uint64_t unwritten_bytes;
    char problem[DISK_PROBLEM_BYTES]; /* Why the log or the last snapshot is failing, or empty. */
};

struct disk_status disk_status(struct replication *replication);
