/* Whether a node takes on a replica, and how. A decision without I/O. */
#pragma once

#include "replication/frame.h"
#include "replication/status.h"

/* What the answer depends on. */
struct admitter {
    struct id node_id;
    enum standing standing;
    struct chain chain;         /* From itself up. */
    enum link_phase link_phase; /* Of a replica. */
    struct ballot promise;
    const struct history *history;
    struct log_extent log;
    uint32_t database_count;
};

struct admission {
    enum sync_verdict verdict;
    char reason[REASON_BYTES]; /* For a refusal or a full sync. It reads true in either node's log. */
};

/* An empty text gives no password. */
struct password password_of(const char *text);

/* Whether the caller may be spoken to at all, whatever its purpose: the verdict is SYNC_REFUSE if not. */
struct admission admission_authenticate(const struct admitter *self, const struct hello *hello,
                                        bool has_permission);
/* Whether the caller led a later epoch, and has been ordered to give that up and follow this primary. */
bool admission_is_abdication(const struct admitter *self, const struct hello *hello);
/* For an authenticated caller that wants the log. */
struct admission admission_decide(const struct admitter *self, const struct hello *hello);
