#include "deploy/tool/drill/scenarios.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/drill/checker.h"
#include "deploy/tool/drill/roles.h"

enum { FAULT_MS = 5000, SKEW_MS = 60 * 1000, SKEW_STEP_MS = 1500 };
enum { MASS_KEYS = 200000, MASS_LIFE_MS = 5000, MASS_KILL_LEAD_MS = 500, MASS_LIMIT_SECONDS = 60 };

/* 0 is the node that was the primary at the start; 1 and 2 were its replicas. */
static const struct container *node(const struct scene *scene, int place) {
    return &scene->stack->nodes[(scene->primary + place) % STACK_NODES];
}

static bool act(const struct scene *scene, const char *kind, const char *verb,
                const struct container *target) {
    checker_mark(scene->checker, kind, "%s %s", verb, target->service);
    return program_run(WORDS("docker", verb, target->id), NULL);
}

static bool pause_until(int64_t end_us) {
    return pause_ms((end_us - monotonic_us()) / US_PER_MS);
}

/* A fault of the primary lasts until it has been replaced, and at least FAULT_MS. */
static bool outlast_primary(const struct scene *scene) {
    int64_t end_us = monotonic_us() + FAULT_MS * US_PER_MS;
    return roles_await_failover(scene->stack, scene->primary) && pause_until(end_us);
}

static bool interrupt_primary(const struct scene *scene, const char *fault, const char *cure) {
    if (!act(scene, "fault", fault, node(scene, 0)))
        return false;
    bool is_replaced = outlast_primary(scene);
    return act(scene, "heal", cure, node(scene, 0)) && is_replaced;
}

static bool kill_primary(const struct scene *scene) {
    return interrupt_primary(scene, "kill", "start");
}

static bool pause_primary(const struct scene *scene) {
    return interrupt_primary(scene, "pause", "unpause");
}

/* The node has no privilege, so a passing container changes the rules of its network namespace. */
static bool set_firewall(const struct scene *scene, const char *rules) {
    char network[32];
    snprintf(network, sizeof network, "container:%s", node(scene, 0)->id);
    return program_run(WORDS("docker", "run", "--rm", "--label", scene->stack->label, "--network", network,
                             "--user", "0", "--cap-drop", "ALL", "--cap-add", "NET_ADMIN",
                             scene->stack->image, "nft", rules),
                       NULL);
}

/* Clients still reach the old primary. That is the cut in which a group can lose writes. */
static bool partition_primary(const struct scene *scene) {
    const char *first = scene->stack->nodes[0].ip, *last = scene->stack->sentinels[STACK_SENTINELS - 1].ip;
    char rules[512];
    snprintf(rules, sizeof rules,
             "table ip drill { chain input { type filter hook input priority 0; ip saddr %s-%s drop; }; "
             "chain output { type filter hook output priority 0; ip daddr %s-%s drop; }; }",
             first, last, first, last);
    checker_mark(scene->checker, "fault", "cut off %s", node(scene, 0)->service);
    if (!set_firewall(scene, rules))
        return false;
    bool is_replaced = outlast_primary(scene);
    checker_mark(scene->checker, "heal", "reconnect %s", node(scene, 0)->service);
    return set_firewall(scene, "delete table ip drill") && is_replaced;
}

static bool kill_replica(const struct scene *scene) {
    if (!act(scene, "fault", "kill", node(scene, 1)))
        return false;
    bool has_lasted = pause_ms(FAULT_MS);
    return act(scene, "heal", "start", node(scene, 1)) && has_lasted;
}

/* Overwrites the first number in the file that deploy/stack/skew.c has mapped. */
static bool set_skew(const struct container *target, int64_t skew_ms) {
    struct buffer script = {0};
    buffer_printf(&script, "printf '");
    for (size_t i = 0; i < sizeof skew_ms; i++)
        buffer_printf(&script, "\\%03o", ((const unsigned char *)&skew_ms)[i]);
    buffer_printf(&script, "' | dd conv=notrunc,nocreat of=" STACK_SKEW_FILE);
    bool is_set = program_run(WORDS("docker", "exec", target->id, "sh", "-c", script.data), NULL);
    buffer_release(&script);
    return is_set;
}

