#include "replication/backlog.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replication/allocate.h"

enum { CHUNK_BYTES = 64 * 1024, FIRST_RING_SLOTS = 16 };

struct backlog {
    pthread_mutex_t mutex;
    size_t limit_bytes;
    uint64_t kept_offset;
    _Atomic uint64_t start, end;
    uint64_t oversized_offset, oversized_bytes; /* The record that does not count. */

    /* Chunk n holds the offsets from n * CHUNK_BYTES, and lies in slot n modulo ring_slots. */
    uint8_t **ring;
    size_t ring_slots; /* A power of two. */
    uint64_t first_chunk;
    _Atomic size_t chunk_count;
};

static uint8_t **slot(const struct backlog *backlog, uint64_t chunk) {
    return &backlog->ring[chunk & (backlog->ring_slots - 1)];
}

static void grow_ring(struct backlog *backlog) {
    size_t slots = backlog->ring_slots * 2;
    uint8_t **ring = allocate_zeroed(slots * sizeof *ring);
    for (uint64_t chunk = backlog->first_chunk; chunk < backlog->first_chunk + backlog->chunk_count; chunk++)
        ring[chunk & (slots - 1)] = *slot(backlog, chunk);
    free(backlog->ring);
    backlog->ring = ring;
    backlog->ring_slots = slots;
}

static void add_chunks_up_to(struct backlog *backlog, uint64_t offset) {
    while ((backlog->first_chunk + backlog->chunk_count) * CHUNK_BYTES < offset) {
        if (backlog->chunk_count == backlog->ring_slots)
            grow_ring(backlog);
        *slot(backlog, backlog->first_chunk + backlog->chunk_count) = allocated(malloc(CHUNK_BYTES));
        backlog->chunk_count++;
    }
}

static void free_chunks_before(struct backlog *backlog, uint64_t chunk) {
    for (; backlog->first_chunk < chunk; backlog->chunk_count--)
        free(*slot(backlog, backlog->first_chunk++));
}

/* Finds an offset, and says how many of the wanted bytes lie together there. */
static size_t locate(const struct backlog *backlog, uint64_t offset, size_t wanted, uint8_t **bytes) {
    *bytes = *slot(backlog, offset / CHUNK_BYTES) + offset % CHUNK_BYTES;
    return MIN(wanted, CHUNK_BYTES - offset % CHUNK_BYTES);
}

static void copy_in(struct backlog *backlog, uint64_t offset, const uint8_t *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        uint8_t *room = NULL;
        size_t run = locate(backlog, offset + done, size - done, &room);
        memcpy(room, bytes + done, run);
        done += run;
    }
}

static void copy_out(const struct backlog *backlog, uint64_t offset, uint8_t *room, size_t size) {
    for (size_t done = 0; done < size;) {
        uint8_t *bytes = NULL;
        size_t run = locate(backlog, offset + done, size - done, &bytes);
        memcpy(room + done, bytes, run);
        done += run;
    }
}

static uint64_t counted_bytes_from(const struct backlog *backlog, uint64_t offset) {
    return backlog->end - offset - (offset <= backlog->oversized_offset ? backlog->oversized_bytes : 0);
}

static void trim(struct backlog *backlog) {
    uint64_t start = backlog->start;
    while (counted_bytes_from(backlog, start) > backlog->limit_bytes) {
        uint8_t header[RECORD_HEADER_BYTES];
        copy_out(backlog, start, header, sizeof header);
        uint64_t next = start + record_size(header);
        if (next > backlog->kept_offset || counted_bytes_from(backlog, next) < backlog->limit_bytes)
            break;
        start = next;
    }
    atomic_store_explicit(&backlog->start, start, memory_order_release);
    free_chunks_before(backlog, start / CHUNK_BYTES);
}

struct backlog *backlog_create(size_t limit_bytes) {
    struct backlog *backlog = allocate_zeroed(sizeof *backlog);
    pthread_mutex_init(&backlog->mutex, NULL);
    backlog->ring_slots = FIRST_RING_SLOTS;
    backlog->ring = allocate_zeroed(FIRST_RING_SLOTS * sizeof *backlog->ring);
    backlog_set_limit(backlog, limit_bytes, UINT64_MAX);
    return backlog;
}

void backlog_destroy(struct backlog *backlog) {
    backlog_restart(backlog, 0);
    pthread_mutex_destroy(&backlog->mutex);
    free(backlog->ring);
    free(backlog);
}

void backlog_set_limit(struct backlog *backlog, size_t limit_bytes, uint64_t kept_offset) {
    pthread_mutex_lock(&backlog->mutex);
    backlog->kept_offset = kept_offset;
    backlog->limit_bytes = MAX(limit_bytes, 1);
    trim(backlog);
    pthread_mutex_unlock(&backlog->mutex);
}

void backlog_restart(struct backlog *backlog, uint64_t offset) {
    pthread_mutex_lock(&backlog->mutex);
    free_chunks_before(backlog, backlog->first_chunk + backlog->chunk_count);
    backlog->first_chunk = offset / CHUNK_BYTES;
    backlog->start = offset;
    backlog->end = offset;
    backlog->oversized_bytes = 0;
    pthread_mutex_unlock(&backlog->mutex);
}

void backlog_append(struct backlog *backlog, const uint8_t header[RECORD_HEADER_BYTES], const void *payload) {
    size_t size = record_size(header);
    pthread_mutex_lock(&backlog->mutex);
    uint64_t offset = backlog->end;
    add_chunks_up_to(backlog, offset + size);
    copy_in(backlog, offset, header, RECORD_HEADER_BYTES);
    copy_in(backlog, offset + RECORD_HEADER_BYTES, payload, size - RECORD_HEADER_BYTES);
    backlog->end = offset + size;
    if (size > backlog->limit_bytes) {
        backlog->oversized_offset = offset;
        backlog->oversized_bytes = size;
    }
    trim(backlog);
    pthread_mutex_unlock(&backlog->mutex);
}

bool backlog_read(struct backlog *backlog, uint64_t offset, uint8_t *room, size_t size) {
    pthread_mutex_lock(&backlog->mutex);
    assert(offset + size <= backlog->end);
    bool is_held = offset >= backlog->start;
    if (is_held)
        copy_out(backlog, offset, room, size);
    pthread_mutex_unlock(&backlog->mutex);
    return is_held;
}

size_t backlog_lend(struct backlog *backlog, uint64_t offset, uint64_t end, struct iovec *runs,
                    size_t max_runs) {
    size_t count = 0;
    pthread_mutex_lock(&backlog->mutex);
    assert(offset >= backlog->kept_offset && offset >= backlog->start && end <= backlog->end);
    for (; offset < end && count < max_runs; offset += runs[count++].iov_len) {
        uint8_t *bytes = NULL;
        runs[count].iov_len = locate(backlog, offset, end - offset, &bytes);
        runs[count].iov_base = bytes;
    }
    pthread_mutex_unlock(&backlog->mutex);
    return count;
}

uint64_t backlog_start(const struct backlog *backlog) {
    return backlog->start;
}

uint64_t backlog_end(const struct backlog *backlog) {
    return backlog->end;
}

size_t backlog_memory_bytes(const struct backlog *backlog) {
    return backlog->chunk_count * CHUNK_BYTES;
}
