#include "replication/disk/syncer.h"

#include <unistd.h>

#include "replication/disk/shared.h"

enum { PERIOD_US = 1000000, RETRY_US = 100000 };

struct syncer {
    struct disk *disk;
    struct segment_id seal; /* The latest segment before which all is synced, */
    bool has_new_seal;      /* if the state does not have it yet. */
    bool has_new_clock;
};

static bool sync_files(const struct disk *disk, const struct spool *retired, int file,
                       struct problem *problem) {
    bool is_synced = true;
    for (size_t i = 0; i < retired->size / sizeof(int); i++) {
        int old = ((const int *)retired->data)[i];
        is_synced =
            is_synced && (fdatasync(old) == 0 || folder_fail(&disk->folder, "sync", "log-*", problem));
        close(old);
    }
    return is_synced && (fdatasync(file) == 0 || folder_fail(&disk->folder, "sync", "log-*", problem));
}

/* After a failure the kernel may have dropped the pages and would call a second try a success. */
static void sync_log(struct syncer *syncer) {
    struct disk *disk = syncer->disk;
    struct segment_id last = disk_last_segment(disk);
    struct spool retired = disk->retired_files;
    uint64_t term = disk->term;
    uint64_t offset = disk->written_offset;
    bool has_new_segment = disk->has_new_segment;
    int file = disk->file;
    disk->retired_files = (struct spool){0};
    disk->has_new_segment = false;
    unlock_disk(disk);
    struct problem problem;
    bool is_synced = sync_files(disk, &retired, file, &problem) &&
                     (!has_new_segment || folder_sync(&disk->folder, &problem));
    spool_release(&retired);
    lock_disk(disk);
    if (term != disk->term)
        return;
    if (is_synced) {
        disk->synced_offset = offset;
        syncer->seal = last;
        syncer->has_new_seal |= has_new_segment;
        disk_publish(disk);
    } else {
        disk_break_log(disk, &problem);
    }
    disk_announce_progress(disk);
}

static bool owes_sync(const struct disk *disk, bool is_due) {
    if (disk->mode != LOG_ON || disk->file < 0)
        return false;
    bool is_wanted =
        is_due || disk->settings.fsync == FSYNC_ALWAYS || disk->wanted_sync_offset > disk->synced_offset;
    return disk->has_new_segment || (is_wanted && disk->written_offset > disk->synced_offset);
}

static bool owes_state(const struct syncer *syncer) {
    const struct disk *disk = syncer->disk;
    return disk->lock >= 0 && !disk->is_loading &&
           (syncer->has_new_seal || syncer->has_new_clock || disk->saved_role_version != disk->role_version);
}

static void save_state(struct syncer *syncer) {
    struct disk *disk = syncer->disk;
    struct label state = disk->saved_state;
    state.kind = FILE_STATE;
    state.role = disk->role;
    state.lineage = disk->lineage;
    if (syncer->has_new_seal) {
        state.is_sealed = true;
        state.volume = syncer->seal.volume;
        state.offset = syncer->seal.offset;
    }
    uint64_t role_version = disk->role_version;
    unlock_disk(disk);
    struct problem problem = {0};
    struct draft draft;
    bool is_saved = draft_open(&draft, &disk->folder, &state, &problem) && draft_publish(&draft, STATE_NAME);
    draft_close(&draft);
    lock_disk(disk);
    if (is_saved) {
        disk->saved_state = state;
        disk->saved_role_version = role_version;
        syncer->has_new_seal = syncer->has_new_clock = false;
        pthread_cond_signal(&disk->writer.work);
    }
    disk_track_problem(disk, &disk->state_problem, &problem);
    disk_publish(disk);
    disk_announce_progress(disk);
}

/* The wall clock may have stepped, and a replica's group time drifts from both of the machine's clocks. */
static void check_clock(struct syncer *syncer) {
    struct disk *disk = syncer->disk;
    if (disk->lock < 0 || disk->is_loading)
        return;
    unlock_disk(disk);
    lock_host(disk->replication);
    lock_disk(disk);
    disk->lineage.clock = disk_present_lineage(disk).clock;
    syncer->has_new_clock = clock_anchor_is_stale(&disk->saved_state.lineage.clock, &disk->lineage.clock);
    unlock_disk(disk);
    unlock_host(disk->replication);
    lock_disk(disk);
}

void syncer_flush(struct disk *disk) {
    struct syncer syncer = {.disk = disk};
    check_clock(&syncer);
    if (owes_sync(disk, true))
        sync_log(&syncer);
    if (owes_state(&syncer))
        save_state(&syncer);
}

void *syncer_run(void *argument) {
    struct disk *disk = argument;
    struct syncer syncer = {.disk = disk};
    uint64_t tick_us = machine_steady_us() + PERIOD_US;
    uint64_t retry_us = 0;
    lock_disk(disk);
    while (!disk->is_stopping) {
        uint64_t now_us = machine_steady_us();
        if (disk->has_new_settings) {
            disk->has_new_settings = false;
            disk_announce_progress(disk);
        } else if (owes_state(&syncer) && now_us >= retry_us) {
            save_state(&syncer);
            retry_us = problem_exists(&disk->state_problem) ? machine_steady_us() + RETRY_US : 0;
        } else if (now_us >= tick_us) {
            tick_us = now_us + PERIOD_US;
            if (disk->settings.fsync == FSYNC_EVERYSEC)
                disk->wanted_sync_offset = backlog_end(disk->replication->backlog);
            check_clock(&syncer);
        } else if (!owes_sync(disk, false)) {
            disk_sleep(disk, &disk->syncer.work, (owes_state(&syncer) ? retry_us : tick_us) - now_us);
        }
        if (owes_sync(disk, false))
            sync_log(&syncer);
    }
    if (owes_state(&syncer))
        save_state(&syncer);
    unlock_disk(disk);
    return NULL;
}
