/* A full copy on its way from the link to the compactor, which writes it as the next snapshot.
 *
 * This only saves work, so it gives way to anything else: a copy that was dropped here is written from memory
 * once it has been adopted. All with the disk's mutex held. */
#pragma once

#include <stdbool.h>

#include "replication/spool.h"

struct disk;
struct draft;

enum incoming_stage { INCOMING_NONE, INCOMING_ARRIVING, INCOMING_ADOPTED };

struct incoming {
    enum incoming_stage stage;
    uint64_t term;        /* The log's, when it reached this stage. */
    struct spool records; /* That are yet to be written. */
};

void incoming_drop(struct incoming *incoming);
/* Writes the copy as it comes, letting go of the mutex. Returns whether it is whole and has been adopted. */
bool incoming_write(struct disk *disk, struct draft *draft);
