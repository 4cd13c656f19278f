/* What the files of set commands share. */
#pragma once

#include "node/commands/command.h"

/* The key is a set or absent, and lacks the member. */
static inline void set_add_member(struct call *call, struct key *key, struct bytes member, enum cause cause) {
    keyspace_change(call->keyspace, key,
                    &(struct change){.kind = CHANGE_SET_ADD, .cause = cause, .field = member});
}
