/* The group that a round's readings describe: each node once, under the one that it follows. */
#pragma once

#include "deploy/tool/status/survey.h"

struct tree_node {
    struct probe *probe;
    const char *name;
    const struct reading *reading;
    const struct tree_node *parent; /* NULL if it follows none of the others. */
    int depth;
    int64_t lag_ms, clock_offset_ms; /* From the top of its chain, or UNKNOWN. */
};

/* Borrows from the survey, until its next round. */
struct tree {
    struct tree_node nodes[SURVEY_MAX_PROBES]; /* Each is followed by those that follow it. */
    size_t count, answered_count, leader_count;
    const struct tree_node *primary; /* The one with the highest epoch, or NULL. */
    bool is_partial;                 /* There are more nodes than fit. */
};

/* Also marks the probes that are still wanted. */
void tree_build(struct tree *tree, struct survey *survey);
