/* The end of a check. */
#pragma once

#include "deploy/tool/check/batcher.h"

/* Reads every key on the primary, and on each other node once it has caught up. Says what it could not read.
 */
void audit_nodes(struct batcher *batcher);
/* Deletes the run's keys on every node that is a primary. Only once the other threads have ended. */
void audit_clean_up(struct run *run);
