/* ACL LOG: the latest denials, with repeats counted together. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "node/server/acl/judge.h"

struct denials {
    pthread_mutex_t mutex;                            /* For adding under the server's shared lock. */
    TAILQ_HEAD(denial_entries, denial_entry) entries; /* The newest first. */
    size_t count;
    int64_t next_id;
    uint64_t totals[DENIED_LOGIN + 1]; /* By reason, for INFO. */
};

void denials_init(struct denials *denials);
void denials_add(struct denials *denials, const struct call *call, struct denial denial, struct bytes user);

/* These two need the lock exclusively. */
void denials_trim(struct denials *denials, size_t kept_count);
void denials_reply(const struct denials *denials, size_t wanted_count, struct reply *reply);
