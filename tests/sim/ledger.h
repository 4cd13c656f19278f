/* Every write that any node has made, and the checks of what lapse promises.
 *
 * Writes form a tree: each goes on from the data that its primary had. So one write stands for a node's
 * whole data, and two nodes agree if one's is an ancestor of the other's.
 *
 * WHICH WRITES MUST LAST. The run is a series of episodes, with the group healed before each.
 *
 * In a *single failure*, a group of three or more has one link cut, or one node killed, stopped, frozen,
 * detached, misdirected, cut off from all the others, or losing power or its disk. A cut may be one-way.
 * Before, during and after that, any nodes may be told to take over or hand over, the failing one too. Every
 * acknowledged write must last. A healthy link takes at most 20 ms, and a sync 40 ms.
 *
 * In a *storm*, and in a group of two, any number of those happen. A write that a replica has confirmed must
 * last, unless ledger_excuse() is called in that episode. */
#pragma once

#include "tests/sim/world.h"

enum { KEY_COUNT = 4, ABSENT = 0 };

/* Once the first node has started. The group is the nodes that have its history. */
void ledger_begin(const struct node *founder);
void ledger_end(void);
bool ledger_is_of_group(const struct node *node);

/* The group has converged on that primary. */
void ledger_begin_episode(struct node *primary, bool is_single_failure);
/* Outside a single failure, something has happened that no write is promised to outlast. */
void ledger_excuse(const char *reason);
/* Across a boot only the wall clock tells how long a node was down, so in a storm a step may move time. */
void ledger_on_wall_step(void);
void ledger_on_start(const struct node *node);

/* Sets a key in the node's data, and returns the write. A deadline of ABSENT expires the key. */
size_t ledger_write(struct node *node, size_t key, uint64_t deadline_us);
/* The write has just been logged. It is acknowledged when replication says that it is safe. */
void ledger_hold_reply(struct node *node, size_t write);
void ledger_apply(struct node *node, size_t write);
uint64_t ledger_deadline_us(const struct node *node, size_t key);

/* After each step that a node takes. */
void ledger_check(struct node *node);

struct tally {
    uint64_t acknowledged, reigns, single_failures, storms, excused_storms;
};

/* Of all runs so far. */
struct tally ledger_tally(void);
