#include "replication/disk/snapshot_file.h"

#include <sys/param.h>
#include <unistd.h>

#include "replication/disk/loader.h"
#include "replication/disk/tail.h"

/* Of writes made while one piece goes to the disk. */
enum { MAX_WAITING_BYTES = 256 << 20 };

/* Writes that come faster than the data is scanned would make the log grow for as long as they last. So they
 * get a lead, and beyond it go no faster than the scan. */
enum {
    LEAD_BYTES = 64 << 20,
    MAX_ARREARS_BYTES = 16 << 20, /* The rest of a burst is forgiven, so that no write waits for long. */
    MAX_PACE_BYTES = 1 << 20,     /* Any more of a piece is writes, not scan. */
};

bool disk_is_outrunning_snapshot(const struct replication *replication) {
    uint64_t paced_offset = replication->disk->paced_offset;
    return paced_offset > 0 && backlog_end(replication->backlog) > paced_offset;
}

/* With the host's lock, which keeps writes from starting to wait unnoticed. Returns whether any may be
 * waiting. */
static bool set_pace(struct disk *disk, uint64_t paced_offset) {
    bool was_outrun = disk_is_outrunning_snapshot(disk->replication);
    disk->paced_offset = paced_offset;
    return was_outrun;
}

/* With both locks. */
static uint64_t pace_after(const struct disk *disk, struct payload piece) {
    if (disk->mode == LOG_OFF)
        return 0;
    uint64_t end = backlog_end(disk->replication->backlog);
    uint64_t least = end - MIN(end, MAX_ARREARS_BYTES);
    uint64_t earned = MAX(disk->paced_offset, least) + MIN(piece.size, MAX_PACE_BYTES);
    return disk->paced_offset > 0 ? MIN(earned, end + LEAD_BYTES) : end + LEAD_BYTES;
}

static void wake_writes(struct disk *disk) {
    lock_disk(disk);
    disk_announce_progress(disk);
    unlock_disk(disk);
}

/* With both locks. A log that is on goes on from here, and any other is left behind in its volume. */
static void fix_end(struct disk *disk, struct snapshot_file *snapshot, uint64_t offset) {
    snapshot->label = (struct label){.kind = FILE_SNAPSHOT,
                                     .volume = disk->volume + (disk->mode != LOG_ON),
                                     .offset = offset,
                                     .lineage = disk_present_lineage(disk)};
    snapshot->term = disk->term;
    if (disk_awaits_volume(disk))
        disk->base_offset = snapshot->label.offset;
    disk->wanted_sync_offset = snapshot->label.offset;
    pthread_cond_signal(&disk->syncer.work);
    disk_publish(disk);
}

static enum snapshot_progress read_piece(struct disk *disk, void *source, uint64_t adoptions,
                                         struct snapshot_file *snapshot, struct payload *piece) {
    struct replication *replication = disk->replication;
    lock_host(replication);
    enum snapshot_progress progress =
        replication->host.snapshot_read(replication->host.context, source, piece);
    lock_disk(disk);
    snapshot->is_outdated = disk->adoptions != adoptions;
    if (progress == SNAPSHOT_COMPLETE && !snapshot->is_outdated)
        fix_end(disk, snapshot, backlog_end(replication->backlog));
    bool was_outrun = set_pace(disk, progress == SNAPSHOT_CONTINUES ? pace_after(disk, *piece) : 0);
    unlock_disk(disk);
    unlock_host(replication);
    if (was_outrun)
        wake_writes(disk);
    if (progress == SNAPSHOT_FAILED && !snapshot->is_outdated)
        problem_set(&snapshot->problem, "could not write a snapshot to %s as fast as clients write",
                    disk->folder.path);
    return snapshot->is_outdated ? SNAPSHOT_FAILED : progress;
}

bool snapshot_file_write_piece(struct draft *draft, struct payload piece) {
    uint8_t header[RECORD_HEADER_BYTES];
    if (piece.size == 0)
        return true;
    record_write_header(&(struct record){RECORD_CHANGES, 0, piece.data, piece.size}, header);
    return draft_write(draft, header, sizeof header) && draft_write(draft, piece.data, piece.size);
}

static bool write_pieces(struct disk *disk, struct draft *draft, uint64_t adoptions,
                         struct snapshot_file *snapshot) {
    struct replication *replication = disk->replication;
    lock_host(replication);
    void *source = replication->host.snapshot_open(replication->host.context, MAX_WAITING_BYTES);
    unlock_host(replication);
    enum snapshot_progress progress = SNAPSHOT_CONTINUES;
    while (progress == SNAPSHOT_CONTINUES && (snapshot->is_last || !disk->is_stopping)) {
        struct payload piece;
        progress = read_piece(disk, source, adoptions, snapshot, &piece);
        if (progress != SNAPSHOT_FAILED && !snapshot_file_write_piece(draft, piece))
            progress = SNAPSHOT_FAILED;
    }
    lock_host(replication);
    replication->host.snapshot_close(replication->host.context, source);
    bool was_outrun = set_pace(disk, 0);
    unlock_host(replication);
    if (was_outrun)
        wake_writes(disk);
    return progress == SNAPSHOT_COMPLETE;
}

static bool write_incoming(struct disk *disk, struct draft *draft, struct snapshot_file *snapshot) {
    lock_disk(disk);
    bool is_whole = incoming_write(disk, draft);
    unlock_disk(disk);
    lock_host(disk->replication);
    lock_disk(disk);
    is_whole &= disk->incoming.term == disk->term;
    if (is_whole)
        fix_end(disk, snapshot, disk->base_offset);
    unlock_disk(disk);
    unlock_host(disk->replication);
    return is_whole;
}

bool snapshot_file_write_last_label(struct draft *draft, struct snapshot_file *snapshot) {
    struct spool bytes = {0};
    label_encode(&snapshot->label, &bytes);
    bool is_written = draft_write(draft, bytes.data, bytes.size);
    spool_release(&bytes);
    snapshot->size = (uint64_t)lseek(draft->file, 0, SEEK_END);
    return is_written;
}

static bool prepare_to_publish(struct disk *disk, struct snapshot_file *snapshot) {
    lock_disk(disk);
    /* So that a power cut leaves no hole before the snapshot, in the log that replicas may ask for. */
    if (disk->term == snapshot->term)
        disk_wait_for_sync(disk, snapshot->label.offset);
    bool is_ready = tail_set_aside(disk, &snapshot->problem);
    unlock_disk(disk);
    return is_ready;
}

void snapshot_file_write(struct disk *disk, struct snapshot_file *snapshot) {
    bool has_folder = disk->lock >= 0;
    bool is_incoming = disk->incoming.stage != INCOMING_NONE;
    uint64_t adoptions = disk->adoptions;
    unlock_disk(disk);
    if (has_folder || loader_claim_new_folder(disk, &snapshot->problem)) {
        struct draft draft;
        if (draft_open(&draft, &disk->folder, &(struct label){.kind = FILE_SNAPSHOT}, &snapshot->problem) &&
            (is_incoming ? write_incoming(disk, &draft, snapshot)
                         : write_pieces(disk, &draft, adoptions, snapshot)) &&
            snapshot_file_write_last_label(&draft, snapshot) && prepare_to_publish(disk, snapshot))
            snapshot->is_durable = draft_publish(&draft, SNAPSHOT_NAME);
        snapshot->is_published = draft.is_published;
        draft_close(&draft);
    }
    lock_disk(disk);
}
