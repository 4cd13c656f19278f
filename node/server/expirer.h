/* Active expiry: decides when, and for how long, the primary deletes due keys that nobody reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct expirer;
struct server;

/* The caller owns the result, which works on the given loop. */
struct expirer *expirer_create(struct server *server, struct event_base *home);
void expirer_destroy(struct expirer *expirer);

/* Whether keys have waited longer than the alarm should take, as they do while the loops are saturated.
 * Needs the server's lock in either way. */
bool expirer_is_behind(const struct expirer *expirer, uint64_t now_ms);

/* These two need it exclusively. */

/* Deletes due keys for about this long, and never for longer than one slice. */
void expirer_work(struct expirer *expirer, uint64_t budget_us);
/* Call after anything that may bring the next expiry forward. */
void expirer_schedule(struct expirer *expirer);
