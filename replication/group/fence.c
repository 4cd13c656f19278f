#include "replication/group/fence.h"

struct fence_decision fence_decide(struct id history_id, struct ballot promise, const struct fence *fence) {
    if (!id_equals(history_id, fence->history_id))
        return (struct fence_decision){.verdict = FENCE_FOREIGN};
    int order = ballot_compare(fence->ballot, promise);
    /* A node that has promised this ballot already stays with the address that it has for its primary. */
    return (struct fence_decision){.verdict = order < 0 ? FENCE_OUTRANKED : FENCE_HOLDS,
                                   .submits = order > 0};
}

enum reaction fence_react(enum claimant claimant, const struct fence_answer *answer) {
    /* Of two takeovers at once, the lower gives way. Otherwise the operator's latest word counts. */
    if (claimant == CLAIMS_BY_ORDER)
        return answer->standing == STANDS_TAKING_OVER ? REACT_BY_YIELDING : REACT_BY_OUTBIDDING;
    /* The holder of the later ballot has been told to follow some node, and if that is us it will say so. */
    bool has_abdicated =
        answer->standing == STANDS_AS_REPLICA && id_equals(answer->promise.node_id, answer->node_id);
    return has_abdicated ? REACT_NOT : REACT_BY_YIELDING;
}
