/* The ways in which a node's role changes. All locked, on any thread: replication_attend() then brings the
 * links into line. */
#pragma once

#include "replication/state.h"

static inline struct log_rank role_rank(const struct replication *replication) {
    return history_rank(&replication->history, backlog_end(replication->backlog));
}

/* Ends the link to the primary, if there is one. */
void role_end_generation(struct replication *replication);
/* Becomes a replica of the node at that address, within the same history. */
void role_submit(struct replication *replication, struct ballot ballot, const struct address *address);
void role_begin_takeover(struct replication *replication, enum takeover_cause cause);
void role_end_takeover(struct replication *replication);
/* If there is nobody to wait for. */
void role_try_ending_takeover(struct replication *replication);
/* Moves on to a ballot above the given one. */
void role_outbid(struct replication *replication, struct ballot rival);
/* Catches up from a member, during a takeover; with NULL, stops doing so. */
void role_fetch_from(struct replication *replication, const struct member *source);
/* Opens an epoch under the promised ballot and takes writes. */
void role_lead(struct replication *replication);
/* Works out what the host may do, and tells it if that has changed. */
void role_publish(struct replication *replication);
