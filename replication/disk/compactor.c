#include "replication/disk/compactor.h"

#include <inttypes.h>
#include <sys/param.h>

#include "replication/disk/loader.h"
#include "replication/disk/shared.h"
#include "replication/disk/snapshot_file.h"
#include "replication/feed.h"

enum {
    PERIOD_US = 1000000,
    REBASE_RETRY_US = 500000,
    COMPACTION_RETRY_US = 10000000,
    MIN_LAG_LIMIT_BYTES = 1 << 30,
};

bool compactor_is_log_too_long(const struct disk *disk) {
    if (disk->mode != LOG_ON || disk->settings.compaction_percent == 0 ||
        disk->written_offset <= disk->snapshot_offset)
        return false;
    uint64_t log_bytes = disk->written_offset - disk->snapshot_offset;
    return log_bytes >= disk->settings.compaction_min_bytes &&
           log_bytes * 100 / disk->settings.compaction_percent >= disk->snapshot_bytes;
}

static bool owes_snapshot(const struct disk *disk) {
    if (disk->wants_snapshot || disk->incoming.stage != INCOMING_NONE)
        return true;
    uint64_t rested_us = machine_steady_us() - disk->snapshot_ended_us;
    if (disk_awaits_volume(disk))
        return !problem_exists(&disk->rebase_problem) || rested_us >= REBASE_RETRY_US;
    return compactor_is_log_too_long(disk) &&
           (!problem_exists(&disk->snapshot_problem) || rested_us >= COMPACTION_RETRY_US);
}

static void remove_earlier_volumes(const struct disk *disk, uint64_t volume) {
    struct listing listing;
    struct problem ignored; /* The next start removes them. */
    folder_list(&disk->folder, &listing, &ignored);
    for (size_t i = 0; i < listing.segment_count && listing.segments[i].volume < volume; i++)
        folder_remove(&disk->folder, segment_name(listing.segments[i]).text);
    listing_release(&listing);
}

/* The folder now begins with this snapshot, and the old segments go on from nothing. */
static void begin_volume(struct disk *disk, const struct snapshot_file *snapshot) {
    disk_wait_for_writer(disk);
    disk->volume = snapshot->label.volume;
    if (!snapshot->is_durable || disk->tail.is_pending)
        return;
    disk->segments.size = 0;
    disk_replace_file(disk, -1);
    if (snapshot->term == disk->term && disk_awaits_volume(disk)) {
        disk->readable_offset = disk->written_offset = disk->synced_offset = snapshot->label.offset;
        disk->wanted_sync_offset = backlog_end(disk->replication->backlog);
        disk_set_mode(disk, LOG_ON);
        /* Replies did not wait for a log that was starting, so it has not started until it has their writes.
         */
        disk_wait_for_sync(disk, disk->wanted_sync_offset);
    }
    unlock_disk(disk);
    remove_earlier_volumes(disk, snapshot->label.volume);
    lock_disk(disk);
}

static void account_for(struct disk *disk, const struct snapshot_file *snapshot) {
    disk->snapshot_ended_us = machine_steady_us();
    disk->last_snapshot_ms = (int64_t)(disk->snapshot_ended_us - disk->snapshot_began_us) / 1000;
    disk_track_problem(disk, &disk->snapshot_problem, &snapshot->problem);
    if (!snapshot->is_durable) {
        if (disk_awaits_volume(disk))
            disk->rebase_problem = snapshot->problem;
        return;
    }
    disk->snapshots_saved++;
    disk->last_save_unix_s = machine_unix_us() / 1000000;
    disk->snapshot_offset = snapshot->label.offset;
    disk->snapshot_bytes = snapshot->size;
    disk_report(disk, REPLICATION_NOTICE,
                "saved a snapshot of %" PRIu64 " bytes, up to offset %" PRIu64 ", in %" PRId64 " ms",
                snapshot->size, snapshot->label.offset, disk->last_snapshot_ms);
}

bool compactor_take_snapshot(struct disk *disk, bool is_last) {
    if (disk->wants_snapshot || is_last)
        incoming_drop(&disk->incoming);
    disk->wants_snapshot = false;
    disk->is_snapshot_running = true;
    disk->snapshot_began_us = machine_steady_us();
    struct snapshot_file snapshot;
    do {
        snapshot = (struct snapshot_file){.is_last = is_last};
        snapshot_file_write(disk, &snapshot);
    } while (snapshot.is_outdated && !disk->is_stopping);

    incoming_drop(&disk->incoming);
    if (snapshot.is_published && snapshot.label.volume != disk->volume)
        begin_volume(disk, &snapshot);
    if (snapshot.is_durable || problem_exists(&snapshot.problem))
        account_for(disk, &snapshot);
    disk->base_offset = UINT64_MAX;
    disk->is_snapshot_running = false;
    disk->snapshots_ended++;
    disk_publish(disk);
    disk_announce_progress(disk);
    return snapshot.is_durable;
}

static uint64_t slowest_replica_offset(struct replication *replication) {
    uint64_t offset = UINT64_MAX;
    const struct feed *feed = NULL;
    lock_host(replication);
    TAILQ_FOREACH (feed, &replication->feeds, entry) {
        uint64_t needed = feed->needed_offset;
        if (feed_is_current(feed))
            offset = MIN(offset, needed);
    }
    unlock_host(replication);
    return offset;
}

static uint64_t bytes_before(uint64_t offset, uint64_t size) {
    return offset - MIN(offset, size);
}

/* Beyond the limit, a full sync costs less than the log that the replica has yet to read. */
static uint64_t first_needed_offset(const struct disk *disk, uint64_t replica_offset) {
    const struct label *state = &disk->saved_state;
    if (disk->mode != LOG_ON || !state->is_sealed || state->volume != disk->volume)
        return 0;
    uint64_t lag_limit =
        bytes_before(disk->written_offset, MAX(2 * disk->snapshot_bytes, MIN_LAG_LIMIT_BYTES));
    uint64_t for_replicas =
        MIN(MAX(replica_offset, lag_limit), bytes_before(disk->written_offset, disk->backlog_bytes));
    return MIN(MIN(disk->snapshot_offset, state->offset), for_replicas);
}

static bool can_prune(const struct disk *disk, uint64_t replica_offset) {
    return disk_segment_count(disk) > 1 &&
           disk_segments(disk)[1].offset <= first_needed_offset(disk, replica_offset);
}

static void prune(struct disk *disk) {
    if (!can_prune(disk, UINT64_MAX))
        return;
    unlock_disk(disk);
    uint64_t replica_offset = slowest_replica_offset(disk->replication);
    lock_disk(disk);
    while (can_prune(disk, replica_offset)) {
        struct segment_id first = disk_segments(disk)[0];
        spool_consume(&disk->segments, sizeof first);
        disk->readable_offset = MAX(disk->readable_offset, disk_segments(disk)[0].offset);
        unlock_disk(disk);
        folder_remove(&disk->folder, segment_name(first).text);
        lock_disk(disk);
    }
}

void *compactor_run(void *argument) {
    struct disk *disk = argument;
    if (disk->is_loading && !loader_load(disk))
        return NULL;
    lock_disk(disk);
    while (!disk->is_stopping) {
        if (owes_snapshot(disk))
            compactor_take_snapshot(disk, false);
        else
            disk_sleep(disk, &disk->compactor.work, disk_awaits_volume(disk) ? REBASE_RETRY_US : PERIOD_US);
        prune(disk);
    }
    unlock_disk(disk);
    return NULL;
}
