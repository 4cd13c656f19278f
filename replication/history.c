#include "replication/history.h"

#include <string.h>

bool id_equals(struct id a, struct id b) {
    return memcmp(a.bytes, b.bytes, ID_BYTES) == 0;
}

struct history history_begin(struct id history_id, struct id epoch_id) {
    return (struct history){.id = history_id, .epoch_count = 1, .epochs = {{.number = 1, .id = epoch_id}}};
}

static struct epoch next_epoch(const struct history *history, struct id id, uint64_t start_offset) {
    uint64_t latest = history->epochs[history->epoch_count - 1].number;
    return (struct epoch){.number = latest + 1, .id = id, .start_offset = start_offset};
}

void history_open_epoch(struct history *history, struct id epoch_id, uint64_t end_offset) {
    struct epoch epoch = next_epoch(history, epoch_id, end_offset);
    while (history->epoch_count > 0 && history->epochs[history->epoch_count - 1].start_offset > end_offset)
        history->epoch_count--;
    if (history->epoch_count == HISTORY_MAX_EPOCHS)
        memmove(history->epochs, history->epochs + 1, --history->epoch_count * sizeof epoch);
    history->epochs[history->epoch_count++] = epoch;
}

void history_disown(struct history *history, struct id epoch_id, uint64_t end_offset) {
    history->epochs[0] = next_epoch(history, epoch_id, end_offset);
    history->epoch_count = 1;
}

/* Names the epoch that wrote the last byte: a later, still empty one is known to fewer nodes. */
struct position history_position(const struct history *history, uint64_t end_offset) {
    size_t i = history->epoch_count - 1;
    while (i > 0 && history->epochs[i].start_offset >= end_offset)
        i--;
    return (struct position){.epoch_id = history->epochs[i].id, .offset = end_offset};
}

/* Returns epoch_count for an unknown epoch. */
static size_t find_epoch(const struct history *history, struct id id) {
    size_t i = 0;
    while (i < history->epoch_count && !id_equals(history->epochs[i].id, id))
        i++;
    return i;
}

bool history_contains(const struct history *history, struct position position) {
    size_t i = find_epoch(history, position.epoch_id);
    if (i == history->epoch_count || position.offset < history->epochs[i].start_offset)
        return false;
    return i + 1 == history->epoch_count || position.offset <= history->epochs[i + 1].start_offset;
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
