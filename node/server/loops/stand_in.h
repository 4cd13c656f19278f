/* Serving clients while a script that has run too long holds the server's lock.
 *
 * Each loop has a baton, which its thread lets go only while it waits for the lock. The script's thread makes
 * every loop wait for it, and from time to time takes all the batons. It is then the only one that runs, and
 * stands in for the loops: it accepts, reads and answers, mostly with BUSY. The lock is never let go, so
 * nothing sees, logs or replicates half a script. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct connection;
struct loop;

/* Call once for each script, from its loop's thread, before the first stand_in_serve(). */
void stand_in_halt_others(struct loop *own);
void stand_in_serve(struct loop *own);

/* While standing in: puts off the closing of a connection that its loop may still refer to. */
bool stand_in_defers_close(struct connection *connection);
