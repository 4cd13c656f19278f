/* A node's folder, in place of replication/disk.h and disk/hooks.h, with appendfsync everysec. It keeps the
 * real one's order: a role is saved before any more of the log is written, and a full copy is on disk
 * before it is acknowledged. */
#pragma once

#include "tests/sim/world.h"

/* Starts the node's new process from its folder. */
void files_load(struct node *node);
/* What a clean stop does. */
void files_flush(struct node *node);
/* What a power cut does. Returns whether part of the log went. */
bool files_lose_unsynced(struct node *node);
void files_erase(struct node *node);
