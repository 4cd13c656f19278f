#include "tests/sim/disk.h"

#include <stdlib.h>
#include <sys/param.h>

#include "replication/allocate.h"
#include "replication/disk/archive.h"
#include "replication/disk/hooks.h"
#include "replication/restart.h"

/* The snapshot and the segments, as far as they had come at some moment. */
struct image {
    struct lineage lineage;
    uint64_t end_offset, last_time_us;
    size_t head;
};

struct files {
    struct label state;
    struct image written, synced;
    uint64_t start_offset;
    struct spool log; /* From start_offset to the end of what is written. */
};

struct disk {
    struct node *node;
    struct replication *replication;
    struct label state;
    bool owes_state, owes_segment, is_rebasing;
    struct timer saver, writer, syncer, compactor;
};

struct fetch {
    struct payload bytes;
    uint8_t room[];
};

static struct files *files_of(const struct disk *disk) {
    return disk->node->files;
}

static struct lineage present_lineage(const struct replication *replication) {
    return (struct lineage){.history = replication->history,
                            .clock = {replication_now_us(replication), machine_unix_us(), machine_steady_us(),
                                      machine_boot_id()}};
}

static uint64_t written_offset(const struct disk *disk) {
    return disk->is_rebasing ? 0 : files_of(disk)->written.end_offset;
}

static uint64_t random_sync_us(void) {
    return random_between(100, world.longest_sync_us);
}

static void announce_progress(struct disk *disk) {
    struct replication *replication = disk->replication;
    backlog_set_limit(replication->backlog, replication->backlog_bytes, written_offset(disk));
    if (replication->link_count > 0)
        replication->host.wake(replication->host.context);
}

static void save_state(void *context) {
    struct disk *disk = context;
    files_of(disk)->state = disk->state;
    disk->owes_state = false;
    disk_on_append(disk);
    announce_progress(disk);
}

static void write_log(void *context) {
    struct disk *disk = context;
    struct files *files = files_of(disk);
    struct image *written = &files->written;
    if (disk->owes_state || disk->is_rebasing)
        return;
    if (disk->owes_segment) {
        written->lineage = disk->state.lineage;
        disk->owes_segment = false;
        timer_set(&disk->syncer, random_sync_us());
    }
    size_t size = backlog_end(disk->replication->backlog) - written->end_offset;
    if (size == 0)
        return;
    uint8_t *bytes = spool_reserve(&files->log, size);
    if (!backlog_read(disk->replication->backlog, written->end_offset, bytes, size))
        abort();
    for (size_t done = 0; done < size; done += record_size(bytes + done))
        written->last_time_us = record_read(bytes + done).time_us;
    files->log.size += size;
    written->end_offset += size;
    written->head = disk->node->head;
    announce_progress(disk);
}

static void sync_log(void *context) {
    struct disk *disk = context;
    struct files *files = files_of(disk);
    files->synced = files->written;
    disk->state.lineage.clock = present_lineage(disk->replication).clock;
    if (clock_anchor_is_stale(&files->state.lineage.clock, &disk->state.lineage.clock))
        timer_ensure(&disk->saver, random_sync_us());
    timer_set(&disk->syncer, SECOND);
}

static void write_snapshot(void *context) {
    struct disk *disk = context;
    struct files *files = files_of(disk);
    if (disk->owes_state) {
        timer_set(&disk->compactor, random_sync_us());
        return;
    }
    files->start_offset = backlog_end(disk->replication->backlog);
    files->log.size = 0;
    files->synced = files->written = (struct image){.lineage = present_lineage(disk->replication),
                                                    .end_offset = files->start_offset,
                                                    .head = disk->node->head};
    disk->is_rebasing = false;
    announce_progress(disk);
}

void files_load(struct node *node) {
    struct replication *replication = node->replication;
    if (node->files == NULL)
        node->files = allocate_zeroed(sizeof *node->files);
    struct files *files = node->files;
    const struct image *image = &files->written;
    files->synced = *image;
    if (files->state.kind == FILE_STATE)
        restart_restore_role(replication, &files->state.role, false);
    struct clock_anchor now = present_lineage(replication).clock;
    restart_restore_log(replication, &files->state,
                        (struct stored_log){&image->lineage, image->end_offset, image->last_time_us}, &now);
    replication->is_logging = true;
    node->head = image->head;
    disk_on_role_change(replication->disk);
    backlog_restart(replication->backlog, image->end_offset);
    announce_progress(replication->disk);
    restart_rejoin(replication);
    replication->host.wake(replication->host.context);
}

