/* A turn serves many connections at once: it reads and parses them all without the server's lock, runs all
 * their commands under one hold of it, and then writes once to each. Holding the commands together is also
 * what lets it fetch their keys ahead of time. Once it has many bytes of replies, it lets go of the lock to
 * send them, and then goes on. */
#pragma once

#include <stdbool.h>

struct connection;
struct loop;
struct turn;

/* The caller owns the result. */
struct turn *turn_create(struct loop *loop);
void turn_destroy(struct turn *turn);

void turn_admit(struct turn *turn, struct connection *connection);
/* Whether it holds as much as stays in the cache. */
bool turn_is_full(const struct turn *turn);
/* Leaves it empty. May close connections. */
void turn_run(struct turn *turn);
/* For a command that is about to run. Returns whether it had to let go of the lock, to take it exclusively.
 */
bool turn_escalate(struct turn *turn);

/* For a script that stands in for the loops, whose turns may be half done. */

/* Puts the connections that it has not come to back on the agenda. */
void turn_give_back(struct turn *turn);
bool turn_has(const struct turn *turn, const struct connection *connection);
/* Whether it has stopped in the middle of this connection's requests. */
bool turn_is_running(const struct turn *turn, const struct connection *connection);
/* A whole turn for one connection, which leaves the lock and the log alone. */
void turn_run_standing_in(struct connection *connection);
