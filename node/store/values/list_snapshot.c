/* A part-sent list is the whole list less one gap, which each chunk narrows from the front. Pushes fall
 * outside the gap and are passed on at once, so no rate of them can keep the snapshot from ending. */
#include "node/store/values/list_snapshot.h"

#include "node/store/values/list.h"
#include "node/store/values/value_kind.h"

/* The indexes that are not sent. */
struct gap {
    size_t start, end;
};

static uint64_t cursor_of(struct gap gap) {
    return (uint64_t)(gap.start + 1) << 32 | gap.end;
}

static struct gap gap_of(uint64_t cursor) {
    return (struct gap){(cursor >> 32) - 1, (uint32_t)cursor};
}

uint64_t list_record(const struct entry *entry, uint64_t cursor, const struct change *to,
                     struct recorder *recorder) {
    struct gap gap = cursor != 0 ? gap_of(cursor) : (struct gap){0, list_length(entry)};
    size_t goal =
        entry->is_outside ? recorder_size(recorder) + SNAPSHOT_CHUNK_BYTES + to->key.size : SIZE_MAX;
    struct list_iterator iterator = list_iterate(entry, gap.start);
    struct element element;
    while (gap.start < gap.end && recorder_size(recorder) < goal && list_next(&iterator, &element))
        recorder_add(recorder, &(struct change){.kind = CHANGE_LIST_INSERT,
                                                .db = to->db,
                                                .key = to->key,
                                                .value = element.text,
                                                .number = gap.start++});
    return gap.start < gap.end ? cursor_of(gap) : 0;
}

/* How many of the elements that the change covers lie before the index. */
static size_t covered_before(const struct change *change, size_t index) {
    size_t reach = index > change->number ? index - change->number : 0;
    return reach < change->count ? reach : change->count;
}

/* How many of the elements that the change removes lie before the index. */
static size_t removed_before(const struct entry *entry, const struct change *change, size_t index) {
    size_t left = covered_before(change, index);
    if (change->kind == CHANGE_LIST_REMOVE)
        return left;
    struct encoded_element unwanted = element_encode(change->value);
    struct list_iterator iterator = list_iterate(entry, change->number);
    size_t removed = 0;
    for (size_t passed; (passed = list_search(&iterator, &unwanted, left, false)) < left; left -= passed + 1)
        removed++;
    return removed;
}

/* Where an index of the list falls in the part that is sent. */
static size_t sent_index(struct gap gap, size_t index) {
    if (index >= gap.end)
        return index - (gap.end - gap.start);
    return index < gap.start ? index : gap.start;
}

uint64_t list_follow(const struct entry *entry, uint64_t cursor, const struct change *change,
                     struct recorder *recorder) {
    struct gap gap = gap_of(cursor);
    size_t index = change->number;
    struct change sent = *change;
    sent.number = sent_index(gap, index);
    bool is_sent;
    if (change->kind == CHANGE_LIST_INSERT) {
        is_sent = index <= gap.start || index >= gap.end;
        gap.end += index <= gap.start || index < gap.end;
        gap.start += index <= gap.start;
    } else if (change->kind == CHANGE_LIST_REPLACE) {
        is_sent = index < gap.start || index >= gap.end;
    } else {
        sent.count = sent_index(gap, index + change->count) - sent.number;
        is_sent = sent.count > 0;
        gap.start -= removed_before(entry, change, gap.start);
        gap.end -= removed_before(entry, change, gap.end);
    }
    if (is_sent)
        recorder_add(recorder, &sent);
    return cursor_of(gap);
}
