/* Client-side caching: tells clients when keys that they may have cached change, or fall due.
 *
 * Each loop notes what its own clients read in a table of its own, so a tracked read needs only the shared
 * lock. A change holds the lock exclusively, and looks in all the tables. */
#pragma once

#include "node/server/client.h"

struct event_base;
struct tracker_options;
struct tracking;

struct tracking_counts {
    size_t clients, keys, items, prefixes;
};

/* The caller owns the result, whose timer rings on the given loop. */
struct tracking *tracking_create(struct server *server, struct event_base *home);
void tracking_destroy(struct tracking *tracking);

/* These need the server's lock in either way. */

/* For a client that has a tracker. */
void tracking_run(struct call *call);
struct tracking_counts tracking_counts(const struct tracking *tracking);

/* Runs a command's handler. */
static inline void run_handler(struct call *call) {
    if (UNLIKELY(call->client->tracker != NULL))
        tracking_run(call);
    else
        call->command->run(call);
}

/* The rest needs it exclusively. */

/* For a client that has a tracker already, this changes its options and adds to its prefixes. */
void tracking_start(struct client *client, const struct tracker_options *options);
/* Does not mind if the client has no tracker. */
void tracking_stop(struct client *client);
/* Call before a client is freed: others may be sending their invalidations to it. */
void tracking_break_redirects(struct client *target);

/* Before each change. */
void tracking_observe(struct tracking *tracking, const struct change *change);
void tracking_invalidate_all(struct tracking *tracking);
/* Call once the lock is taken. */
void tracking_on_lock(struct tracking *tracking);
/* Sends what has been gathered. Call before the lock is let go. */
void tracking_publish(struct tracking *tracking);
void tracking_apply_settings(struct tracking *tracking);
