/* Whether a node takes on a replica, and how. A decision without I/O. */
#pragma once

#include "replication/frame.h"

/* What the answer depends on. */
struct admitter {
    struct id node_id;
    bool is_primary;
    struct password password;
    const struct history *history;
    struct log_extent log;
};

struct admission {
    enum sync_verdict verdict;
    char reason[REASON_BYTES]; /* For a refusal or a full sync. It reads true in either node's log. */
};

/* An empty text gives no password. */
struct password password_of(const char *text);

struct admission admission_decide(const struct admitter *self, const struct hello *hello);
