#include "node/server/timeouts.h"

static void put(struct timeout **heap, size_t place, struct timeout *timeout) {
    heap[place] = timeout;
    timeout->place = place;
}

/* Fills a vacant place with the timeout, after moving the vacancy up or down to where that belongs. */
static void settle(struct timeouts *timeouts, size_t place, struct timeout *timeout) {
    struct timeout **heap = BUFFER_ITEMS(&timeouts->heap, struct timeout *);
    size_t count = BUFFER_COUNT(&timeouts->heap, struct timeout *);
    for (; place > 0 && heap[(place - 1) / 2]->ends_us > timeout->ends_us; place = (place - 1) / 2)
        put(heap, place, heap[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1]->ends_us < heap[child]->ends_us;
        if (heap[child]->ends_us >= timeout->ends_us)
            break;
        put(heap, place, heap[child]);
    }
    put(heap, place, timeout);
}

void timeouts_release(struct timeouts *timeouts) {
    buffer_release(&timeouts->heap);
}

void timeouts_add(struct timeouts *timeouts, struct timeout *timeout) {
    size_t place = BUFFER_COUNT(&timeouts->heap, struct timeout *);
    BUFFER_PUSH(&timeouts->heap, struct timeout *);
    settle(timeouts, place, timeout);
}

void timeouts_remove(struct timeouts *timeouts, const struct timeout *timeout) {
    timeouts->heap.size -= sizeof(struct timeout *);
    struct timeout *last =
        BUFFER_ITEMS(&timeouts->heap, struct timeout *)[BUFFER_COUNT(&timeouts->heap, struct timeout *)];
    if (last != timeout)
        settle(timeouts, timeout->place, last);
}

struct timeout *timeouts_earliest(const struct timeouts *timeouts) {
    return timeouts->heap.size > 0 ? BUFFER_ITEMS(&timeouts->heap, struct timeout *)[0] : NULL;
}
