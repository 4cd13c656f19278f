#include "replication/disk/hooks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "replication/disk/shared.h"
#include "replication/restart.h"

enum { MAX_UNWRITTEN_COPY_BYTES = 2 << 20 };

void disk_set_backlog_bytes(struct disk *disk, size_t size) {
    lock_disk(disk);
    disk->backlog_bytes = size;
    disk_publish(disk);
    unlock_disk(disk);
}

void disk_on_append(struct disk *disk) {
    if (!disk_keeps_log(disk) || !disk->is_writer_asleep || !atomic_exchange(&disk->is_writer_asleep, false))
        return;
    /* Once the mutex is ours the writer is waiting. Signalling after, it does not wake only to block on it.
     */
    lock_disk(disk);
    unlock_disk(disk);
    pthread_cond_signal(&disk->writer.work);
}

void disk_on_role_change(struct disk *disk) {
    const struct replication *replication = disk->replication;
    lock_disk(disk);
    disk->needs_segment |= !history_equals(&disk->lineage.history, &replication->history);
    disk->lineage = disk_present_lineage(disk);
    struct role role = restart_role_to_save(replication);
    role.folder_inode = disk->role.folder_inode;
    role.directive = disk->role.directive;
    disk->role = role;
    disk->role_version++;
    pthread_cond_signal(&disk->syncer.work);
    unlock_disk(disk);
}

void disk_on_divergence(struct disk *disk) {
    lock_disk(disk);
    if (disk->mode == LOG_ON)
        disk_set_mode(disk, LOG_REBASING);
    unlock_disk(disk);
    disk_on_role_change(disk);
}

/* Another history's data is given up on the operator's word, and is no tail. */
static void note_tail(struct disk *disk, const struct history *theirs) {
    const struct replication *replication = disk->replication;
    uint64_t end = backlog_end(replication->backlog);
    uint64_t start = history_shared_end(&replication->history, theirs);
    if (!id_equals(replication->history.id, theirs->id) || start >= end || disk->tail.is_pending)
        return;
    if (disk_keeps_log(disk))
        disk->tail = (struct tail){start < disk->written_offset, start, disk->written_offset,
                                   disk_present_lineage(disk)};
    else
        disk_report(disk, REPLICATION_WARNING,
                    "dropping %" PRIu64 " bytes of writes that the primary lacks, from offset %" PRIu64
                    " (hint: with appendonly yes they would be set aside)",
                    end - start, start);
}

void disk_on_adoption(struct disk *disk, const struct history *history, uint64_t offset) {
    lock_disk(disk);
    /* The intake has waited for the writer, so this is only for one that has just been switched on or off. */
    disk_wait_for_writer(disk);
    note_tail(disk, history);
    backlog_restart(disk->replication->backlog, offset);
    disk->adoptions++;
    disk->written_offset = disk->synced_offset = disk->wanted_sync_offset = 0;
    struct incoming *incoming = &disk->incoming;
    bool has_whole_copy = incoming->stage == INCOMING_ARRIVING && incoming->term == disk->term;
    disk_set_mode(disk, disk->mode == LOG_OFF ? LOG_OFF : LOG_REBASING);
    if (has_whole_copy) {
        incoming->stage = INCOMING_ADOPTED;
        incoming->term = disk->term;
        disk->base_offset = offset;
        disk_publish(disk);
    }
    unlock_disk(disk);
}

void disk_on_copy_begin(struct disk *disk) {
    lock_disk(disk);
    if (disk->mode == LOG_ON && !disk->is_snapshot_running) {
        disk->incoming.stage = INCOMING_ARRIVING;
        disk->incoming.term = disk->term;
        pthread_cond_signal(&disk->compactor.work);
    }
    unlock_disk(disk);
}

void disk_on_copy_piece(struct disk *disk, struct payload piece) {
    uint8_t header[RECORD_HEADER_BYTES];
    record_write_header(&(struct record){RECORD_CHANGES, 0, piece.data, piece.size}, header);
    lock_disk(disk);
    if (disk->incoming.stage == INCOMING_ARRIVING) {
        spool_append(&disk->incoming.records, header, sizeof header);
        spool_append(&disk->incoming.records, piece.data, piece.size);
        pthread_cond_signal(&disk->compactor.work);
    }
    unlock_disk(disk);
}

void disk_on_copy_discard(struct disk *disk) {
    lock_disk(disk);
    if (disk->incoming.stage == INCOMING_ARRIVING)
        incoming_drop(&disk->incoming);
    pthread_cond_signal(&disk->compactor.work);
    unlock_disk(disk);
}

bool disk_is_loading(const struct disk *disk) {
    return disk->is_loading;
}

bool disk_has_saved_role(struct disk *disk) {
    lock_disk(disk);
    bool is_saved = disk->saved_role_version == disk->role_version || disk->lock < 0 ||
                    problem_exists(&disk->state_problem);
    unlock_disk(disk);
    return is_saved;
}

bool disk_is_rebasing(struct disk *disk) {
    lock_disk(disk);
    bool is_rebasing = disk->mode == LOG_REBASING;
    unlock_disk(disk);
    return is_rebasing;
}

bool disk_is_behind(struct disk *disk, uint64_t allowed_bytes) {
    lock_disk(disk);
    uint64_t first_unwritten = disk->mode == LOG_ON ? disk->written_offset : disk->base_offset;
    uint64_t end = backlog_end(disk->replication->backlog);
    bool is_behind = disk->is_failing || end - MIN(first_unwritten, end) > allowed_bytes ||
                     disk->incoming.records.size > MAX_UNWRITTEN_COPY_BYTES ||
                     disk_is_outrunning_snapshot(disk->replication);
    unlock_disk(disk);
    return is_behind;
}

bool disk_keeps_log(const struct disk *disk) {
    return disk->feedable_offset != UINT64_MAX;
}

uint64_t disk_feedable_offset(const struct disk *disk) {
    uint64_t written = disk->feedable_offset;
    uint64_t end = backlog_end(disk->replication->backlog);
    return MIN(written, end);
}
