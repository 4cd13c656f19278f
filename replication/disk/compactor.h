/* Decides when to take a snapshot, and removes the segments that nobody needs any more. */
#pragma once

#include <stdbool.h>

struct disk;

/* Loads the folder first, unless that is done. */
void *compactor_run(void *argument);

/* Both with the mutex held. The second lets go of it meanwhile, and returns whether it worked. */
bool compactor_is_log_too_long(const struct disk *disk);
bool compactor_take_snapshot(struct disk *disk, bool is_last);
