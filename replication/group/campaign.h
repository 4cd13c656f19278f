/* A leading node's calls on its members: the fences of a takeover, and afterwards one a second to each member
 * that is away, until it follows or shows that this node has been replaced. On the home loop. */
#pragma once

#include "replication/state.h"

struct campaign;

/* The caller owns the result. */
struct campaign *campaign_create(struct replication *replication);
void campaign_destroy(struct campaign *campaign);
/* Locked. Sends the fences that are due, and takes a takeover's next step. */
void campaign_advance(struct campaign *campaign);
