/* Keeps the writes that a full sync drops from a diverged node. */
#pragma once

#include "replication/disk/shared.h"

/* Copies a pending tail from the segments to a file of its own. With the mutex held, which it lets go of
 * meanwhile. Until it has worked, no snapshot may replace the old files. */
bool tail_set_aside(struct disk *disk, struct problem *problem);
