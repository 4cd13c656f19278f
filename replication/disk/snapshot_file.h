/* Writes the folder's snapshot: an incoming copy, or else the host's data, under its lock for one piece at a
 * time. */
#pragma once

#include "replication/disk/shared.h"

struct snapshot_file {
    bool is_last; /* It goes on although the disk is stopping. */

    bool is_outdated;  /* A full sync replaced the data meanwhile. */
    bool is_published; /* It has replaced the last one, */
    bool is_durable;   /* and a power cut cannot undo that. */
    struct problem problem;
    struct label label;
    uint64_t size;
    uint64_t term; /* The log's, at its end. */
};

/* With the mutex held, which it lets go of meanwhile. */
void snapshot_file_write(struct disk *disk, struct snapshot_file *snapshot);

/* Two steps of that, for a snapshot from elsewhere. The second also notes the size. */
bool snapshot_file_write_piece(struct draft *draft, struct payload piece);
bool snapshot_file_write_last_label(struct draft *draft, struct snapshot_file *snapshot);
