#include "replication/disk/tail.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/disk/archive.h"

enum { COPY_BYTES = 1 << 20 };

/* Sets *end to how far the segments could be read, which is no reason to fail for ever. */
static bool copy_log(struct disk *disk, struct draft *draft, uint64_t offset, uint64_t *end) {
    uint8_t *room = allocated(malloc(COPY_BYTES));
    bool is_written = true;
    while (is_written && offset < *end) {
        size_t size = archive_read(disk, offset, room, MIN(*end - offset, COPY_BYTES));
        if (size == 0)
            *end = offset;
        is_written = draft_write(draft, room, size);
        offset += size;
    }
    free(room);
    return is_written;
}

/* Some of the tail has been compacted, so only the snapshot has what it did. */
static bool keep_snapshot(const struct disk *disk, uint64_t stamp_ms, struct problem *problem) {
    const struct folder *folder = &disk->folder;
    struct file_name name;
    snprintf(name.text, sizeof name.text, TAIL_PREFIX "%" PRIu64 "-" SNAPSHOT_NAME, stamp_ms);
    if (link(folder_path_of(folder, SNAPSHOT_NAME).text, folder_path_of(folder, name.text).text) == 0)
        disk_report(disk, REPLICATION_WARNING, "set aside the old snapshot as %s/%s: it holds dropped writes",
                    folder->path, name.text);
    else if (errno != ENOENT && errno != EEXIST)
        return folder_fail(folder, "link", name.text, problem);
    /* The new name must be on disk before the next snapshot takes the old one. */
    return folder_sync(folder, problem);
}

static bool write_tail(struct disk *disk, const struct label *label, uint64_t end, struct problem *problem) {
    struct file_name name;
    snprintf(name.text, sizeof name.text, TAIL_PREFIX "%" PRIu64 "-tail",
             label->lineage.clock.unix_us / 1000);
    struct draft draft;
    bool is_kept = draft_open(&draft, &disk->folder, label, problem) &&
                   copy_log(disk, &draft, label->offset, &end) && draft_publish(&draft, name.text);
    draft_close(&draft);
    if (is_kept)
        disk_report(disk, REPLICATION_WARNING,
                    "set aside %" PRIu64 " bytes of writes that the primary lacks, from offset %" PRIu64
                    ", as %s/%s (hint: lapse log prints them; remove the file when it is of no more use)",
                    end - label->offset, label->offset, disk->folder.path, name.text);
    return is_kept;
}

bool tail_set_aside(struct disk *disk, struct problem *problem) {
    if (!disk->tail.is_pending)
        return true;
    struct tail tail = disk->tail;
    uint64_t first_offset = disk_segment_count(disk) > 0 ? disk_segments(disk)[0].offset : tail.end;
    struct label label = {FILE_TAIL, disk->volume, MAX(tail.start, first_offset), .lineage = tail.lineage};
    unlock_disk(disk);
    bool is_kept =
        (label.offset == tail.start || keep_snapshot(disk, tail.lineage.clock.unix_us / 1000, problem)) &&
        (label.offset >= tail.end || write_tail(disk, &label, tail.end, problem));
    lock_disk(disk);
    disk->tail.is_pending = !is_kept;
    return is_kept;
}
