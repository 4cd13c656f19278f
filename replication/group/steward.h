/* Keeps the group's business moving, on the home loop: whenever something is heard, and on a tick. */
#pragma once

#include "replication/state.h"

struct steward;

/* The caller owns the result. */
struct steward *steward_create(struct replication *replication);
void steward_destroy(struct steward *steward);
/* Unlocked. */
void steward_attend(struct steward *steward);
