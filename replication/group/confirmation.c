#include "replication/group/confirmation.h"

#include <sys/param.h>

/* The highest offset that so many counting members have reached. */
static uint64_t quorum_offset(const struct confirmation_facts *facts, size_t needed) {
    uint64_t best = 0;
    for (size_t i = 0; i < facts->member_count; i++) {
        size_t backers = 0;
        for (size_t j = 0; j < facts->member_count; j++)
            backers += facts->votes[j].counts && facts->votes[j].offset >= facts->votes[i].offset;
        if (backers >= needed)
            best = MAX(best, facts->votes[i].offset);
    }
    return best;
}

static void await_from(struct confirmation *confirmation, uint64_t offset) {
    confirmation->mode = CONFIRMATION_AWAITED;
    confirmation->offset = MAX(confirmation->offset, offset);
    confirmation->stalled_us = 0;
}

/* A group of two would go on alone after the wait, so its reads would gain nothing by it. */
struct confirmation confirmation_begin(size_t member_count, uint64_t end_offset) {
    if (member_count < 2)
        return (struct confirmation){.mode = CONFIRMATION_NOT_NEEDED};
    return (struct confirmation){.mode = CONFIRMATION_AWAITED, .inherited_offset = end_offset};
}

static void time_out(struct confirmation *confirmation, size_t member_count) {
    confirmation->mode = member_count == 1 ? CONFIRMATION_WAIVED : CONFIRMATION_FAILING;
    /* Nobody knows which keys are in doubt, so to wait on would be to refuse every read. */
    confirmation->offset = MAX(confirmation->offset, confirmation->inherited_offset);
}

void confirmation_update(struct confirmation *confirmation, const struct confirmation_facts *facts) {
    size_t needed = MIN(facts->wanted_count, facts->member_count);
    if (needed == 0) {
        *confirmation = (struct confirmation){.mode = CONFIRMATION_NOT_NEEDED};
        return;
    }
    uint64_t reached = quorum_offset(facts, needed);
    bool is_moving = reached > confirmation->quorum_offset || reached >= facts->sent_offset;
    confirmation->quorum_offset = reached;
    confirmation->offset = MAX(confirmation->offset, reached);
    confirmation->stalled_us = is_moving ? 0 : confirmation->stalled_us + facts->elapsed_us;

    switch (confirmation->mode) {
    case CONFIRMATION_NOT_NEEDED:
        await_from(confirmation, facts->end_offset);
        break;
    case CONFIRMATION_AWAITED:
        if (confirmation->stalled_us >= facts->timeout_us)
            time_out(confirmation, facts->member_count);
        break;
    case CONFIRMATION_WAIVED:
        if (reached >= facts->recent_offset || facts->member_count > 1)
            await_from(confirmation, facts->end_offset);
        break;
    case CONFIRMATION_FAILING:
        if (reached >= facts->recent_offset)
            await_from(confirmation, reached);
        else if (facts->member_count == 1)
            confirmation->mode = CONFIRMATION_WAIVED;
        break;
    }
}

uint64_t confirmation_offset(const struct confirmation *confirmation) {
    bool waits = confirmation->mode == CONFIRMATION_AWAITED || confirmation->mode == CONFIRMATION_FAILING;
    return waits ? MAX(confirmation->offset, 1) : UINT64_MAX;
}
