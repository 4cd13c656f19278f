/* What a person or Sentinel tells the nodes. An order to a node that cannot take it is dropped. */
#pragma once

#include "tests/sim/world.h"

/* The primary of the group with the highest ballot, or NULL. */
struct node *operator_find_primary(void);

void operator_promote(struct node *node);
void operator_point(struct node *node, const struct node *primary);
void operator_hand_over(struct node *node, const struct node *heir);
void operator_detach(struct node *node);

/* Mends every fault, and gives orders until all nodes are members with one primary and the same data. */
void operator_heal(void);
