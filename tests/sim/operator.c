#include "tests/sim/operator.h"

#include "tests/sim/host.h"
#include "tests/sim/ledger.h"

enum { LOOK_US = 50 * MS, LOOKS_PER_ORDER = 30, MAX_LOOKS = 30 * LOOKS_PER_ORDER };

static struct node *find_highest(bool must_lead) {
    struct node *best = NULL;
    FOR_EACH_NODE(node)
    if (ledger_is_of_group(node) && (!must_lead || replication_is_primary(node->replication)) &&
        (best == NULL || ballot_compare(node->replication->promise, best->replication->promise) > 0))
        best = node;
    return best;
}

struct node *operator_find_primary(void) {
    return find_highest(true);
}

void operator_promote(struct node *node) {
    if (!host_enter(node) || !ledger_is_of_group(node) || node->replication->standing != STANDS_AS_REPLICA)
        return;
    trace(node, "REPLICAOF NO ONE");
    replication_take_over(node->replication);
    ledger_check(node);
}

void operator_point(struct node *node, const struct node *primary) {
    if (!host_enter(node))
        return;
    trace(node, "REPLICAOF %s", primary->name);
    if (ledger_is_of_group(node) && id_equals(node->replication->promise.node_id, node->replication->node_id))
        ledger_excuse("a node has been ordered to give up its own term");
    replication_follow(node->replication, primary->name, NODE_PORT);
    ledger_check(node);
}

void operator_hand_over(struct node *node, const struct node *heir) {
    if (!host_enter(node) || !replication_is_primary(node->replication) ||
        group_handover_phase(node->replication) != HANDOVER_NONE)
        return;
    struct handover_order order = {heir != node ? heir->name : NULL, NODE_PORT, random_between(1, 500),
                                   one_in(2)};
    trace(node, "FAILOVER TO %s%s", heir != node ? heir->name : "any", order.is_forced ? " FORCE" : "");
    group_hand_over(node->replication, &order);
}

void operator_detach(struct node *node) {
    if (!host_enter(node))
        return;
    trace(node, "REPLICAOF NO ONE DETACH");
    ledger_excuse("a node has left with its part of the log");
    replication_detach(node->replication);
    ledger_check(node);
}

static bool follows(const struct node *node, const struct node *primary) {
    const struct replication *replication = node->replication;
    return ledger_is_of_group(node) && replication->standing == STANDS_AS_REPLICA &&
           world_node_named(replication->upstream.address.host) == primary;
}

static bool has_settled(const struct node *node, const struct node *primary) {
    const struct replication *leader = primary->replication;
    struct replication *replication = node->replication;
    return follows(node, primary) && replication->upstream.phase == LINK_UP && node->head == primary->head &&
           history_equals(&replication->history, &leader->history) &&
           replication->members.count == leader->members.count &&
           members_find(&leader->members, replication->node_id) != NULL &&
           replication_offset(replication) == replication_offset(leader);
}

static bool has_converged(void) {
    const struct node *primary = operator_find_primary();
    if (primary == NULL)
        return false;
    struct replication *leader = primary->replication;
    FOR_EACH_NODE(node)
    if (node != primary && !has_settled(node, primary))
        return false;
    return group_service(leader) == SERVICE_FULL && leader->members.count == world.node_count &&
           leader->roll.confirmation.mode == CONFIRMATION_AWAITED &&
           replication_count_acknowledged(leader, replication_offset(leader)) == world.node_count - 1;
}

static void give_orders(void) {
    FOR_EACH_NODE(node)
    if (ledger_is_of_group(node) && node->replication->standing == STANDS_TAKING_OVER &&
        group_service(node->replication) == SERVICE_DEFERRED)
        return;
    struct node *primary = operator_find_primary();
    struct node *highest = find_highest(false);
    if (highest == NULL)
        return;
    if (primary == NULL || ballot_compare(highest->replication->promise, primary->replication->promise) > 0) {
        operator_promote(highest);
        primary = highest;
    }
    FOR_EACH_NODE(node)
    if (node != primary && !follows(node, primary))
        operator_point(node, primary);
}

void operator_heal(void) {
    trace(NULL, "all faults are mended");
    FOR_EACH_NODE(node) {
        memset(node->is_cut_from, 0, sizeof node->is_cut_from);
        host_start(node);
    }
    for (unsigned looks = 1; looks <= MAX_LOOKS; looks++) {
        world_run(LOOK_US);
        if (world.failure[0] != '\0' || has_converged())
            return;
        if (looks % LOOKS_PER_ORDER == 0)
            give_orders();
    }
    world_fail("convergence: the nodes still differ after %d s", MAX_LOOKS * LOOK_US / SECOND);
}
