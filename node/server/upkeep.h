/* The home loop's small timed duties: ending a pause, following the wall clock, keeping save points,
 * measuring the load, closing idle clients, and moving a shutdown on. */
#pragma once

#include <stdint.h>

struct event_base;
struct server;
struct upkeep;

/* The caller owns the result. */
struct upkeep *upkeep_create(struct server *server, struct event_base *home);
void upkeep_destroy(struct upkeep *upkeep);

/* The rest needs the server's lock exclusively. */

/* Call when a pause gets a new end. */
void upkeep_schedule(struct upkeep *upkeep);
/* Logs a new wall offset if the primary's wall clock has been stepped. */
void upkeep_follow_wall_clock(struct server *server, uint64_t now_ms);
uint64_t upkeep_commands_per_second(const struct upkeep *upkeep);
