/* Carries group time across a restart. No I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "replication/machine.h"

/* The machine's clocks and the group's, read at one moment. */
struct clock_anchor {
    uint64_t group_us, unix_us, local_us;
    struct boot_id boot;
};

/* Group time at the later moment, whose own group_us plays no part. Within a boot the steady clock tells how
 * long the node was down. Across boots only the wall clock can. */
uint64_t clock_anchor_project(const struct clock_anchor *stored, const struct clock_anchor *now);
/* Whether either way of projecting would now be more than a few milliseconds out. */
bool clock_anchor_is_stale(const struct clock_anchor *stored, const struct clock_anchor *now);
