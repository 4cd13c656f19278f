#include "replication/disk/writer.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "replication/disk/compactor.h"
#include "replication/disk/shared.h"

enum { RETRY_US = 100000, MAX_RUNS = 256, MIN_SEGMENT_BYTES = 16 << 10, MAX_SEGMENT_BYTES = 256 << 20 };

/* The log is removed a segment at a time, so one is a fraction of what is kept anyway. */
static uint64_t segment_bytes(const struct disk *disk) {
    uint64_t kept_bytes = MAX(disk->backlog_bytes, disk->snapshot_bytes);
    return MIN(MAX(kept_bytes / 2, MIN_SEGMENT_BYTES), MAX_SEGMENT_BYTES);
}

/* A write must not outlive the role that it was made in, so a new role is saved first. */
static bool has_work(const struct disk *disk) {
    return disk->mode == LOG_ON && disk->saved_role_version == disk->role_version &&
           (disk->needs_segment || backlog_end(disk->replication->backlog) > disk->written_offset);
}

static void install_segment(struct disk *disk, struct segment_id id, int file) {
    disk_replace_file(disk, file);
    if (disk_segment_count(disk) == 0 || disk_last_segment(disk).offset != id.offset)
        spool_append(&disk->segments, &id, sizeof id);
    disk->has_new_segment = true;
    pthread_cond_signal(&disk->syncer.work);
}

/* Nothing is synced here: the syncer seals the segment before, while writes go on. A last segment that has no
 * record yet has the same name, and is replaced. */
static void begin_segment(struct disk *disk, struct problem *problem) {
    struct segment_id id = {disk->volume, disk->written_offset};
    struct label label = {FILE_SEGMENT, id.volume, id.offset, .lineage = disk->lineage};
    uint64_t term = disk->term;
    disk->needs_segment = false;
    unlock_disk(disk);
    int file = folder_create(&disk->folder, segment_name(id).text, &label, problem);
    lock_disk(disk);
    if (file < 0)
        disk->needs_segment = true;
    else if (term == disk->term)
        install_segment(disk, id, file);
    else
        close(file);
}

/* Returns how far it got, and sets errno if that is not the end. */
static uint64_t write_range(struct backlog *backlog, int file, uint64_t offset, uint64_t end) {
    while (offset < end) {
        struct iovec runs[MAX_RUNS];
        ssize_t count = writev(file, runs, (int)backlog_lend(backlog, offset, end, runs, MAX_RUNS));
        if (count < 0 && errno != EINTR)
            break;
        offset += count > 0 ? (uint64_t)count : 0;
    }
    return offset;
}

static bool take_back(int file, uint64_t size) {
    struct stat status;
    return size == 0 || (fstat(file, &status) == 0 && ftruncate(file, status.st_size - (off_t)size) == 0);
}

static void append_records(struct disk *disk, struct problem *problem) {
    struct backlog *backlog = disk->replication->backlog;
    struct segment_id segment = disk_last_segment(disk);
    uint64_t term = disk->term;
    uint64_t start = disk->written_offset;
    uint64_t end = backlog_end(backlog);
    int file = disk->file;
    unlock_disk(disk);
    uint64_t reached = write_range(backlog, file, start, end);
    if (reached < end)
        folder_fail(&disk->folder, "write", segment_name(segment).text, problem);
    bool ends_in_record = reached == end || take_back(file, reached - start);
    lock_disk(disk);
    if (term != disk->term)
        return;
    if (!ends_in_record)
        disk_break_log(disk, problem);
    if (reached < end)
        return;
    disk->written_offset = end;
    disk->needs_segment |= end - segment.offset >= segment_bytes(disk);
    if (disk->settings.fsync == FSYNC_ALWAYS || disk->wanted_sync_offset > disk->synced_offset)
        pthread_cond_signal(&disk->syncer.work);
    if (compactor_is_log_too_long(disk) && !disk->is_snapshot_running)
        pthread_cond_signal(&disk->compactor.work);
}

/* Returns whether it worked. */
static bool write_once(struct disk *disk) {
    struct problem problem;
    problem.text[0] = '\0';
    uint64_t term = disk->term;
    disk->is_writing = true;
    if (disk->needs_segment)
        begin_segment(disk, &problem);
    /* Asked again, since the role or the history may have changed while the segment was made. */
    if (has_work(disk) && !disk->needs_segment)
        append_records(disk, &problem);
    disk->is_writing = false;
    if (term == disk->term)
        disk_track_problem(disk, &disk->write_problem, &problem);
    disk_publish(disk);
    disk_announce_progress(disk);
    return !problem_exists(&problem);
}

void writer_flush(struct disk *disk) {
    if (has_work(disk))
        write_once(disk);
}

void *writer_run(void *argument) {
    struct disk *disk = argument;
    lock_disk(disk);
    while (!disk->is_stopping) {
        if (has_work(disk)) {
            if (!write_once(disk) && !disk->is_stopping)
                disk_sleep(disk, &disk->writer.work, RETRY_US);
            continue;
        }
        /* An appender moves the end and then reads this flag, so one of us sees the other. */
        disk->is_writer_asleep = true;
        if (!has_work(disk))
            pthread_cond_wait(&disk->writer.work, &disk->mutex);
        disk->is_writer_asleep = false;
    }
    unlock_disk(disk);
    return NULL;
}
