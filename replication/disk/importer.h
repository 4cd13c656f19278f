/* Another server's files, beside a folder that has no data yet. The host reads that server's snapshot, and
 * what it makes of it becomes the folder's first. That takes one rename, so a crash leaves all or nothing.
 * No lock is held. */
#pragma once

#include "replication/disk/recovery.h"
#include "replication/disk/shared.h"

/* Notes in disk->import_path if there is a snapshot to import. Refuses a log, which may be newer. */
bool importer_look(struct disk *disk, const char *dir, struct problem *problem);

static inline bool importer_has_work(const struct disk *disk) {
    return disk->import_path.text[0] != '\0';
}

/* Fills the host's copy, and leaves the recovery as if it had read the new snapshot. */
bool importer_run(struct disk *disk, void *copy, struct problem *problem);
