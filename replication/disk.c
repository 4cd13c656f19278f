#include "replication/disk.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/disk/archive.h"
#include "replication/disk/compactor.h"
#include "replication/disk/hooks.h"
#include "replication/disk/importer.h"
#include "replication/disk/loader.h"
#include "replication/disk/recovery.h"
#include "replication/disk/syncer.h"
#include "replication/disk/writer.h"
#include "replication/feed.h"

struct disk *disk_create(struct replication *replication) {
    struct disk *disk = allocate_zeroed(sizeof *disk);
    disk->replication = replication;
    disk->boot = machine_boot_id();
    disk->lock = disk->file = -1;
    disk->base_offset = UINT64_MAX;
    disk->last_snapshot_ms = -1;
    disk->last_save_unix_s = machine_unix_us() / 1000000;
    TAILQ_INIT(&disk->fetches);
    pthread_mutex_init(&disk->mutex, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_t *conditions[] = {&disk->progress, &disk->writer.work, &disk->syncer.work,
                                    &disk->compactor.work, &disk->archive.work};
    for (size_t i = 0; i < sizeof conditions / sizeof conditions[0]; i++)
        pthread_cond_init(conditions[i], &steady);
    pthread_condattr_destroy(&steady);
    return disk;
}

static void start_thread(struct disk *disk, struct disk_thread *thread, void *(*run)(void *),
                         const char *name) {
    thread->is_running = machine_start_thread(&thread->id, name, run, disk) == 0;
    assert(thread->is_running);
}

static void stop_threads(struct disk *disk) {
    struct disk_thread *threads[] = {&disk->writer, &disk->syncer, &disk->compactor, &disk->archive};
    disk->is_stopping = true;
    for (size_t i = 0; i < sizeof threads / sizeof threads[0]; i++) {
        lock_disk(disk);
        pthread_cond_broadcast(&disk->progress);
        pthread_cond_signal(&threads[i]->work);
        unlock_disk(disk);
        if (threads[i]->is_running)
            pthread_join(threads[i]->id, NULL);
        threads[i]->is_running = false;
    }
}

void disk_destroy(struct disk *disk) {
    stop_threads(disk);
    for (size_t i = 0; i < disk->retired_files.size / sizeof(int); i++)
        close(((const int *)disk->retired_files.data)[i]);
    if (disk->file >= 0)
        close(disk->file);
    if (disk->lock >= 0)
        close(disk->lock);
    if (disk->recovery != NULL)
        recovery_close(disk->recovery);
    free(disk->recovery);
    spool_release(&disk->retired_files);
    spool_release(&disk->segments);
    incoming_drop(&disk->incoming);
    free(disk);
}

bool disk_open(struct replication *replication, const char *dir, const struct disk_settings *settings,
               char problem[DISK_PROBLEM_BYTES]) {
    struct disk *disk = replication->disk;
    struct problem cause;
    disk->settings = *settings;
    disk->is_loading = true;
    if (!loader_open(disk, dir, &cause)) {
        memcpy(problem, cause.text, sizeof cause.text);
        return false;
    }
    /* An empty node is ready before its first client comes. */
    if (!loader_has_data(disk) && !importer_has_work(disk) && !loader_load(disk))
        return true;
    start_thread(disk, &disk->writer, writer_run, "lapse-write");
    start_thread(disk, &disk->syncer, syncer_run, "lapse-sync");
    start_thread(disk, &disk->compactor, compactor_run, "lapse-compact");
    start_thread(disk, &disk->archive, archive_run, "lapse-archive");
    return true;
}

/* Returns whether the files hold all that they should. */
static bool flush_log(struct disk *disk) {
    syncer_flush(disk); /* The writer may be waiting for a new role to be saved. */
    writer_flush(disk);
    syncer_flush(disk);
    return disk->mode == LOG_OFF ||
           (disk->mode == LOG_ON && disk->synced_offset == backlog_end(disk->replication->backlog));
}

bool disk_close(struct replication *replication, bool takes_snapshot) {
    struct disk *disk = replication->disk;
    bool was_running = disk->compactor.is_running;
    stop_threads(disk);
    if (!was_running || disk->is_loading)
        return true;
    lock_disk(disk);
    bool is_kept = flush_log(disk);
    if (takes_snapshot || !is_kept) {
        is_kept = compactor_take_snapshot(disk, true);
        syncer_flush(disk);
    }
    unlock_disk(disk);
    if (!is_kept)
        disk_report(disk, REPLICATION_WARNING, "stopping without having saved everything to %s",
                    disk->folder.path);
    return is_kept;
}

void disk_configure(struct replication *replication, const struct disk_settings *settings) {
    struct disk *disk = replication->disk;
    lock_disk(disk);
    disk->settings = *settings;
    bool is_serving = disk->recovery != NULL && !disk->is_loading;
    if (is_serving && settings->keeps_log != (disk->mode != LOG_OFF)) {
        replication->is_logging |= settings->keeps_log;
        disk->lineage = disk_present_lineage(disk);
        disk_set_mode(disk, settings->keeps_log ? LOG_STARTING : LOG_OFF);
    }
    disk_publish(disk);
    /* The syncer tells the host of what this has changed, since that needs the host's lock to be free. */
    disk->has_new_settings = true;
    pthread_cond_signal(&disk->syncer.work);
    pthread_cond_signal(&disk->compactor.work);
    unlock_disk(disk);
}

uint64_t disk_request_snapshot(struct replication *replication) {
    struct disk *disk = replication->disk;
    lock_disk(disk);
    disk->wants_snapshot = true;
    uint64_t count = disk->snapshots_ended + disk->is_snapshot_running + 1;
    pthread_cond_signal(&disk->compactor.work);
    unlock_disk(disk);
    return count;
}

void disk_request_sync(struct replication *replication) {
    struct disk *disk = replication->disk;
    lock_disk(disk);
    disk->wanted_sync_offset = backlog_end(replication->backlog);
    pthread_cond_signal(&disk->syncer.work);
    unlock_disk(disk);
}

struct disk_directive disk_directive(struct replication *replication) {
    return replication->disk->role.directive;
}

void disk_set_directive(struct replication *replication, const struct disk_directive *directive) {
    struct disk *disk = replication->disk;
    lock_disk(disk);
    disk->role.directive = *directive;
    unlock_disk(disk);
    /* The end of a load stores the role anyway. */
    if (!disk_is_loading(disk))
        disk_on_role_change(disk);
}

uint64_t disk_safe_offset(const struct replication *replication) {
    return replication->disk->safe_offset;
}

uint64_t disk_synced_offset(const struct replication *replication) {
    return replication->disk->public_synced_offset;
}

uint64_t disk_unwritten_bytes(const struct replication *replication) {
    uint64_t written = disk_feedable_offset(replication->disk);
    return disk_keeps_log(replication->disk) ? backlog_end(replication->backlog) - written : 0;
}

bool disk_is_failing(const struct replication *replication) {
    return replication->disk->is_failing;
}

size_t disk_count_synced_replicas(struct replication *replication, uint64_t offset) {
    size_t count = 0;
    const struct feed *feed = NULL;
    TAILQ_FOREACH (feed, &replication->feeds, entry)
        count += feed_is_current(feed) && feed->keeps_log && feed->synced_offset >= offset;
    return count;
}

static const struct problem *worst_problem(const struct disk *disk) {
    const struct problem *problems[] = {&disk->rebase_problem, &disk->write_problem, &disk->state_problem};
    for (size_t i = 0; i < sizeof problems / sizeof problems[0]; i++)
        if (problem_exists(problems[i]))
            return problems[i];
    return &disk->snapshot_problem;
}

struct disk_status disk_status(struct replication *replication) {
    struct disk *disk = replication->disk;
    lock_disk(disk);
    bool is_due = disk->wants_snapshot || (disk_awaits_volume(disk) && !disk->is_snapshot_running);
    bool is_about_to_run = is_due && !disk->is_snapshot_running && !disk->is_loading;
    uint64_t running_us = disk->is_snapshot_running ? machine_steady_us() - disk->snapshot_began_us : 0;
    bool is_on = disk->mode == LOG_ON;
    struct disk_status status = {
        .is_loading = disk->is_loading,
        .loaded_bytes = disk->loaded_bytes,
        .load_total_bytes = disk->load_total_bytes,
        .is_snapshot_running = disk->is_snapshot_running || is_about_to_run,
        .is_snapshot_scheduled = is_due && !is_about_to_run,
        .has_last_snapshot_failed = problem_exists(&disk->snapshot_problem),
        .snapshots_ended = disk->snapshots_ended,
        .snapshots_saved = disk->snapshots_saved,
        .last_save_unix_s = disk->last_save_unix_s,
        .last_snapshot_ms = disk->last_snapshot_ms,
        .running_snapshot_ms = disk->is_snapshot_running || is_about_to_run ? (int64_t)running_us / 1000 : -1,
        .snapshot_bytes = disk->snapshot_bytes,
        .log_bytes = is_on ? disk->written_offset - MIN(disk->snapshot_offset, disk->written_offset) : 0,
        .unwritten_bytes = is_on ? backlog_end(replication->backlog) - disk->written_offset : 0,
    };
    memcpy(status.problem, worst_problem(disk)->text, sizeof status.problem);
    unlock_disk(disk);
    return status;
}
