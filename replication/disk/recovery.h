/* Reads a folder as a starting node does: the snapshot, then the log that goes on from it.
 *
 * The state names a sealing segment. All before that was synced, so a fault there is damage. From there on a
 * power cut may have torn any segment, and the log ends at the first tear. */
#pragma once

#include "replication/disk/reader.h"

struct recovery_visitor {
    void *context;
    /* Returns why to stop, or NULL. */
    const char *(*on_record)(void *context, const struct record *record);
};

struct recovery {
    const struct folder *folder;
    struct listing listing;
    struct label state;   /* If the listing has one. */
    uint64_t total_bytes; /* To be read, at most. */

    /* What recovery_read() has found. */
    struct lineage lineage; /* Of the last data read. */
    uint64_t volume, snapshot_offset, snapshot_bytes, end_offset, last_time_us;
    size_t first_segment, end_segment; /* Those of the listing that make up the log. */
    struct problem tear;               /* If the last of them is torn, */
    uint64_t sound_bytes, torn_bytes;  /* how much of it is not, and how much is. */
};

/* Lists the folder and reads the state. It borrows the folder, and is to be closed whatever the result. */
bool recovery_open(struct recovery *recovery, const struct folder *folder, struct problem *problem);
void recovery_close(struct recovery *recovery);

/* Changes nothing. The problem names the file, the byte and the way out. */
bool recovery_read(struct recovery *recovery, struct recovery_visitor visitor, struct problem *problem);
/* After that: cuts off a torn tail, clears leftovers away, and syncs what the last process had not. */
bool recovery_repair(const struct recovery *recovery, struct problem *problem);
