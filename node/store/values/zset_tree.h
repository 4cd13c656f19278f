/* Keeps borrowed members in order, and finds a rank, or the member at one, in logarithmic time. */
#pragma once

#include "node/store/values/zset.h"
#include "node/store/values/zset_member.h"

struct zset_tree {
    struct tree_node *root;
    size_t bytes; /* Of its nodes. */
};

/* The caller releases the result. The members survive that. */
struct zset_tree zset_tree_create(void);
void zset_tree_release(struct zset_tree *tree);

/* A member's score must not change while it is in the tree. */
void zset_tree_insert(struct zset_tree *tree, const struct zset_member *member);
void zset_tree_remove(struct zset_tree *tree, const struct zset_member *member);

size_t zset_tree_count_before(const struct zset_tree *tree, const struct zset_place *place);
void zset_tree_visit(const struct zset_tree *tree, struct zset_span span, zset_visitor *visit, void *context);