static bool skew_clocks(const struct scene *scene) {
    static const struct { int place, skew_ms; } steps[] = {{1, SKEW_MS}, {2, -SKEW_MS}, {0, SKEW_MS}};
    bool is_done = true;
    for (size_t i = 0; is_done && i < COUNT_OF(steps); i++) {
        const struct container *target = node(scene, steps[i].place);
        checker_mark(scene->checker, "fault", "%s's clock %+d s", target->service, steps[i].skew_ms / 1000);
        is_done = set_skew(target, steps[i].skew_ms) && pause_ms(SKEW_STEP_MS);
    }
    checker_mark(scene->checker, "heal", "set the clocks right");
    for (int place = 0; place < STACK_NODES; place++)
        is_done &= set_skew(node(scene, place), 0);
    return is_done;
}

static bool fail_over(const struct scene *scene) {
    checker_mark(scene->checker, "note", "SENTINEL FAILOVER");
    return roles_ask_for_failover(scene->stack) && roles_await_failover(scene->stack, scene->primary);
}

static bool restart(const struct scene *scene, int place) {
    int primary;
    return act(scene, "fault", "stop", node(scene, place)) &&
           act(scene, "heal", "start", node(scene, place)) && roles_await_whole_group(scene->stack, &primary);
}

static bool restart_in_turn(const struct scene *scene) {
    int primary;
    return restart(scene, 1) && restart(scene, 2) && fail_over(scene) &&
           roles_await_whole_group(scene->stack, &primary) && restart(scene, 0);
}

/* Into database 1, apart from the checker's keys. */
static bool load_doomed_keys(const struct scene *scene, int64_t deadline_ms) {
    struct buffer commands = {0};
    for (int i = 0; i < MASS_KEYS; i++)
        buffer_printf(&commands, "SET doomed:%d x PXAT %" PRId64 "\r\n", i, deadline_ms);
    struct program loader;
    program_start(&loader,
                  WORDS(STACK_CLIENT(scene->stack), "cli", "-h", node(scene, 0)->ip, "-n", "1", "--pipe"),
                  MASS_LIMIT_SECONDS);
    program_send(&loader, buffer_bytes(&commands));
    bool is_loaded = program_finish(&loader) == 0 || complain("could not load the keys");
    if (!is_loaded)
        program_show_last_words(&loader);
    program_release(&loader);
    buffer_release(&commands);
    return is_loaded;
}

/* The engine may be on another machine, or in a virtual one, with a clock of its own. */
static bool read_wall_clock(const struct stack *stack, int64_t *now_ms) {
    struct buffer output = {0};
    bool is_read = program_run(WORDS("docker", "exec", stack->client, "date", "+%s%3N"), &output);
    *now_ms = strtoll(output.data, NULL, 10);
    buffer_release(&output);
    return is_read;
}

/* The keys fall due while there is no primary, so the new one has them all to delete. */
static bool expire_during_failover(const struct scene *scene) {
    int64_t now_ms;
    int primary;
    if (!read_wall_clock(scene->stack, &now_ms))
        return false;
    int64_t kill_us = monotonic_us() + (MASS_LIFE_MS - MASS_KILL_LEAD_MS) * US_PER_MS;
    checker_mark(scene->checker, "note", "load %d keys, due in %d s", MASS_KEYS, MASS_LIFE_MS / 1000);
    if (!load_doomed_keys(scene, now_ms + MASS_LIFE_MS))
        return false;
    if (monotonic_us() > kill_us)
        checker_mark(scene->checker, "note", "loading was slow, so keys fall due before the failover");
    return pause_until(kill_us) && kill_primary(scene) && roles_await_whole_group(scene->stack, &primary) &&
           roles_await_empty(scene->stack, "db1");
}

const struct scenario scenarios[SCENARIO_COUNT] = {
    {.name = "kill", .play = kill_primary},
    {.name = "pause", .play = pause_primary},
    {.name = "partition", .play = partition_primary},
    {.name = "kill-replica", .play = kill_replica},
    {.name = "skew", .play = skew_clocks, .needs_skew = true},
    {.name = "failover", .play = fail_over},
    {.name = "restart", .play = restart_in_turn},
    {.name = "mass-expiry", .play = expire_during_failover},
};
