#include "replication/disk/loader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/disk/hooks.h"
#include "replication/disk/importer.h"
#include "replication/disk/recovery.h"
#include "replication/restart.h"

enum { REPORT_PERIOD_US = 1000000 };

struct load {
    struct disk *disk;
    void *copy;
    uint64_t began_us, reported_us;
};

bool loader_has_data(const struct disk *disk) {
    return listing_has_data(&disk->recovery->listing);
}

static uint64_t inode_of(const struct folder *folder) {
    struct stat status;
    return stat(folder->path, &status) == 0 ? status.st_ino : 0;
}

static bool restore_role(struct disk *disk, const struct role *role, struct problem *problem) {
    struct replication *replication = disk->replication;
    bool is_replica = role->primary.host[0] != '\0';
    if (is_replica && replication->tls == NULL)
        return problem_set(
            problem,
            "%s belongs to a replica of %s:%u, which needs certificates (hint: set tls-cert-file, "
            "tls-key-file and tls-ca-cert-file, or remove the file \"" STATE_NAME
            "\" there to start as a primary)",
            disk->folder.path, role->primary.host, role->primary.port);
    lock_host(replication);
    disk->role.directive = role->directive;
    restart_restore_role(replication, role, role->folder_inode != disk->role.folder_inode);
    unlock_host(replication);
    return true;
}

static bool open_folder(struct disk *disk, struct problem *problem) {
    disk->lock = folder_lock(&disk->folder, problem);
    disk->role.folder_inode = inode_of(&disk->folder);
    return disk->lock >= 0 && recovery_open(disk->recovery, &disk->folder, problem);
}

bool loader_open(struct disk *disk, const char *dir, struct problem *problem) {
    struct recovery *recovery = disk->recovery = allocate_zeroed(sizeof *recovery);
    if (!folder_locate(&disk->folder, dir, problem))
        return false;
    bool exists = access(disk->folder.path, F_OK) == 0 || errno != ENOENT;
    if (exists && !open_folder(disk, problem))
        return false;
    disk->load_total_bytes = recovery->total_bytes;
    if (!loader_has_data(disk) && !importer_look(disk, dir, problem))
        return false;
    if (!exists && (disk->settings.keeps_log || importer_has_work(disk)) && !open_folder(disk, problem))
        return false;
    return !recovery->listing.has_state || restore_role(disk, &recovery->state.role, problem);
}

bool loader_claim_new_folder(struct disk *disk, struct problem *problem) {
    int lock = folder_lock(&disk->folder, problem);
    if (lock < 0)
        return false;
    struct listing listing;
    bool is_free = folder_list(&disk->folder, &listing, problem) &&
                   (!listing_has_data(&listing) ||
                    problem_set(problem, "another node has saved its data in %s", disk->folder.path));
    listing_release(&listing);
    if (!is_free) {
        close(lock);
        return false;
    }
    uint64_t inode = inode_of(&disk->folder);
    lock_disk(disk);
    disk->lock = lock;
    disk->role.folder_inode = inode;
    pthread_cond_signal(&disk->syncer.work);
    unlock_disk(disk);
    return true;
}

static const char *load_record(void *context, const struct record *record) {
    struct load *load = context;
    struct disk *disk = load->disk;
    const struct replication_host *host = &disk->replication->host;
    if (disk->is_stopping)
        return "the node is stopping";
    if (record->kind == RECORD_MEMBERS)
        return NULL; /* The state has the latest. */
    disk->loaded_bytes += RECORD_HEADER_BYTES + record->payload_size;
    uint64_t now_us = machine_steady_us();
    if (now_us - load->reported_us >= REPORT_PERIOD_US) {
        load->reported_us = now_us;
        disk_report(disk, REPLICATION_NOTICE, "loading: %" PRIu64 " of at most %" PRIu64 " bytes",
                    disk->loaded_bytes, disk->load_total_bytes);
    }
    return host->copy_load(host->context, load->copy,
                           (struct payload){record->payload, record->payload_size});
}

/* With both locks. */
static void restore_log(struct disk *disk, const struct recovery *recovery) {
    for (size_t i = recovery->first_segment; i < recovery->end_segment; i++)
        spool_append(&disk->segments, &recovery->listing.segments[i], sizeof(struct segment_id));
    backlog_restart(disk->replication->backlog, recovery->end_offset);
    disk->volume = recovery->volume;
    disk->written_offset = disk->synced_offset = recovery->end_offset;
    disk->readable_offset =
        disk_segment_count(disk) > 0 ? disk_segments(disk)[0].offset : recovery->end_offset;
    disk->snapshot_offset = recovery->snapshot_offset;
    disk->snapshot_bytes = recovery->snapshot_bytes;
    disk->saved_state = recovery->state;
    disk->is_loading = false;
    if (disk->settings.keeps_log)
        disk_set_mode(disk, disk->lock >= 0 ? LOG_ON : LOG_STARTING);
}

static void adopt(struct load *load, const struct recovery *recovery) {
    struct disk *disk = load->disk;
    struct replication *replication = disk->replication;
    lock_host(replication);
    struct clock_anchor now = disk_present_lineage(disk).clock;
    struct stored_log log = {&recovery->lineage, recovery->end_offset, recovery->last_time_us};
    restart_restore_log(replication, &recovery->state, log, &now);
    replication->is_logging |= disk->settings.keeps_log;
    replication->host.copy_adopt(replication->host.context, load->copy);
    disk_on_role_change(disk);
    lock_disk(disk);
    restore_log(disk, recovery);
    unlock_disk(disk);
    restart_rejoin(replication);
    unlock_host(replication);
    replication->host.wake(replication->host.context);
}

static void report_outcome(const struct load *load, const struct recovery *recovery) {
    const struct disk *disk = load->disk;
    if (recovery->torn_bytes > 0)
        disk_report(disk, REPLICATION_WARNING,
                    "cut off a torn tail of %" PRIu64 " bytes, as a crash leaves: %s", recovery->torn_bytes,
                    recovery->tear.text);
    if (recovery->end_segment < recovery->listing.segment_count)
        disk_report(disk, REPLICATION_WARNING,
                    "the log breaks off at offset %" PRIu64 ", where it was not yet synced; set aside the "
                    "segments after that as %s/" TAIL_PREFIX "*",
                    recovery->end_offset, disk->folder.path);
    if (loader_has_data(disk))
        disk_report(disk, REPLICATION_NOTICE,
                    "loaded %" PRIu64 " bytes from %s, up to offset %" PRIu64 ", in %" PRIu64 " ms",
                    disk->loaded_bytes, disk->folder.path, recovery->end_offset,
                    (machine_steady_us() - load->began_us) / 1000);
}

bool loader_load(struct disk *disk) {
    const struct replication_host *host = &disk->replication->host;
    struct recovery *recovery = disk->recovery;
    uint64_t now_us = machine_steady_us();
    struct load load = {disk, host->copy_open(host->context, machine_unix_us()), now_us, now_us};
    struct problem problem = {0};
    bool is_loaded =
        disk->lock < 0 || (recovery_read(recovery, (struct recovery_visitor){&load, load_record}, &problem) &&
                           recovery_repair(recovery, &problem));
    if (is_loaded && importer_has_work(disk))
        is_loaded = importer_run(disk, load.copy, &problem);
    if (is_loaded) {
        report_outcome(&load, recovery);
        adopt(&load, recovery);
    } else {
        host->copy_discard(host->context, load.copy);
    }
    if (!disk->is_stopping)
        host->loaded(host->context, is_loaded ? NULL : problem.text);
    return is_loaded;
}
