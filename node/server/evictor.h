/* maxmemory: decides when, and for how long, the primary deletes keys to make room. */
#pragma once

#include <stdbool.h>

struct event_base;
struct evictor;
struct server;

/* The caller owns the result, which works on the given loop. */
struct evictor *evictor_create(struct server *server, struct event_base *home);
void evictor_destroy(struct evictor *evictor);

/* Needs the server's lock in either way. */
bool evictor_is_over_limit(const struct evictor *evictor);

/* The rest needs it exclusively. */

void evictor_apply_settings(struct evictor *evictor);
/* Call between commands. Evicts for at most one slice, and leaves any rest for later. Returns false if this
 * node should be evicting, but is over the limit with nothing that it may delete. */
bool evictor_make_room(struct evictor *evictor);
