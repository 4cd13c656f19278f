/* TCP between the nodes, in place of dialer.h and tls.h. Bytes arrive late but in order. Across a cut they
 * wait for it to heal. */
#pragma once

#include "tests/sim/world.h"

/* Tells the timer's owner for as long as the socket has input. With NULL, stops. */
void network_watch(int socket, const struct timer *reader);
/* A node's process has died: what it writes from here on goes nowhere. */
void network_silence(const struct node *node);
