#include "deploy/tool/up/group.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/up/child.h"
#include "node/base/memory.h"

enum { START_PATIENCE_SECONDS = 30, STOP_PATIENCE_SECONDS = 30, POLL_NS = 10 * 1000 * 1000 };

struct group {
    const struct group_plan *plan;
    struct child *nodes; /* By port. */
    int started_count;
    sigset_t awaited_signals;
    bool is_asked_to_stop, has_failed;
};

/* Signals are taken only in pause_for_signal(), so that no step is ever cut short. */
static void hold_signals(struct group *group) {
    signal(SIGCHLD, SIG_DFL); /* Were it inherited as ignored, children would end unseen. */
    sigemptyset(&group->awaited_signals);
    sigaddset(&group->awaited_signals, SIGINT);
    sigaddset(&group->awaited_signals, SIGTERM);
    sigaddset(&group->awaited_signals, SIGCHLD);
    sigaddset(&group->awaited_signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &group->awaited_signals, NULL);
}

static void pause_for_signal(struct group *group, const struct timespec *limit) {
    int taken = sigtimedwait(&group->awaited_signals, NULL, limit);
    if (taken == SIGINT || taken == SIGTERM)
        group->is_asked_to_stop = true;
}

static void pause_briefly(struct group *group) {
    pause_for_signal(group, &(struct timespec){.tv_nsec = POLL_NS});
}

static bool should_go_on(const struct group *group) {
    return !group->is_asked_to_stop && !group->has_failed;
}

static void fail_with_log(struct group *group, const struct child *node) {
    child_show_log(node);
    group->has_failed = true;
}

/* A node may take as long as it needs to load its data. */
static void await_state(struct group *group, struct child *node, enum child_state goal) {
    int64_t deadline_us = monotonic_us() + START_PATIENCE_SECONDS * US_PER_SECOND;
    for (enum child_state state; should_go_on(group) && (state = child_probe(node)) < goal;) {
        if (state == CHILD_LOADING)
            deadline_us = monotonic_us() + START_PATIENCE_SECONDS * US_PER_SECOND;
        pause_briefly(group);
        if (child_reap(node)) {
            child_report_end(node, "while starting");
            fail_with_log(group, node);
        } else if (monotonic_us() > deadline_us) {
            complain("the node on port %d is not ready after %d seconds; its log is %s", node->port,
                     START_PATIENCE_SECONDS, node->log.text);
            fail_with_log(group, node);
        }
    }
}

/* One at a time, so that no new replica dials a stranger who holds the primary's port. */
static void start_next(struct group *group) {
    const struct group_plan *plan = group->plan;
    struct child *node = &group->nodes[group->started_count];
    struct child_plan node_plan = {.program = &plan->server_program,
                                   .group_folder = &plan->folder,
                                   .certificate_folder = &plan->certificate_folder,
                                   .port = plan->port + group->started_count};
    if (group->started_count > 0 && !child_has_run(&plan->folder, node_plan.port)) {
        /* After a failover, the first node learns only now who leads. */
        await_state(group, &group->nodes[0], CHILD_READY);
        node_plan.primary_port = group->nodes[0].primary_port;
    }
    if (!child_start(node, &node_plan)) {
        group->has_failed = true;
        return;
    }
    group->started_count++;
    await_state(group, node, CHILD_LOADED);
}

static bool is_primary(const struct child *node) {
    return node->primary_port == node->port;
}

static void say_how_to_connect(const struct group *group) {
    int port = group->nodes[0].primary_port;
    puts("lapse is up.");
    for (int i = 0; i < group->started_count; i++) {
        const struct child *node = &group->nodes[i];
        printf("  %s  redis://127.0.0.1:%d  pid %d\n", is_primary(node) ? "primary" : "replica", node->port,
               node->pid);
    }
    printf("Connect with any Redis client, such as: redis-cli -p %d\n", port);
    printf("Logs and certificates are in %s\n", group->plan->folder.text);
    puts("Press Ctrl-C to stop.");
}

/* A node that ends is not started again: somebody may be trying out a failover. */
static void watch(struct group *group) {
    int running_count = group->started_count;
    for (;;) {
        for (int i = 0; i < group->started_count; i++) {
            struct child *node = &group->nodes[i];
            if (!child_reap(node))
                continue;
            running_count--;
            child_report_end(node, running_count > 0 ? "and the others keep running" : "and was the last");
            group->has_failed = running_count == 0 && node->wait_status != 0;
        }
        if (running_count == 0 || group->is_asked_to_stop)
            return;
        pause_for_signal(group, NULL);
    }
}

static void stop(struct group *group, struct child *node) {
    if (node->pid == 0)
        return;
    /* It may have been suspended. Sent second, this could undo the stop that LeakSanitizer awaits. */
    child_signal(node, SIGCONT);
    child_signal(node, SIGTERM);
    int64_t deadline_us = monotonic_us() + STOP_PATIENCE_SECONDS * US_PER_SECOND;
    while (!child_reap(node)) {
        if (monotonic_us() > deadline_us)
            child_signal(node, SIGKILL);
        pause_briefly(group);
    }
    /* A node that has only just started has no handler for SIGTERM yet, and nothing to lose. */
    int status = node->wait_status;
    bool is_clean = status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    if (!is_clean) {
        child_report_end(node, "while stopping");
        fail_with_log(group, node);
    }
}

bool group_run(const struct group_plan *plan) {
    int node_count = 1 + plan->replica_count;
    struct group group = {.plan = plan, .nodes = memory_allocate((size_t)node_count * sizeof *group.nodes)};
    hold_signals(&group);
    while (should_go_on(&group) && group.started_count < node_count)
        start_next(&group);
    for (int i = 0; i < group.started_count; i++)
        await_state(&group, &group.nodes[i], CHILD_READY);
    if (should_go_on(&group)) {
        say_how_to_connect(&group);
        watch(&group);
    }
    /* Replicas first, so that none of them sees its primary vanish. */
    for (int i = 0; i < group.started_count; i++)
        if (!is_primary(&group.nodes[i]))
            stop(&group, &group.nodes[i]);
    for (int i = 0; i < group.started_count; i++)
        stop(&group, &group.nodes[i]);
    free(group.nodes);
    return !group.has_failed;
}
