/* A node's forecast: in fine slots, in which to look for an avalanche, and summed into a chart's columns. */
#pragma once

#include "deploy/tool/status/tree.h"

enum { OUTLOOK_COLUMNS = 60, OUTLOOK_MAX_SLOTS = 60 * OUTLOOK_COLUMNS };

struct outlook_tally {
    double keys, bytes;
    double margin; /* Of keys. */
};

struct avalanche {
    int64_t start_s, duration_s; /* The duration is 0 if there is none. */
    struct outlook_tally tally;
};

struct outlook {
    const struct tree_node *source; /* Borrowed. NULL if there is no forecast. */
    char problem[CONNECTION_FAILURE_BYTES];
    bool is_exact;
    double covered_share;
    int slot_s, slots_per_column;
    struct outlook_tally slots[OUTLOOK_MAX_SLOTS];
};

/* Asks the primary, or a replica if the primary would keep it waiting. It rounds the horizon up to suit. */
void outlook_fetch(struct outlook *outlook, const struct tree *tree, int horizon_minutes);

static inline int outlook_column_s(const struct outlook *outlook) {
    return outlook->slot_s * outlook->slots_per_column;
}

struct outlook_tally outlook_total(const struct outlook *outlook);
struct outlook_tally outlook_column(const struct outlook *outlook, int column);
/* The largest burst of expiries that stands well above what comes before and after it. */
struct avalanche outlook_avalanche(const struct outlook *outlook);
