#include "replication/spool.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replication/allocate.h"

enum { KEPT_CAPACITY_BYTES = 4 << 20 };

static void resize(struct spool *spool, size_t capacity) {
    spool->data = allocated(realloc(spool->data, capacity));
    spool->capacity = capacity;
}

uint8_t *spool_reserve(struct spool *spool, size_t size) {
    assert(size > 0);
    if (spool->capacity - spool->size < size)
        resize(spool, MAX(spool->size + size, spool->capacity + spool->capacity / 2));
    return spool->data + spool->size;
}

void spool_append(struct spool *spool, const void *bytes, size_t size) {
    memcpy(spool_reserve(spool, size), bytes, size);
    spool->size += size;
}

void spool_consume(struct spool *spool, size_t size) {
    assert(size <= spool->size);
    if (size == 0)
        return;
    spool->size -= size;
    memmove(spool->data, spool->data + size, spool->size);
    if (spool->capacity > KEPT_CAPACITY_BYTES && spool->size <= KEPT_CAPACITY_BYTES / 2)
        resize(spool, KEPT_CAPACITY_BYTES);
}

void spool_release(struct spool *spool) {
    free(spool->data);
    *spool = (struct spool){0};
}
