/* How this node dials another and presents itself. Locked. */
#pragma once

#include "replication/dialer.h"
#include "replication/state.h"

/* It borrows from the address and the replication. */
struct dial_target introduction_target(const struct replication *replication, const struct address *address,
                                       unsigned timeout_s);
struct hello introduction_hello(const struct replication *replication, enum purpose purpose);
