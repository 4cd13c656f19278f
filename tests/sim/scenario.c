#include "tests/sim/scenario.h"

#include <inttypes.h>

#include "tests/sim/disk.h"
#include "tests/sim/host.h"
#include "tests/sim/ledger.h"
#include "tests/sim/operator.h"

enum { EPISODES = 2, LONG_ABSENCE_US = 601 * SECOND };

enum fault {
    KILL,
    STOP,
    POWER_CUT,
    BAD_CLOCK_AT_BOOT,
    FREEZE,
    ISOLATION,
    LINK_CUT,
    MISDIRECTION,
    DETACHMENT,
    DISK_LOSS
};

static struct node *random_node(void) {
    return &world.nodes[random_between(0, world.node_count - 1)];
}

/* Often the primary, or a node that is taking over, since that is where a fault does most harm. */
static struct node *random_victim(void) {
    FOR_EACH_NODE(node)
    if (node->replication != NULL && node->replication->standing != STANDS_AS_REPLICA && one_in(2))
        return node;
    return random_node();
}

/* Lets time pass, from a fraction of a round trip to more than any patience, while clients write to every
 * node that lets them. */
static void pass_time(void) {
    static const uint64_t scales_us[] = {MS, 10 * MS, 50 * MS, 300 * MS, 2500 * MS};
    uint64_t duration_us = random_between(0, scales_us[random_between(0, 4)]);
    for (uint64_t turns = random_between(1, 6), left = turns; left > 0; left--) {
        FOR_EACH_NODE(node)
        host_serve(node);
        world_run(left > 1 || one_in(2) ? duration_us / turns : random_between(0, world.longest_delay_us));
    }
}

static void step_wall_clock(struct node *node) {
    int64_t step_s = (int64_t)random_between(0, 7200) - 3600;
    trace(node, "its wall clock steps by %" PRId64 " s", step_s);
    node->wall_error_us += step_s * SECOND;
    ledger_on_wall_step();
}

static void cut(struct node *from, struct node *to) {
    if (from == to)
        return;
    trace(from, "is cut off from sending to %s", to->name);
    to->is_cut_from[from - world.nodes] = true;
}

/* In one direction, or both. With NULL, from every other node. */
static void cut_off(struct node *victim, const struct node *only) {
    uint64_t directions = random_between(0, 3);
    FOR_EACH_NODE(other) {
        if (only != NULL && other != only)
            continue;
        if (directions != 0)
            cut(victim, other);
        if (directions != 1)
            cut(other, victim);
    }
}

/* Not at another history, nor a primary at a rival: either is an order to drop data. */
static void misdirect(struct node *victim) {
    const struct node *other = random_node();
    if (ledger_is_of_group(other) && (other == victim || other->replication->standing == STANDS_AS_REPLICA))
        operator_point(victim, other);
}

static void inflict(struct node *victim, enum fault fault) {
    switch (fault) {
    case KILL:
        host_stop(victim, ENDS_BY_KILL);
        break;
    case STOP:
        host_stop(victim, ENDS_CLEANLY);
        break;
    case POWER_CUT:
        host_stop(victim, ENDS_BY_POWER_CUT);
        break;
    case BAD_CLOCK_AT_BOOT:
        host_stop(victim, ENDS_BY_POWER_CUT);
        step_wall_clock(victim);
        break;
    case FREEZE:
        victim->frozen_until_us = world.now_us + random_between(MS, UINT64_C(2500) * MS);
        trace(victim, "freezes for %" PRIu64 " ms", (victim->frozen_until_us - world.now_us) / MS);
        break;
    case ISOLATION:
    case LINK_CUT:
        cut_off(victim, fault == ISOLATION ? NULL : random_node());
        break;
    case MISDIRECTION:
        misdirect(victim);
        break;
    case DETACHMENT:
        operator_detach(victim);
        break;
    case DISK_LOSS:
        host_stop(victim, ENDS_WITH_ITS_DISK);
        break;
    }
}

static void mend(struct node *victim) {
    trace(victim, "is mended");
    FOR_EACH_NODE(other)
    other->is_cut_from[victim - world.nodes] = victim->is_cut_from[other - world.nodes] = false;
    host_start(victim);
    const struct node *primary = operator_find_primary();
    if (!ledger_is_of_group(victim) && primary != NULL)
        operator_point(victim, primary);
}

static void give_random_orders(struct node *favourite) {
    for (uint64_t count = random_between(0, 2); count > 0; count--) {
        struct node *primary = operator_find_primary();
        struct node *heir = one_in(3) ? favourite : random_node();
        if (one_in(4) && primary != NULL)
            operator_hand_over(primary, heir);
        else
            operator_promote(heir);
        if (one_in(2))
            pass_time();
    }
}

/* Once greetings have timed out the nodes stand still, which spares the steps. */
static void let_ten_minutes_pass(void) {
    trace(NULL, "ten minutes pass");
    world_run(UINT64_C(6) * SECOND);
    world.now_us += LONG_ABSENCE_US;
    world_run(SECOND);
}

static void run_single_failure(void) {
    trace(NULL, "=== a single failure");
    ledger_begin_episode(operator_find_primary(), true);
    if (one_in(4))
        step_wall_clock(random_node());
    pass_time();
    if (one_in(2))
        give_random_orders(random_node());
    struct node *victim = random_victim();
    inflict(victim, (enum fault)random_between(0, DISK_LOSS));
    pass_time();
    give_random_orders(victim);
    if (one_in(20))
        let_ten_minutes_pass();
    pass_time();
    mend(victim);
    if (one_in(2))
        pass_time();
    give_random_orders(victim);
    pass_time();
}

static void run_storm(void) {
    trace(NULL, "=== a storm");
    ledger_begin_episode(operator_find_primary(), false);
    /* Only one node may lose its data, or none might be left to converge on. */
    const struct node *expendable = random_node();
    for (uint64_t count = random_between(2, 8); count > 0; count--) {
        struct node *victim = random_victim();
        if (one_in(3))
            give_random_orders(victim);
        else if (one_in(3))
            mend(victim);
        else if (one_in(30))
            let_ten_minutes_pass();
        else
            inflict(victim, (enum fault)random_between(0, victim == expendable ? DISK_LOSS : LINK_CUT));
        pass_time();
    }
}

void scenario_begin(uint64_t seed, bool is_traced) {
    world_begin(seed, is_traced);
    struct node *founder = world.nodes;
    host_start(founder);
    ledger_begin(founder);
    host_serve(founder);
    FOR_EACH_NODE(node) {
        host_start(node);
        if (node != founder)
            operator_point(node, founder);
    }
    operator_heal();
}

const char *scenario_run(uint64_t seed, bool is_traced) {
    scenario_begin(seed, is_traced);
    for (unsigned i = 0; i < EPISODES && world.failure[0] == '\0'; i++) {
        if (world.node_count > 2 && !one_in(3))
            run_single_failure();
        else
            run_storm();
        operator_heal();
    }
    return scenario_end();
}

const char *scenario_end(void) {
    world.is_traced = false;
    FOR_EACH_NODE(node) {
        host_stop(node, ENDS_BY_KILL);
        files_erase(node);
    }
    ledger_end();
    return world.failure[0] != '\0' ? world.failure : NULL;
}
