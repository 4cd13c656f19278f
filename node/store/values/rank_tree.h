/* An ordered set whose nodes lie inside its members, and which finds a member by key or by index in
 * logarithmic time. It allocates nothing. All zeroes is an empty tree. */
#pragma once

#include <stddef.h>

struct rank_node {
    struct rank_node *children[2];
    size_t count; /* Of this node and all below it. */
};

struct rank_tree {
    struct rank_node *root;
};

/* Negative, zero or positive, as the key is before, at or after the node. */
typedef int rank_order(const void *key, const struct rank_node *node);

static inline size_t rank_tree_count(const struct rank_tree *tree) {
    return tree->root != NULL ? tree->root->count : 0;
}

/* NULL past the end. */
struct rank_node *rank_tree_at(const struct rank_tree *tree, size_t index);
/* NULL if the key is missing. */
struct rank_node *rank_tree_find(const struct rank_tree *tree, rank_order *order, const void *key);
size_t rank_tree_count_before(const struct rank_tree *tree, rank_order *order, const void *key);
/* The key is the node's, and is not in the tree. */
void rank_tree_insert(struct rank_tree *tree, rank_order *order, const void *key, struct rank_node *node);
/* The key is in the tree. */
void rank_tree_remove(struct rank_tree *tree, rank_order *order, const void *key);
/* Empties the tree in linear time. Release may free the node that it is given. */
void rank_tree_drain(struct rank_tree *tree, void (*release)(void *context, struct rank_node *node),
                     void *context);
