#include "replication/history.h"

#include <string.h>
#include <sys/param.h>

struct history history_begin(struct id history_id, struct id epoch_id) {
    return (struct history){.id = history_id, .epoch_count = 1, .epochs = {{.number = 1, .id = epoch_id}}};
}

static struct epoch next_epoch(const struct history *history, struct id id, uint64_t start_offset) {
    uint64_t latest = history_latest(history)->number;
    return (struct epoch){.number = latest + 1, .id = id, .start_offset = start_offset};
}

void history_open_epoch(struct history *history, struct ballot ballot, struct id epoch_id,
                        uint64_t end_offset) {
    struct epoch epoch = next_epoch(history, epoch_id, end_offset);
    epoch.ballot = ballot;
    while (history->epoch_count > 0 && history_latest(history)->start_offset > end_offset)
        history->epoch_count--;
    if (history->epoch_count == HISTORY_MAX_EPOCHS)
        memmove(history->epochs, history->epochs + 1, --history->epoch_count * sizeof epoch);
    history->epochs[history->epoch_count++] = epoch;
}

void history_disown(struct history *history, struct id epoch_id, uint64_t end_offset) {
    history->epochs[0] = next_epoch(history, epoch_id, end_offset);
    history->epoch_count = 1;
}

/* The epoch that wrote the last byte: a later, still empty one is known to fewer nodes. */
static const struct epoch *last_writer(const struct history *history, uint64_t end_offset) {
    size_t i = history->epoch_count - 1;
    while (i > 0 && history->epochs[i].start_offset >= end_offset)
        i--;
    return &history->epochs[i];
}

struct position history_position(const struct history *history, uint64_t end_offset) {
    return (struct position){.epoch_id = last_writer(history, end_offset)->id, .offset = end_offset};
}

struct log_rank history_rank(const struct history *history, uint64_t end_offset) {
    const struct epoch *epoch = last_writer(history, end_offset);
    return (struct log_rank){epoch->ballot, epoch->number, end_offset};
}

/* Returns epoch_count for an unknown epoch. */
static size_t find_epoch(const struct history *history, struct id id) {
    size_t i = 0;
    while (i < history->epoch_count && !id_equals(history->epochs[i].id, id))
        i++;
    return i;
}

static uint64_t epoch_end(const struct history *history, size_t index) {
    return index + 1 < history->epoch_count ? history->epochs[index + 1].start_offset : UINT64_MAX;
}

bool history_equals(const struct history *a, const struct history *b) {
    bool is_equal = id_equals(a->id, b->id) && a->epoch_count == b->epoch_count;
    for (size_t i = 0; is_equal && i < a->epoch_count; i++)
        is_equal = id_equals(a->epochs[i].id, b->epochs[i].id);
    return is_equal;
}

uint64_t history_shared_end(const struct history *ours, const struct history *theirs) {
    for (size_t i = ours->epoch_count; i-- > 0;) {
        size_t match = find_epoch(theirs, ours->epochs[i].id);
        if (match < theirs->epoch_count)
            return MIN(epoch_end(ours, i), epoch_end(theirs, match));
    }
    return ours->epochs[0].start_offset;
}

bool history_contains(const struct history *history, struct position position) {
    size_t i = find_epoch(history, position.epoch_id);
    if (i == history->epoch_count || position.offset < history->epochs[i].start_offset)
        return false;
    return position.offset <= epoch_end(history, i);
}

enum sync_verdict history_judge(const struct history *history, struct log_extent log,
                                const struct sync_request *request) {
    if (request->requires_history && !id_equals(request->required_history_id, history->id))
        return SYNC_REFUSE;
    if (!log.is_logging || find_epoch(history, request->position.epoch_id) == history->epoch_count)
        return SYNC_FULL_UNRELATED;
    if (!history_contains(history, request->position) || request->position.offset > log.end)
        return SYNC_FULL_DIVERGED;
    return request->position.offset < log.start ? SYNC_FULL_TOO_OLD : SYNC_RESUME;
}
