/* A weight-balanced tree. Hirai and Yamamoto (2011) prove that with these two ratios, one single or double
 * rotation at each level restores the balance after an insertion or a removal. */
#include "node/store/values/rank_tree.h"

#include <stdbool.h>

enum { LEFT, RIGHT };
enum { MAX_RATIO = 3, DOUBLE_ROTATION_RATIO = 2 };

static size_t count_of(const struct rank_node *node) {
    return node != NULL ? node->count : 0;
}

static size_t weight_of(const struct rank_node *node) {
    return count_of(node) + 1;
}

static struct rank_node *recount(struct rank_node *node) {
    node->count = count_of(node->children[LEFT]) + 1 + count_of(node->children[RIGHT]);
    return node;
}

/* This and those below return the new top of the subtree. */
static struct rank_node *raise_child(struct rank_node *node, bool side) {
    struct rank_node *child = node->children[side];
    node->children[side] = child->children[!side];
    child->children[!side] = recount(node);
    return recount(child);
}

static struct rank_node *balance(struct rank_node *node) {
    bool side = count_of(node->children[RIGHT]) > count_of(node->children[LEFT]);
    struct rank_node *heavy = node->children[side];
    if (heavy == NULL || weight_of(heavy) <= MAX_RATIO * weight_of(node->children[!side]))
        return recount(node);
    struct rank_node *inner = heavy->children[!side];
    if (inner != NULL && weight_of(inner) >= DOUBLE_ROTATION_RATIO * weight_of(heavy->children[side]))
        node->children[side] = raise_child(heavy, !side);
    return raise_child(node, side);
}

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic. */
static struct rank_node *insert(struct rank_node *top, rank_order *order, const void *key,
                                struct rank_node *node) {
    if (top == NULL)
        return node;
    bool side = order(key, top) > 0;
    top->children[side] = insert(top->children[side], order, key, node);
    return balance(top);
}

static struct rank_node *take_first(struct rank_node *top, struct rank_node **first) {
    if (top->children[LEFT] == NULL) {
        *first = top;
        return top->children[RIGHT];
    }
    top->children[LEFT] = take_first(top->children[LEFT], first);
    return balance(top);
}

static struct rank_node *remove_key(struct rank_node *top, rank_order *order, const void *key) {
    int where = order(key, top);
    if (where != 0) {
        top->children[where > 0] = remove_key(top->children[where > 0], order, key);
        return balance(top);
    }
    if (top->children[RIGHT] == NULL)
        return top->children[LEFT];
    struct rank_node *successor;
    struct rank_node *right = take_first(top->children[RIGHT], &successor);
    *successor = (struct rank_node){.children = {top->children[LEFT], right}};
    return balance(successor);
}

void rank_tree_drain(struct rank_tree *tree, void (*release)(void *context, struct rank_node *node),
                     void *context) {
    while (tree->root != NULL) {
        struct rank_node *node = tree->root;
        rank_tree_drain(&(struct rank_tree){node->children[LEFT]}, release, context);
        tree->root = node->children[RIGHT];
        release(context, node);
    }
}
/* NOLINTEND(misc-no-recursion) */

void rank_tree_insert(struct rank_tree *tree, rank_order *order, const void *key, struct rank_node *node) {
    *node = (struct rank_node){.count = 1};
    tree->root = insert(tree->root, order, key, node);
}

void rank_tree_remove(struct rank_tree *tree, rank_order *order, const void *key) {
    tree->root = remove_key(tree->root, order, key);
}

struct rank_node *rank_tree_at(const struct rank_tree *tree, size_t index) {
    struct rank_node *node = tree->root;
    while (node != NULL && index != count_of(node->children[LEFT])) {
        bool side = index > count_of(node->children[LEFT]);
        index -= side == RIGHT ? weight_of(node->children[LEFT]) : 0;
        node = node->children[side];
    }
    return node;
}

struct rank_node *rank_tree_find(const struct rank_tree *tree, rank_order *order, const void *key) {
    struct rank_node *node = tree->root;
    for (int where; node != NULL && (where = order(key, node)) != 0;)
        node = node->children[where > 0];
    return node;
}

size_t rank_tree_count_before(const struct rank_tree *tree, rank_order *order, const void *key) {
    size_t count = 0;
    for (const struct rank_node *node = tree->root; node != NULL;) {
        bool side = order(key, node) > 0;
        count += side == RIGHT ? weight_of(node->children[LEFT]) : 0;
        node = node->children[side];
    }
    return count;
}
