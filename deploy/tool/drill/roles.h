/* Who is what in a stack, as its nodes and Sentinels tell it. A primary is an index into stack->nodes.
 * Each wait gives false if it is asked to stop, or after complaining that it has waited too long. */
#pragma once

#include "deploy/tool/drill/stack.h"

/* Until every node and Sentinel agrees on the primary, and both replicas are linked to it. */
bool roles_await_whole_group(const struct stack *stack, int *primary);
/* Until a Sentinel names another primary. */
bool roles_await_failover(const struct stack *stack, int old_primary);
/* Has a Sentinel begin a failover, as soon as it is willing. */
bool roles_ask_for_failover(const struct stack *stack);
/* Until no node stores a key in the database, which is named as in INFO. */
bool roles_await_empty(const struct stack *stack, const char *database);
