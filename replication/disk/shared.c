#include "replication/disk/shared.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

/* With the log on disk, the backlog only has to spare replicas that keep up a read. */
enum { CACHE_BYTES = 2 << 20 };

static void steer_backlog(struct disk *disk) {
    if (disk->is_writing)
        return; /* The writer is using what is kept now, and publishes when it is done. */
    bool is_on = disk->mode == LOG_ON;
    backlog_set_limit(disk->replication->backlog,
                      is_on ? MIN(disk->backlog_bytes, CACHE_BYTES) : disk->backlog_bytes,
                      is_on ? disk->written_offset : disk->base_offset);
}

void disk_publish(struct disk *disk) {
    bool holds_replies = disk->mode == LOG_ON || disk->mode == LOG_REBASING;
    uint64_t safe_offset = disk->settings.fsync == FSYNC_ALWAYS ? disk->synced_offset : disk->written_offset;
    bool is_role_stuck =
        disk->saved_role_version != disk->role_version && problem_exists(&disk->state_problem);
    disk->is_failing = disk->mode != LOG_OFF && (problem_exists(&disk->write_problem) ||
                                                 problem_exists(&disk->rebase_problem) || is_role_stuck);
    disk->public_synced_offset = holds_replies ? disk->synced_offset : 0;
    disk->feedable_offset = holds_replies ? disk->written_offset : UINT64_MAX;
    disk->safe_offset = holds_replies ? safe_offset : UINT64_MAX;
    steer_backlog(disk);
    pthread_cond_broadcast(&disk->progress);
}

void disk_set_mode(struct disk *disk, enum log_mode mode) {
    disk->mode = mode;
    disk->term++;
    disk->base_offset = UINT64_MAX;
    disk->needs_segment = true;
    disk->write_problem = (struct problem){0};
    if (!disk_awaits_volume(disk))
        disk->rebase_problem = (struct problem){0};
    disk_publish(disk);
    pthread_cond_signal(&disk->writer.work);
    pthread_cond_signal(&disk->compactor.work);
}

void disk_replace_file(struct disk *disk, int file) {
    if (disk->file >= 0)
        spool_append(&disk->retired_files, &disk->file, sizeof disk->file);
    disk->file = file;
}

void disk_break_log(struct disk *disk, const struct problem *cause) {
    disk_report(disk, REPLICATION_WARNING, "%s; writes are refused until a new snapshot has replaced the log",
                cause->text);
    disk->rebase_problem = *cause;
    disk_set_mode(disk, LOG_REBASING);
}

void disk_track_problem(struct disk *disk, struct problem *tracked, const struct problem *outcome) {
    if (strcmp(tracked->text, outcome->text) == 0)
        return;
    if (problem_exists(outcome))
        disk_report(disk, REPLICATION_WARNING, "%s (hint: make room or mend the disk; the node keeps trying)",
                    outcome->text);
    else
        disk_report(disk, REPLICATION_NOTICE, "%s can be written again", disk->folder.path);
    *tracked = *outcome;
}

void disk_sleep(struct disk *disk, pthread_cond_t *condition, uint64_t duration_us) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t end_us = (uint64_t)now.tv_nsec / 1000 + duration_us;
    struct timespec end = {now.tv_sec + (time_t)(end_us / 1000000), (long)(end_us % 1000000) * 1000};
    pthread_cond_timedwait(condition, &disk->mutex, &end);
}

void disk_wait_for_writer(struct disk *disk) {
    while (disk->is_writing)
        pthread_cond_wait(&disk->progress, &disk->mutex);
}

void disk_wait_for_sync(struct disk *disk, uint64_t offset) {
    while (disk->mode == LOG_ON && disk->synced_offset < offset && !disk->is_failing && !disk->is_stopping)
        pthread_cond_wait(&disk->progress, &disk->mutex);
}

void disk_announce_progress(struct disk *disk) {
    struct replication *replication = disk->replication;
    unlock_disk(disk);
    replication->host.progressed(replication->host.context);
    if (replication->link_count > 0)
        replication->host.wake(replication->host.context);
    lock_disk(disk);
}

struct lineage disk_present_lineage(const struct disk *disk) {
    const struct replication *replication = disk->replication;
    uint64_t local_us = machine_steady_us();
    uint64_t unix_us = machine_unix_us();
    return (struct lineage){
        .history = replication->history,
        .has_unlogged_writes = !replication->is_logging,
        .clock = {group_clock_read(&replication->clock, local_us), unix_us, local_us, disk->boot},
    };
}

void disk_report(const struct disk *disk, enum replication_severity severity, const char *format, ...) {
    char message[2 * DISK_PROBLEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    disk->replication->host.report(disk->replication->host.context, severity, message);
}
