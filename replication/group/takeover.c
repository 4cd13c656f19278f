#include "replication/group/takeover.h"

#include <sys/param.h>

static struct canvass *find(struct takeover *takeover, struct id id) {
    for (size_t i = 0; i < takeover->count; i++)
        if (id_equals(takeover->list[i].member.id, id))
            return &takeover->list[i];
    return NULL;
}

static void add_members(struct takeover *takeover, const struct members *members, uint64_t now_us) {
    for (size_t i = 0; i < members->count && takeover->count < MAX_MEMBERS; i++) {
        const struct member *member = &members->list[i];
        if (!id_equals(member->id, takeover->self) && find(takeover, member->id) == NULL)
            takeover->list[takeover->count++] =
                (struct canvass){.member = *member, .awaited_until_us = now_us + TAKEOVER_PATIENCE_US};
    }
}

void takeover_begin(struct takeover *takeover, enum takeover_cause cause, struct id self,
                    const struct members *members, const struct old_primary *old_primary, uint64_t now_us) {
    *takeover = (struct takeover){.cause = cause, .self = self};
    if (old_primary != NULL) {
        uint64_t silent_from_us = old_primary->heard_us > 0 ? old_primary->heard_us + PRIMARY_SILENCE_US : 0;
        takeover->list[takeover->count++] = (struct canvass){
            .member = old_primary->member,
            .is_old_primary = true,
            .awaited_until_us = cause == TAKEOVER_HANDED ? now_us + TAKEOVER_PATIENCE_US : silent_from_us};
    }
    add_members(takeover, members, now_us);
}

void takeover_repeat(struct takeover *takeover, uint64_t now_us) {
    for (struct canvass *canvass = takeover->list; canvass < takeover->list + takeover->count; canvass++) {
        /* There has been a later primary than the one that we knew, which may since have become its replica.
         */
        canvass->is_old_primary = canvass->is_heard = false;
        canvass->awaited_until_us = now_us + TAKEOVER_PATIENCE_US;
    }
}

void takeover_on_answer(struct takeover *takeover, struct id member_id, const struct fence_answer *answer,
                        struct log_rank own_rank, uint64_t now_us) {
    struct canvass *canvass = find(takeover, member_id);
    if (canvass == NULL)
        return;
    if (answer->verdict == FENCE_FOREIGN) {
        canvass->awaited_until_us = 0;
        return;
    }
    canvass->is_heard = true;
    canvass->rank = answer->rank;
    takeover->group_time_us = MAX(takeover->group_time_us, answer->group_time_us);
    /* A longer log may know of members that ours does not. */
    if (log_rank_compare(answer->rank, own_rank) > 0)
        add_members(takeover, &answer->members, now_us);
}

void takeover_on_unreachable(struct takeover *takeover, struct id member_id) {
    struct canvass *canvass = find(takeover, member_id);
    /* A replica keeps its second: it may be restarting, with the only copy of a write. */
    if (canvass != NULL && canvass->is_old_primary)
        canvass->awaited_until_us = 0;
}

void takeover_give_up_on(struct takeover *takeover, struct id member_id) {
    struct canvass *canvass = find(takeover, member_id);
    canvass->is_heard = false;
    canvass->awaited_until_us = 0;
}

/* A primary that hands over has stopped writing, and has all that its replicas have. */
static bool has_whole_log(const struct takeover *takeover) {
    return takeover->cause == TAKEOVER_HANDED && takeover->list[0].is_old_primary &&
           takeover->list[0].is_heard;
}

struct takeover_step takeover_next(const struct takeover *takeover, struct log_rank own_rank,
                                   uint64_t now_us) {
    struct takeover_step step = {.action = TAKEOVER_ENDS};
    struct log_rank longest = own_rank;
    for (const struct canvass *canvass = takeover->list; canvass < takeover->list + takeover->count;
         canvass++) {
        if (!canvass->is_heard && now_us < canvass->awaited_until_us && !has_whole_log(takeover))
            return (struct takeover_step){.action = TAKEOVER_WAITS};
        if (canvass->is_heard && log_rank_compare(canvass->rank, longest) > 0) {
            longest = canvass->rank;
            step = (struct takeover_step){TAKEOVER_FETCHES, &canvass->member};
        }
    }
    return step;
}

size_t takeover_count_unheard(const struct takeover *takeover) {
    size_t count = 0;
    for (size_t i = 0; i < takeover->count; i++)
        count += !takeover->list[i].is_heard && !takeover->list[i].is_old_primary;
    return has_whole_log(takeover) ? 0 : count;
}
