/* A B+-tree whose branches count the members below them.
 *
 * A slot of a leaf is a member. A slot of a branch is a child, and repeats the lowest member below it. Every
 * slot has a copy of its member's score, so a descent reads a member only to break a tie.
 *
 * An insertion splits full nodes on its way down, and a removal refills sparse ones on its way up. */
#include "node/store/values/zset_tree.h"

#include <assert.h>

#include "node/base/macros.h"
#include "node/base/memory.h"
#include "node/store/values/zset_order.h"

enum { MAX_SLOTS = 31, MIN_SLOTS = 8, LEAF_BYTES = 512, BRANCH_BYTES = 1024, VISIT_PREFETCH_SLOTS = 6 };

struct child {
    struct tree_node *node;
    size_t member_count;
};

struct tree_node {
    unsigned count;
    unsigned height; /* 0 for a leaf. */
    double scores[MAX_SLOTS];
    const struct zset_member *members[MAX_SLOTS];
    struct child children[]; /* In a branch. */
};

static_assert(sizeof(struct tree_node) <= LEAF_BYTES, "a leaf fits");
static_assert(sizeof(struct tree_node) + MAX_SLOTS * sizeof(struct child) <= BRANCH_BYTES, "a branch fits");

static size_t node_bytes(unsigned height) {
    return height == 0 ? LEAF_BYTES : BRANCH_BYTES;
}

static struct tree_node *node_create(struct zset_tree *tree, unsigned height) {
    struct tree_node *node = memory_allocate_lines(node_bytes(height));
    node->count = 0;
    node->height = height;
    tree->bytes += node_bytes(height);
    return node;
}

static void node_destroy(struct zset_tree *tree, struct tree_node *node) {
    tree->bytes -= node_bytes(node->height);
    free(node);
}

static void destroy_subtree(struct zset_tree *tree, struct tree_node *node) {
    for (unsigned slot = 0; node->height > 0 && slot < node->count; slot++)
        destroy_subtree(tree, node->children[slot].node);
    node_destroy(tree, node);
}

struct zset_tree zset_tree_create(void) {
    struct zset_tree tree = {0};
    tree.root = node_create(&tree, 0);
    return tree;
}

void zset_tree_release(struct zset_tree *tree) {
    destroy_subtree(tree, tree->root);
}

/* Asks for all the lines that a search may read at once, so that their misses overlap. */
static struct tree_node *enter_child(const struct tree_node *branch, unsigned slot) {
    struct tree_node *child = branch->children[slot].node;
#pragma GCC unroll 8
    for (size_t offset = 0; offset < LEAF_BYTES; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)child + offset);
    return child;
}

/* A binary search with no branch to mispredict. */
static unsigned slots_scored_below(const struct tree_node *node, double score) {
    unsigned low = 0;
    for (unsigned rest = node->count; rest > 1; rest -= rest / 2)
        low += rest / 2 * (node->scores[low + rest / 2 - 1] < score);
    return low + (low < node->count && node->scores[low] < score);
}

