/* A node's process: the real replication around a model of the store. */
#pragma once

#include "tests/sim/world.h"

enum ending { ENDS_CLEANLY, ENDS_BY_KILL, ENDS_BY_POWER_CUT, ENDS_WITH_ITS_DISK };

/* Each does nothing if it is so already. */
void host_start(struct node *node);
void host_stop(struct node *node, enum ending ending);

/* Sets replica-acks, which is 1 after each start. */
void host_set_ack_count(struct node *node, size_t ack_count);

/* Whether it can take a command. If so, it is now the running node. */
bool host_enter(struct node *node);
/* A client's turn: due keys are expired, and one key is set, if the node's service allows. */
void host_serve(struct node *node);
