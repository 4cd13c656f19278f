#include "replication/disk/archive.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/disk/reader.h"
#include "replication/disk/shared.h"

enum fetch_stage { FETCH_QUEUED, FETCH_READING, FETCH_ABANDONED, FETCH_OVER };

struct fetch {
    TAILQ_ENTRY(fetch) entry;
    struct disk *disk;
    enum fetch_stage stage; /* Guarded by the disk's mutex. */
    uint64_t offset;
    size_t size;
    uint8_t bytes[];
};

uint64_t archive_start(struct disk *disk) {
    lock_disk(disk);
    uint64_t start = backlog_start(disk->replication->backlog);
    if (disk->mode == LOG_ON)
        start = MIN(start, disk->readable_offset);
    unlock_disk(disk);
    return start;
}

void archive_distrust(struct disk *disk, uint64_t offset) {
    lock_disk(disk);
    disk->readable_offset = MAX(disk->readable_offset, offset);
    unlock_disk(disk);
}

/* Lowers *size to what that segment holds. */
static bool find_segment(struct disk *disk, uint64_t offset, struct segment_id *found, size_t *size) {
    lock_disk(disk);
    const struct segment_id *segments = disk_segments(disk);
    size_t after = disk_segment_count(disk);
    for (; after > 0 && segments[after - 1].offset > offset; after--)
        *size = MIN(*size, segments[after - 1].offset - offset);
    if (after > 0)
        *found = segments[after - 1];
    unlock_disk(disk);
    return after > 0;
}

size_t archive_read(struct disk *disk, uint64_t offset, uint8_t *room, size_t size) {
    struct segment_id segment;
    struct reader reader = {.file = -1};
    ssize_t count = 0;
    if (find_segment(disk, offset, &segment, &size) &&
        reader_open_segment(&reader, &disk->folder, segment) == READ_RECORD) {
        reader_seek(&reader, offset);
        count = pread(reader.file, room, size, (off_t)reader.position);
    }
    reader_close(&reader);
    if (count > 0)
        return (size_t)count;
    disk_report(disk, REPLICATION_WARNING, "could not read the log at offset %" PRIu64 " from %s: %s", offset,
                disk->folder.path,
                problem_exists(&reader.problem) ? reader.problem.text : "its segment is gone or unreadable");
    return 0;
}

struct fetch *fetch_start(struct disk *disk, uint64_t offset, size_t size) {
    struct fetch *fetch = allocated(malloc(sizeof *fetch + size));
    *fetch = (struct fetch){.disk = disk, .offset = offset, .size = size};
    lock_disk(disk);
    TAILQ_INSERT_TAIL(&disk->fetches, fetch, entry);
    pthread_cond_signal(&disk->archive.work);
    unlock_disk(disk);
    return fetch;
}

bool fetch_poll(struct fetch *fetch, struct payload *bytes) {
    lock_disk(fetch->disk);
    bool is_over = fetch->stage == FETCH_OVER;
    *bytes = (struct payload){fetch->bytes, fetch->size};
    unlock_disk(fetch->disk);
    return is_over;
}

void fetch_destroy(struct fetch *fetch) {
    struct disk *disk = fetch->disk;
    lock_disk(disk);
    if (fetch->stage == FETCH_QUEUED)
        TAILQ_REMOVE(&disk->fetches, fetch, entry);
    if (fetch->stage == FETCH_READING)
        fetch->stage = FETCH_ABANDONED;
    else
        free(fetch);
    unlock_disk(disk);
}

static void serve(struct disk *disk, struct fetch *fetch) {
    TAILQ_REMOVE(&disk->fetches, fetch, entry);
    fetch->stage = FETCH_READING;
    unlock_disk(disk);
    size_t size = archive_read(disk, fetch->offset, fetch->bytes, fetch->size);
    lock_disk(disk);
    fetch->size = size;
    if (fetch->stage == FETCH_ABANDONED)
        free(fetch);
    else
        fetch->stage = FETCH_OVER;
    disk_announce_progress(disk);
}

void *archive_run(void *argument) {
    struct disk *disk = argument;
    lock_disk(disk);
    while (!disk->is_stopping) {
        if (TAILQ_EMPTY(&disk->fetches))
            pthread_cond_wait(&disk->archive.work, &disk->mutex);
        else
            serve(disk, TAILQ_FIRST(&disk->fetches));
    }
    unlock_disk(disk);
    return NULL;
}