static unsigned slots_before(const struct tree_node *node, const struct zset_place *place) {
    unsigned low = place->compares_score ? slots_scored_below(node, place->score) : 0;
    unsigned high = low;
    while (high < node->count && is_tie(node->scores[high], place))
        high++;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (tie_precedes(zset_member_name(node->members[middle]), place))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The child with the last member before the place, or else the first. */
static unsigned slot_toward(const struct tree_node *branch, const struct zset_place *place) {
    unsigned count = slots_before(branch, place);
    return count > 0 ? count - 1 : 0;
}

static size_t members_before_slot(const struct tree_node *node, unsigned slot) {
    if (node->height == 0)
        return slot;
    size_t count = 0;
    for (unsigned i = 0; i < slot; i++)
        count += node->children[i].member_count;
    return count;
}

size_t zset_tree_count_before(const struct zset_tree *tree, const struct zset_place *place) {
    size_t count = 0;
    const struct tree_node *node = tree->root;
    while (node->height > 0) {
        unsigned slot = slot_toward(node, place);
        count += members_before_slot(node, slot);
        node = enter_child(node, slot);
    }
    return count + slots_before(node, place);
}

static void copy_slots(struct tree_node *to, unsigned to_slot, const struct tree_node *from,
                       unsigned from_slot, unsigned count) {
    memmove(to->scores + to_slot, from->scores + from_slot, count * sizeof(double));
    memmove(to->members + to_slot, from->members + from_slot, count * sizeof(struct zset_member *));
    if (to->height > 0)
        memmove(to->children + to_slot, from->children + from_slot, count * sizeof(struct child));
}

static void open_slots(struct tree_node *node, unsigned slot, unsigned count) {
    copy_slots(node, slot + count, node, slot, node->count - slot);
    node->count += count;
}

static void close_slots(struct tree_node *node, unsigned slot, unsigned count) {
    node->count -= count;
    copy_slots(node, slot, node, slot + count, node->count - slot);
}

static void move_slots(struct tree_node *to, unsigned to_slot, struct tree_node *from, unsigned from_slot,
                       unsigned count) {
    open_slots(to, to_slot, count);
    copy_slots(to, to_slot, from, from_slot, count);
    close_slots(from, from_slot, count);
}

static void note_lowest(struct tree_node *branch, unsigned slot) {
    const struct tree_node *child = branch->children[slot].node;
    branch->scores[slot] = child->scores[0];
    branch->members[slot] = child->members[0];
}

static void set_child(struct tree_node *branch, unsigned slot, struct tree_node *child) {
    branch->children[slot] = (struct child){child, members_before_slot(child, child->count)};
    note_lowest(branch, slot);
}

/* Scores often only rise, as times do. The left node is then never added to again, so it is left fuller. */
static void split_child(struct zset_tree *tree, struct tree_node *branch, unsigned slot,
                        const struct zset_place *coming) {
    struct tree_node *left = branch->children[slot].node;
    struct tree_node *right = node_create(tree, left->height);
    unsigned moved = slots_before(left, coming) == MAX_SLOTS ? MIN_SLOTS : MAX_SLOTS / 2;
    move_slots(right, 0, left, MAX_SLOTS - moved, moved);
    open_slots(branch, slot + 1, 1);
    set_child(branch, slot, left);
    set_child(branch, slot + 1, right);
}

static void insert_below(struct zset_tree *tree, struct tree_node *node, const struct zset_member *member,
                         const struct zset_place *place) {
    if (node->height == 0) {
        unsigned slot = slots_before(node, place);
        open_slots(node, slot, 1);
        node->scores[slot] = member->score;
        node->members[slot] = member;
        return;
    }
    unsigned slot = slot_toward(node, place);
    if (enter_child(node, slot)->count == MAX_SLOTS) {
        split_child(tree, node, slot, place);
        slot = slot_toward(node, place);
    }
    insert_below(tree, node->children[slot].node, member, place);
    node->children[slot].member_count++;
    note_lowest(node, slot);
}

void zset_tree_insert(struct zset_tree *tree, const struct zset_member *member) {
    if (tree->root->count == MAX_SLOTS) {
        struct tree_node *root = node_create(tree, tree->root->height + 1);
        root->count = 1;
        set_child(root, 0, tree->root);
        tree->root = root;
    }
    struct zset_place place = place_of(zset_member_name(member), member->score);
    insert_below(tree, tree->root, member, &place);
}

/* Merges the child at the slot with the next one if they fit with room to spare, or else evens them out. */
static void rebalance(struct zset_tree *tree, struct tree_node *branch, unsigned slot) {
    struct tree_node *left = branch->children[slot].node;
    struct tree_node *right = branch->children[slot + 1].node;
    unsigned total = left->count + right->count;
    unsigned left_share = total < MAX_SLOTS ? total : total / 2;
    if (left->count < left_share)
        move_slots(left, left->count, right, 0, left_share - left->count);
    else
        move_slots(right, 0, left, left_share, left->count - left_share);
    set_child(branch, slot, left);
    if (right->count > 0) {
        set_child(branch, slot + 1, right);
    } else {
        node_destroy(tree, right);
        close_slots(branch, slot + 1, 1);
    }
}

/* The place is just after the member. */
static void remove_below(struct zset_tree *tree, struct tree_node *node, const struct zset_member *member,
                         const struct zset_place *place) {
    unsigned slot = slot_toward(node, place);
    if (node->height == 0) {
        assert(node->members[slot] == member);
        close_slots(node, slot, 1);
        return;
    }
    struct tree_node *child = enter_child(node, slot);
    remove_below(tree, child, member, place);
    node->children[slot].member_count--;
    note_lowest(node, slot);
    if (child->count < MIN_SLOTS)
        rebalance(tree, node, slot > 0 ? slot - 1 : 0);
}

void zset_tree_remove(struct zset_tree *tree, const struct zset_member *member) {
    struct zset_place place = place_of(zset_member_name(member), member->score);
    place.is_after = true;
    struct tree_node *root = tree->root;
    remove_below(tree, root, member, &place);
    if (root->height > 0 && root->count == 1) {
        tree->root = root->children[0].node;
        node_destroy(tree, root);
    }
}

/* The leaf that holds the member of this rank, and its slot there. */
static const struct tree_node *find_rank(const struct zset_tree *tree, size_t rank, unsigned *slot) {
    const struct tree_node *node = tree->root;
    while (node->height > 0) {
        const struct child *child = node->children;
        for (; rank >= child->member_count; child++)
            rank -= child->member_count;
        node = child->node;
    }
    assert(rank < node->count);
    *slot = (unsigned)rank;
    return node;
}

/* One descent for each leaf costs little beside its members, and spares the leaves any links. */
void zset_tree_visit(const struct zset_tree *tree, struct zset_span span, zset_visitor *visit,
                     void *context) {
    unsigned step = span.is_descending ? -1U : 1; /* A slot before the first wraps to beyond the last. */
    for (size_t done = 0; done < span.count;) {
        unsigned slot;
        const struct tree_node *leaf =
            find_rank(tree, span.first + (span.is_descending ? span.count - 1 - done : done), &slot);
        for (; slot < leaf->count && done < span.count; slot += step, done++) {
            unsigned ahead = slot + VISIT_PREFETCH_SLOTS * step;
            if (ahead < leaf->count)
                __builtin_prefetch(leaf->members[ahead]);
            if (!visit(context, zset_member_name(leaf->members[slot]), leaf->scores[slot]))
                return;
        }
    }
}
