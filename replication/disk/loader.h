/* Takes the folder over, and turns what it holds into the node's data, role, history and clock. No lock is
 * held. */
#pragma once

#include "replication/disk/shared.h"

/* The quick part, before the threads run: locks the folder, if there is to be one, and restores the role. */
bool loader_open(struct disk *disk, const char *dir, struct problem *problem);
bool loader_has_data(const struct disk *disk);
/* The rest, up to host.loaded. Returns whether the node may go on. */
bool loader_load(struct disk *disk);
/* For a node that started without a folder and now needs one. */
bool loader_claim_new_folder(struct disk *disk, struct problem *problem);
