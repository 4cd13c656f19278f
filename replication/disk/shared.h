/* What the disk's threads share. Locks are taken in this order: the host's, this mutex, the backlog's. No I/O
 * is done under any of them.
 *
 *   writer     creates segments and appends to them
 *   syncer     syncs and closes them, and keeps the state file
 *   compactor  loads the folder, then writes snapshots and removes segments
 *   archive    reads segments for replicas that are behind the backlog */
#pragma once

#include <pthread.h>

#include "replication/disk/folder.h"
#include "replication/disk/incoming.h"
#include "replication/state.h"

enum log_mode {
    LOG_OFF,
    LOG_STARTING, /* Has been switched on, and waits for the snapshot of a new volume. Replies do not. */
    LOG_ON,
    LOG_REBASING, /* What is on disk cannot be continued. It and the replies wait for such a snapshot. */
};

struct disk_thread {
    pthread_t id;
    pthread_cond_t work;
    bool is_running;
};

/* The end of a log that the group does not share. */
struct tail {
    bool is_pending;
    uint64_t start, end;
    struct lineage lineage;
};

struct disk {
    /* These never change once the threads run. */
    struct replication *replication;
    struct folder folder;
    struct file_path import_path; /* Empty unless the start has a file to import. */
    struct boot_id boot;
    struct disk_thread writer, syncer, compactor, archive;

    /* For any thread. disk_publish() derives the first four. */
    _Atomic uint64_t safe_offset, public_synced_offset, feedable_offset;
    atomic_bool is_failing, is_loading, is_stopping, is_writer_asleep;
    _Atomic uint64_t loaded_bytes, load_total_bytes;
    _Atomic uint64_t paced_offset; /* Past it, writes wait for a snapshot to catch up. 0 if none does. */

    pthread_mutex_t mutex; /* Guards the rest. */
    pthread_cond_t progress;
    struct disk_settings settings;
    bool has_new_settings;
    size_t backlog_bytes;
    int lock; /* -1 until there is a folder. */

    enum log_mode mode;
    uint64_t term; /* Rises with each change of mode, which voids the I/O that is under way. */
    uint64_t volume, written_offset, synced_offset, wanted_sync_offset;
    uint64_t base_offset; /* Where a snapshot that is being published ends, or UINT64_MAX. */
    struct problem write_problem, rebase_problem, state_problem;

    struct spool segments; /* Of struct segment_id, in order. */
    uint64_t readable_offset;
    int file; /* The last segment, or -1. */
    bool is_writing, needs_segment, has_new_segment;
    struct spool retired_files; /* Of int. */

    struct lineage lineage;
    struct role role;
    uint64_t role_version, saved_role_version;
    struct label saved_state;

    bool wants_snapshot, is_snapshot_running;
    uint64_t snapshots_ended, snapshots_saved, last_save_unix_s, snapshot_began_us, snapshot_ended_us;
    int64_t last_snapshot_ms;
    uint64_t snapshot_offset, snapshot_bytes;
    struct problem snapshot_problem;
    uint64_t adoptions; /* Of full copies. */
    struct incoming incoming;
    struct tail tail;

    struct recovery *recovery; /* The loader's. */
    TAILQ_HEAD(, fetch) fetches;
};

static inline void lock_disk(struct disk *disk) {
    pthread_mutex_lock(&disk->mutex);
}

static inline void unlock_disk(struct disk *disk) {
    pthread_mutex_unlock(&disk->mutex);
}

/* With the mutex held. */

/* Brings what other threads read, and what the backlog keeps, into line with the fields. */
void disk_publish(struct disk *disk);
void disk_set_mode(struct disk *disk, enum log_mode mode);
/* Takes over the last segment's descriptor, or -1. The syncer syncs and closes the one before. */
void disk_replace_file(struct disk *disk, int file);
/* Stops writing to files that cannot be trusted, and fails until a snapshot has replaced them. */
void disk_break_log(struct disk *disk, const struct problem *cause);
/* Records how an attempt went, and reports a change. */
void disk_track_problem(struct disk *disk, struct problem *tracked, const struct problem *outcome);
/* Waits to be signalled, at most so long. */
void disk_sleep(struct disk *disk, pthread_cond_t *condition, uint64_t duration_us);
/* Until the write that is under way, if any, has ended. */
void disk_wait_for_writer(struct disk *disk);
/* For a sync that has been asked for. It gives up if the log is not on, fails or stops. */
void disk_wait_for_sync(struct disk *disk, uint64_t offset);
/* Lets go of the mutex to tell the host and the links. */
void disk_announce_progress(struct disk *disk);

static inline struct segment_id *disk_segments(const struct disk *disk) {
    return (struct segment_id *)disk->segments.data;
}

static inline size_t disk_segment_count(const struct disk *disk) {
    return disk->segments.size / sizeof(struct segment_id);
}

static inline struct segment_id disk_last_segment(const struct disk *disk) {
    return disk_segments(disk)[disk_segment_count(disk) - 1];
}

static inline bool disk_awaits_volume(const struct disk *disk) {
    return disk->mode == LOG_STARTING || disk->mode == LOG_REBASING;
}

/* With the host's lock held. */
struct lineage disk_present_lineage(const struct disk *disk);

__attribute__((format(printf, 3, 4))) void
disk_report(const struct disk *disk, enum replication_severity severity, const char *format, ...);
