/* BCAST: gathers the names of changed keys, and sends each prefix's share of them as one message. Needs the
 * server's lock exclusively. */
#pragma once

#include "node/server/tracking/tracker.h"

struct broadcasts;

/* The caller owns the result. It borrows the hasher. */
struct broadcasts *broadcasts_create(const struct hasher *hasher);
void broadcasts_destroy(struct broadcasts *broadcasts);

/* Does not mind if the tracker has that prefix already. */
void broadcasts_subscribe(struct broadcasts *broadcasts, struct tracker *tracker, struct bytes prefix);
void broadcasts_forget(struct tracker *tracker);

/* The author is the serial of a tracker that is not to hear of this change, or 0. */
void broadcasts_note(struct broadcasts *broadcasts, struct bytes name, uint64_t author);
void broadcasts_send(struct broadcasts *broadcasts);

/* The shared lock is enough. */
size_t broadcasts_prefix_count(const struct broadcasts *broadcasts);
