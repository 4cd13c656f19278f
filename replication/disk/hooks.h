/* What the rest of replication tells the disk and asks of it. Not for the host. */
#pragma once

#include "replication/disk.h"
#include "replication/history.h"
#include "replication/replication.h"

struct disk;

/* It keeps nothing until disk_open(). The caller owns the result. */
struct disk *disk_create(struct replication *replication);
void disk_destroy(struct disk *disk);

/* With the host's lock held exclusively. */

void disk_set_backlog_bytes(struct disk *disk, size_t size);
void disk_on_append(struct disk *disk);
/* The role, the primary or the history has changed. */
void disk_on_role_change(struct disk *disk);
/* The data is no longer what the log adds up to. */
void disk_on_divergence(struct disk *disk);
/* Before a full copy of that history replaces the data. It restarts the backlog at the offset. */
void disk_on_adoption(struct disk *disk, const struct history *history, uint64_t offset);

/* Without it. */

/* A full copy begins, grows, and ends without having been adopted. */
void disk_on_copy_begin(struct disk *disk);
void disk_on_copy_piece(struct disk *disk, struct payload piece);
void disk_on_copy_discard(struct disk *disk);

bool disk_is_loading(const struct disk *disk);
/* Also true if it cannot be saved. The home loop is woken when this changes. */
bool disk_has_saved_role(struct disk *disk);
/* Whether the files do not hold the data as it is, and a snapshot is to put that right. */
bool disk_is_rebasing(struct disk *disk);
/* Whether a replica should stop reading, because more of the log than this, or much of a copy, is unwritten,
 * or the disk is failing. */
bool disk_is_behind(struct disk *disk, uint64_t allowed_bytes);
bool disk_keeps_log(const struct disk *disk);
/* How far replicas may be fed: what kill -9 cannot take back. */
uint64_t disk_feedable_offset(const struct disk *disk);
