/* Narrows the differences between digests down to keys. */
#pragma once

#include "deploy/tool/verify/panel.h"

struct difference {
    struct digest_row key; /* Only its db and its name, which it owns. */
    size_t node;           /* In the panel. */
    const char *what;
};

/* All zeroes is empty. */
struct comparison {
    size_t key_count;          /* The primary's. */
    struct buffer differences; /* Of struct difference: sorted, and one for each key and node. */
    size_t unequal_count;      /* The buckets whose sums differed, */
    size_t listed_count;       /* and how many of those were searched for keys. */
    struct buffer busy_keys;   /* Of struct digest_row: large ones that changed as they were read. */
};

/* Returns false, having complained, if it could not finish. What it has found by then still stands. */
bool comparison_run(struct comparison *comparison, struct panel *panel);
void comparison_release(struct comparison *comparison);
