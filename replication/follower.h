/* Keeps a replica linked to its primary: dials, and dials again with back-off. On the home loop, unlocked. */
#pragma once

#include "replication/state.h"

struct follower;

/* It changes nothing once the generation is past. The caller owns the result. */
struct follower *follower_start(struct replication *replication, uint64_t generation);
/* The disk has moved on. */
void follower_attend(struct follower *follower);
/* With a goodbye, the primary drops this node from its members. Locked or not. */
void follower_destroy(struct follower *follower, bool says_goodbye);
