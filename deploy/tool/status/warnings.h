/* What is wrong with a group, in plain words, the gravest first. docs/status.md lists the kinds. */
#pragma once

#include "deploy/tool/status/outlook.h"

struct warning {
    const char *kind;
    const struct tree_node *node; /* NULL if it is of the whole group. */
    char text[2 * READING_PROBLEM_BYTES];
};

/* Replaces the buffer's contents with a struct warning for each. */
void warnings_find(struct buffer *warnings, const struct tree *tree, const struct outlook *outlook);
