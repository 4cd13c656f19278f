#include "replication/disk/importer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "replication/disk/snapshot_file.h"

struct import {
    struct disk *disk;
    struct draft draft;
    struct problem *problem;
};

/* What cannot be looked at counts as there: starting empty would hide it. */
static bool find(const char *dir, const char *name, struct file_path *path, struct stat *status) {
    snprintf(path->text, sizeof path->text, "%s/%s", dir, name);
    *status = (struct stat){0};
    return name[0] != '\0' && (lstat(path->text, status) == 0 || errno != ENOENT);
}

bool importer_look(struct disk *disk, const char *dir, struct problem *problem) {
    const struct disk_settings *settings = &disk->settings;
    struct file_path path;
    struct stat status;
    for (size_t i = 0; i < sizeof settings->redis_log_names / sizeof *settings->redis_log_names; i++)
        if (find(dir, settings->redis_log_names[i], &path, &status))
            return problem_set(
                problem,
                "%s holds Redis's data as a log, which lapse does not read (hint: to import the data, "
                "run SAVE on Redis and stop it; then move the log away. Without %s there, lapse starts "
                "empty)",
                path.text, settings->redis_snapshot_name);
    if (find(dir, settings->redis_snapshot_name, &path, &status)) {
        disk->import_path = path;
        disk->load_total_bytes = stat(path.text, &status) == 0 ? (uint64_t)status.st_size : 0;
    }
    return true;
}

static bool on_progress(void *context, uint64_t read_bytes) {
    struct disk *disk = ((struct import *)context)->disk;
    atomic_store_explicit(&disk->loaded_bytes, read_bytes, memory_order_relaxed);
    return !disk->is_stopping;
}

static bool keep_piece(void *context, struct payload piece) {
    struct import *import = context;
    return !import->disk->is_stopping && snapshot_file_write_piece(&import->draft, piece);
}

static void refuse(void *context, const char *reason) {
    struct import *import = context;
    problem_set(
        import->problem,
        "could not import %s: %s (hint: nothing was imported; save the file again without the cause, or "
        "move it away to start empty)",
        import->disk->import_path.text, reason);
}

/* The data is the result of no log, so it begins a volume, and at an offset that an empty node is not at. */
static struct label first_label(struct disk *disk) {
    lock_host(disk->replication);
    disk->replication->is_logging |= disk->settings.keeps_log;
    struct label label = {
        .kind = FILE_SNAPSHOT, .volume = 1, .offset = 1, .lineage = disk_present_lineage(disk)};
    unlock_host(disk->replication);
    return label;
}

bool importer_run(struct disk *disk, void *copy, struct problem *problem) {
    const struct replication_host *host = &disk->replication->host;
    struct import import = {.disk = disk, .problem = problem};
    struct import_request request = {disk->import_path.text, &import, on_progress, keep_piece, refuse};
    struct snapshot_file snapshot = {0};
    disk_report(disk, REPLICATION_NOTICE, "importing %s", request.path);
    if (draft_open(&import.draft, &disk->folder, &(struct label){.kind = FILE_SNAPSHOT}, problem) &&
        host->copy_import(host->context, copy, &request)) {
        snapshot.label = first_label(disk);
        snapshot.is_durable = snapshot_file_write_last_label(&import.draft, &snapshot) &&
                              draft_publish(&import.draft, SNAPSHOT_NAME);
    }
    draft_close(&import.draft);
    if (!snapshot.is_durable)
        return false;
    struct recovery *recovery = disk->recovery;
    recovery->volume = snapshot.label.volume;
    recovery->snapshot_offset = recovery->end_offset = snapshot.label.offset;
    recovery->snapshot_bytes = snapshot.size;
    disk_report(disk, REPLICATION_NOTICE, "imported %s into %s; it is unchanged, and will not be read again",
                request.path, disk->folder.path);
    return true;
}
