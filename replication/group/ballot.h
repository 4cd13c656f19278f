/* Who may lead a group, and whose log is the longest. */
#pragma once

#include <stdint.h>

#include "replication/id.h"

/* One node's claim to be the primary. A takeover raises the term, and the node's id settles a tie, so no two
 * nodes ever hold the same ballot. A primary keeps its ballot through a restart. */
struct ballot {
    uint64_t term;
    struct id node_id;
};

/* The end of a log. Bytes written under a later ballot count for more than any number of earlier ones, since
 * that primary began with every confirmed write before them. */
struct log_rank {
    struct ballot ballot;
    uint64_t epoch_number, offset;
};

/* Both give a negative number, zero or a positive one, as strcmp does. */
int ballot_compare(struct ballot a, struct ballot b);
int log_rank_compare(struct log_rank a, struct log_rank b);
