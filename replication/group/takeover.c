#include "replication/group/takeover.h"

#include <sys/param.h>

enum { TOUCH_US = 2 * TAKEOVER_POLL_US, LONGEST_GAP_US = TAKEOVER_POLL_US };

static struct canvass *find(struct takeover *takeover, struct id id) {
    for (size_t i = 0; i < takeover->count; i++)
        if (id_equals(takeover->list[i].member.id, id))
            return &takeover->list[i];
    return NULL;
}

/* One other node's silence cannot be told from our own isolation, so a group of two does not wait to know. */
static bool needs_answers(const struct takeover *takeover) {
    return takeover->count > 1 && !takeover->may_go_alone;
}

uint64_t takeover_patience_us(const struct takeover *takeover, uint64_t now_us) {
    uint64_t in_touch_until_us = needs_answers(takeover) ? takeover->answered_us + TOUCH_US : now_us;
    return MIN(now_us, in_touch_until_us) - takeover->paused_us;
}

bool takeover_is_out_of_touch(const struct takeover *takeover, uint64_t now_us) {
    return needs_answers(takeover) && now_us >= takeover->answered_us + TAKEOVER_PATIENCE_US;
}

static void note_touch(struct takeover *takeover, uint64_t now_us) {
    takeover->paused_us = now_us - takeover_patience_us(takeover, now_us);
    takeover->answered_us = now_us;
}

static uint64_t deadline_us(const struct takeover *takeover, uint64_t now_us) {
    return takeover_patience_us(takeover, now_us) + TAKEOVER_PATIENCE_US;
}

static void add_members(struct takeover *takeover, const struct members *members, uint64_t now_us) {
    uint64_t until_us = deadline_us(takeover, now_us);
    for (size_t i = 0; i < members->count && takeover->count < MAX_MEMBERS; i++) {
        const struct member *member = &members->list[i];
        if (!id_equals(member->id, takeover->self) && find(takeover, member->id) == NULL)
            takeover->list[takeover->count++] =
                (struct canvass){.member = *member, .awaited_until_us = until_us};
    }
}

void takeover_begin(struct takeover *takeover, enum takeover_cause cause, struct id self,
                    const struct members *members, const struct old_primary *old_primary, uint64_t now_us) {
    *takeover = (struct takeover){
        .cause = cause, .self = self, .began_us = now_us, .attended_us = now_us, .answered_us = now_us};
    if (old_primary != NULL) {
        uint64_t silent_from_us = old_primary->heard_us + PRIMARY_SILENCE_US;
        takeover->list[takeover->count++] = (struct canvass){
            .member = old_primary->member,
            .is_old_primary = true,
            .awaited_until_us = cause == TAKEOVER_HANDED ? now_us + TAKEOVER_PATIENCE_US : silent_from_us};
    }
    add_members(takeover, members, now_us);
}

void takeover_repeat(struct takeover *takeover, uint64_t now_us) {
    note_touch(takeover, now_us);
    takeover->has_whole_log = false;
    for (struct canvass *canvass = takeover->list; canvass < takeover->list + takeover->count; canvass++) {
        /* There has been a later primary than the one that we knew, which may since have become its replica.
         */
        canvass->is_old_primary = canvass->is_heard = false;
        canvass->awaited_until_us = deadline_us(takeover, now_us);
    }
}

void takeover_attend(struct takeover *takeover, uint64_t now_us) {
    uint64_t gap_us = now_us - takeover->attended_us;
    takeover->attended_us = now_us;
    if (gap_us <= LONGEST_GAP_US)
        return;
    uint64_t excused_us = gap_us - LONGEST_GAP_US;
    takeover->paused_us += excused_us;
    takeover->answered_us = MIN(takeover->answered_us + excused_us, now_us);
    struct canvass *first = &takeover->list[0];
    if (takeover->count > 0 && first->is_old_primary && first->awaited_until_us > 0)
        first->awaited_until_us += excused_us;
}

static uint64_t time_at(struct clock_sample sample, uint64_t now_us) {
    return sample.group_us > 0 ? sample.group_us + (now_us - sample.local_us) : 0;
}

static void note_time(struct takeover *takeover, const struct fence_answer *answer, uint64_t now_us) {
    struct clock_sample *latest = answer->is_time_guessed ? &takeover->guessed_time : &takeover->known_time;
    if (answer->group_time_us > time_at(*latest, now_us))
        *latest = (struct clock_sample){now_us, answer->group_time_us};
}

uint64_t takeover_group_time_us(const struct takeover *takeover, const struct group_clock *own,
                                uint64_t now_us) {
    uint64_t own_us = group_clock_read(own, now_us);
    uint64_t known_us = time_at(takeover->known_time, now_us);
    if (known_us == 0)
        return own->is_guess ? MAX(own_us, time_at(takeover->guessed_time, now_us)) : own_us;
    /* The answer may have been on its way ever since the takeover began. */
    uint64_t highest_us = takeover->known_time.group_us + (now_us - takeover->began_us);
    bool is_wrong = own->is_guess && own_us > highest_us + CLOCK_GUESS_TOLERANCE_US;
    return is_wrong ? known_us : MAX(own_us, known_us);
}

void takeover_on_answer(struct takeover *takeover, struct id member_id, const struct fence_answer *answer,
                        struct log_rank own_rank, uint64_t now_us) {
    struct canvass *canvass = find(takeover, member_id);
    if (canvass == NULL)
        return;
    note_touch(takeover, now_us);
    if (answer->verdict == FENCE_FOREIGN) {
        canvass->is_heard = false;
        canvass->awaited_until_us = 0;
        return;
    }
    canvass->is_heard = true;
    canvass->rank = answer->rank;
    takeover->has_whole_log |=
        takeover->cause == TAKEOVER_HANDED && canvass->is_old_primary && answer->was_primary;
    note_time(takeover, answer, now_us);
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

void takeover_on_follower(struct takeover *takeover, uint64_t heard_us) {
    if (!takeover_is_out_of_touch(takeover, heard_us))
        return;
    takeover_repeat(takeover, heard_us);
    takeover->may_go_alone = true;
}

void takeover_forget(struct takeover *takeover, struct id member_id) {
    struct canvass *canvass = find(takeover, member_id);
    if (canvass != NULL)
        memmove(canvass, canvass + 1,
                (size_t)(takeover->list + --takeover->count - canvass) * sizeof *canvass);
}

void takeover_give_up_on(struct takeover *takeover, struct id member_id) {
    struct canvass *canvass = find(takeover, member_id);
    canvass->is_heard = takeover->has_whole_log = false;
    canvass->awaited_until_us = 0;
}

struct takeover_step takeover_next(const struct takeover *takeover, struct log_rank own_rank,
                                   uint64_t now_us) {
    struct takeover_step step = {.action = TAKEOVER_ENDS};
    struct log_rank longest = own_rank;
    for (const struct canvass *canvass = takeover->list; canvass < takeover->list + takeover->count;
         canvass++) {
        uint64_t time_us = canvass->is_old_primary ? now_us : takeover_patience_us(takeover, now_us);
        if (!canvass->is_heard && time_us < canvass->awaited_until_us && !takeover->has_whole_log)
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
    return takeover->has_whole_log ? 0 : count;
}
