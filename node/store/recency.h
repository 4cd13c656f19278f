/* When each key last changed, by marks that the owner of the store gives out in rising order. Keys share
 * slots, so a key may seem to have changed later than it did, but never earlier. All zeroes is empty and off.
 */
#pragma once

#include <stdint.h>
#include <sys/param.h>

enum { RECENCY_SLOTS = 1 << 14 };

struct recency {
    uint64_t next_mark; /* For the changes from now on; 0 to note none. */
    uint64_t latest_mark;
    uint64_t floor_mark; /* Of the last change to a whole database. */
    uint64_t marks[RECENCY_SLOTS];
};

static inline void recency_note_key(struct recency *recency, uint64_t hash) {
    recency->marks[hash % RECENCY_SLOTS] = recency->latest_mark = recency->next_mark;
}

static inline void recency_note_all(struct recency *recency) {
    recency->floor_mark = recency->latest_mark = recency->next_mark;
}

/* Makes every key seem to have changed at this mark, or later. */
static inline void recency_raise_floor(struct recency *recency, uint64_t mark) {
    recency->floor_mark = MAX(recency->floor_mark, mark);
    recency->latest_mark = MAX(recency->latest_mark, mark);
}

static inline uint64_t recency_of(const struct recency *recency, uint64_t hash) {
    return MAX(recency->marks[hash % RECENCY_SLOTS], recency->floor_mark);
}
