#include "replication/reads.h"

#include "replication/machine.h"
#include "replication/state.h"

/* Records are applied whole, so any offset inside the next one stands for its end. */
static uint64_t end_of_writes(const struct replication *replication, bool has_unlogged) {
    return backlog_end(replication->backlog) + has_unlogged;
}

struct token reads_token(const struct replication *replication, bool has_unlogged) {
    return token_at(&replication->history, end_of_writes(replication, has_unlogged));
}

enum token_verdict reads_judge(const struct replication *replication, const struct token *token,
                               bool has_unlogged) {
    return token_judge(token, &replication->history, end_of_writes(replication, has_unlogged),
                       reads_are_linked(replication));
}

bool reads_are_linked(const struct replication *replication) {
    return replication->standing == STANDS_AS_PRIMARY ||
           (replication->standing == STANDS_AS_REPLICA && replication->upstream.phase == LINK_UP);
}

uint64_t reads_lag_us(const struct replication *replication) {
    if (replication->standing == STANDS_AS_PRIMARY)
        return 0;
    uint64_t fresh_us = upstream_fresh_us(&replication->upstream);
    return fresh_us != 0 ? machine_steady_us() - fresh_us : UINT64_MAX;
}
