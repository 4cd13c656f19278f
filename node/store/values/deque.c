#include "node/store/values/deque.h"

#include <assert.h>

#include "node/base/macros.h"
#include "node/base/memory.h"

enum { ALIGNMENT = 8, SPARE_FRACTION = 32, KEPT_BYTES = 256 };

struct deque deque_create(size_t capacity, bool grows_at_front) {
    capacity = memory_rounded(capacity);
    assert(capacity <= UINT32_MAX);
    return (struct deque){memory_allocate(capacity), grows_at_front ? (uint32_t)capacity : 0, 0,
                          (uint32_t)capacity};
}

struct deque deque_copy(const struct deque *deque) {
    struct deque copy = deque_create(deque->size, false);
    memcpy(copy.block, deque_data(deque), deque->size);
    copy.size = deque->size;
    return copy;
}

void deque_fit(struct deque *deque) {
    if (memory_rounded(deque->size) >= deque->capacity)
        return;
    struct deque fitted = deque_copy(deque);
    free(deque->block);
    *deque = fitted;
}

/* Opens a gap in a new block. Most of the spare room goes to the end that is nearer to the gap. */
static void regrow(struct deque *deque, size_t offset, size_t gap, size_t ample_bytes) {
    size_t size = deque->size + gap, after = deque->size - offset;
    size_t roomy = size + size / SPARE_FRACTION;
    struct deque grown = deque_create(roomy <= ample_bytes ? roomy : size, false);
    size_t spare = grown.capacity - size;
    grown.start = (uint32_t)((offset < after ? spare - spare / 8 : spare / 8) / ALIGNMENT * ALIGNMENT);
    grown.size = (uint32_t)size;
    memcpy(deque_data(&grown), deque_data(deque), offset);
    memcpy(deque_data(&grown) + offset + gap, deque_data(deque) + offset, after);
    free(deque->block);
    *deque = grown;
}

/* This and the next move whichever side is shorter. */
static void open_gap(struct deque *deque, size_t offset, size_t gap, size_t ample_bytes) {
    char *data = deque_data(deque);
    size_t after = deque->size - offset;
    if (offset <= after && gap <= deque->start) {
        if (offset > 0)
            memmove(data - gap, data, offset);
        deque->start -= (uint32_t)gap;
    } else if (offset >= after && gap <= deque->capacity - deque->start - deque->size) {
        if (after > 0)
            memmove(data + offset + gap, data + offset, after);
    } else {
        regrow(deque, offset, gap, ample_bytes);
        return;
    }
    deque->size += (uint32_t)gap;
}

static void close_gap(struct deque *deque, size_t offset, size_t gap) {
    char *data = deque_data(deque);
    size_t after = deque->size - offset - gap;
    if (offset < after) {
        if (offset > 0)
            memmove(data + gap, data, offset);
        deque->start += (uint32_t)gap;
    } else if (after > 0) {
        memmove(data + offset, data + offset + gap, after);
    }
    deque->size -= (uint32_t)gap;
    if (UNLIKELY(deque->size < deque->capacity / 4 && deque->capacity > KEPT_BYTES))
        deque_fit(deque);
}

char *deque_splice(struct deque *deque, size_t offset, size_t removed, size_t added, size_t ample_bytes) {
    assert(offset + removed <= deque->size);
    if (added > removed)
        open_gap(deque, offset + removed, added - removed, ample_bytes);
    else if (added < removed)
        close_gap(deque, offset + added, removed - added);
    return deque_data(deque) + offset;
}