void files_flush(struct node *node) {
    struct disk *disk = node->replication->disk;
    save_state(disk);
    if (disk->is_rebasing)
        write_snapshot(disk);
    write_log(disk);
    sync_log(disk);
}

bool files_lose_unsynced(struct node *node) {
    struct files *files = node->files;
    bool loses = files->synced.end_offset < files->written.end_offset;
    files->written = files->synced;
    files->log.size = files->written.end_offset - files->start_offset;
    return loses;
}

void files_erase(struct node *node) {
    if (node->files != NULL)
        spool_release(&node->files->log);
    free(node->files);
    node->files = NULL;
}

struct disk *disk_create(struct replication *replication) {
    struct disk *disk = allocate_zeroed(sizeof *disk);
    struct node *node = disk->node = world.running;
    disk->replication = replication;
    disk->saver = (struct timer){.node = node, .ring = save_state, .context = disk};
    disk->writer = (struct timer){.node = node, .ring = write_log, .context = disk};
    disk->syncer = (struct timer){.node = node, .ring = sync_log, .context = disk};
    disk->compactor = (struct timer){.node = node, .ring = write_snapshot, .context = disk};
    return disk;
}

void disk_destroy(struct disk *disk) {
    timer_cancel(&disk->saver);
    timer_cancel(&disk->writer);
    timer_cancel(&disk->syncer);
    timer_cancel(&disk->compactor);
    free(disk);
}

void disk_on_append(struct disk *disk) {
    timer_ensure(&disk->writer, random_between(10, 500));
}

void disk_on_role_change(struct disk *disk) {
    const struct replication *replication = disk->replication;
    disk->owes_segment |= !history_equals(&disk->state.lineage.history, &replication->history);
    disk->state.kind = FILE_STATE;
    disk->state.lineage = present_lineage(replication);
    disk->state.role = restart_role_to_save(replication);
    disk->owes_state = true;
    timer_ensure(&disk->saver, random_sync_us());
}

void disk_on_divergence(struct disk *disk) {
    world_fail("%s could not apply a record", disk->node->name);
}

void disk_on_adoption(struct disk *disk, const struct history *history, uint64_t offset) {
    (void)history;
    backlog_restart(disk->replication->backlog, offset);
    disk->is_rebasing = true;
    announce_progress(disk);
    timer_set(&disk->compactor, 3 * random_sync_us());
}

void disk_set_backlog_bytes(struct disk *disk, size_t size) {
    (void)disk, (void)size;
}

void disk_on_copy_begin(struct disk *disk) {
    (void)disk;
}

void disk_on_copy_piece(struct disk *disk, struct payload piece) {
    (void)disk, (void)piece;
}

void disk_on_copy_discard(struct disk *disk) {
    (void)disk;
}

bool disk_is_loading(const struct disk *disk) {
    (void)disk;
    return false;
}

bool disk_keeps_log(const struct disk *disk) {
    (void)disk;
    return true;
}

bool disk_has_saved_role(struct disk *disk) {
    return !disk->owes_state;
}

bool disk_is_rebasing(struct disk *disk) {
    return disk->is_rebasing;
}

bool disk_is_behind(struct disk *disk, uint64_t allowed_bytes) {
    return !disk->is_rebasing &&
           backlog_end(disk->replication->backlog) - written_offset(disk) > allowed_bytes;
}

uint64_t disk_feedable_offset(const struct disk *disk) {
    return written_offset(disk);
}

uint64_t disk_safe_offset(const struct replication *replication) {
    return written_offset(replication->disk);
}

uint64_t disk_synced_offset(const struct replication *replication) {
    return MIN(files_of(replication->disk)->synced.end_offset, written_offset(replication->disk));
}

uint64_t archive_start(struct disk *disk) {
    return disk->is_rebasing ? backlog_start(disk->replication->backlog) : files_of(disk)->start_offset;
}

void archive_distrust(struct disk *disk, uint64_t offset) {
    (void)disk, (void)offset;
}

struct fetch *fetch_start(struct disk *disk, uint64_t offset, size_t size) {
    const struct files *files = files_of(disk);
    struct fetch *fetch = allocated(malloc(sizeof *fetch + size));
    fetch->bytes = (struct payload){fetch->room, offset >= archive_start(disk) ? size : 0};
    if (fetch->bytes.size > 0)
        memcpy(fetch->room, files->log.data + (offset - files->start_offset), size);
    announce_progress(disk);
    return fetch;
}

bool fetch_poll(struct fetch *fetch, struct payload *bytes) {
    *bytes = fetch->bytes;
    return true;
}

void fetch_destroy(struct fetch *fetch) {
    free(fetch);
}
