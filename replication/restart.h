/* What a starting node makes of its folder: its role, group, history and clock. No I/O. All locked. */
#pragma once

#include "replication/disk/label.h"
#include "replication/state.h"

/* What the snapshot and the log add up to. */
struct stored_log {
    const struct lineage *lineage;
    uint64_t end_offset, last_time_us;
};

/* What must outlast the process, but for the folder's inode and the directive. */
struct role restart_role_to_save(const struct replication *replication);

/* Before the data is loaded. A copy of a folder is another node. */
void restart_restore_role(struct replication *replication, const struct role *role, bool is_copy);
/* Before the data is adopted. The group time in now plays no part. */
void restart_restore_log(struct replication *replication, const struct label *state, struct stored_log log,
                         const struct clock_anchor *now);
/* Once the log can be appended to. */
void restart_rejoin(struct replication *replication);
