/* The simulated machines, and the one clock, queue of timers and source of chance that drive them all. */
#pragma once

#include "replication/state.h"

enum { MAX_NODES = 5, NODE_PORT = 6379, MS = 1000, SECOND = 1000000 };

/* Calls back once. It waits while its node is frozen. */
struct timer {
    struct node *node; /* NULL for one that is outside all nodes. */
    void (*ring)(void *context);
    void *context;
    uint64_t due_us;
    bool is_set;
    TAILQ_ENTRY(timer) entry;
};

struct node {
    char name[2]; /* Also its host name. */
    bool has_power;
    uint64_t frozen_until_us;
    unsigned boot_count;
    uint64_t booted_us;
    int64_t drift_ppm, wall_error_us;
    bool is_cut_from[MAX_NODES]; /* What those nodes send does not arrive here. */
    struct files *files;

    /* These last as long as its process. */
    struct replication *replication; /* NULL while there is none. */
    struct timer attention;
    size_t head; /* Its data: the latest write, of those in the ledger. */
};

struct world {
    uint64_t seed, chance, now_us;
    bool is_traced;
    char failure[256]; /* The first broken promise. Nothing runs after it. */
    uint64_t longest_delay_us, longest_sync_us;
    size_t node_count;
    struct node nodes[MAX_NODES];
    struct node *running; /* Whose clocks machine.h reads. */
    TAILQ_HEAD(timers, timer) timers;
};

/* Global, because the functions that the simulator stands in for take no context. */
extern struct world world;

#define FOR_EACH_NODE(each)                                                                                  \
    for (struct node *each = world.nodes; each < world.nodes + world.node_count; each++)

/* With no node running. */
void world_begin(uint64_t seed, bool is_traced);
/* Rings the timers that fall due meanwhile, and has the ledger check after each. */
void world_run(uint64_t duration_us);
struct node *world_node_named(const char *name);

/* From low to high, both included. */
uint64_t random_between(uint64_t low, uint64_t high);
bool one_in(uint64_t count);

void timer_set(struct timer *timer, uint64_t delay_us);
/* Unless it is set already. */
void timer_ensure(struct timer *timer, uint64_t delay_us);
void timer_cancel(struct timer *timer);

/* The node may be NULL. */
__attribute__((format(printf, 2, 3))) void trace(const struct node *node, const char *format, ...);
__attribute__((format(printf, 1, 2))) void world_fail(const char *format, ...);
