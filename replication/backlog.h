/* The latest records of the log, in memory. It has a lock of its own, so that replicas are fed from it while
 * other threads append.
 *
 * It holds whole records, and at least its limit once that much has been written. The latest record that
 * alone exceeds the limit does not count, or it would push out what the replicas have yet to read before it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#include "replication/record.h"

struct backlog;

/* Empty, at offset 0. The caller owns the result. */
struct backlog *backlog_create(size_t limit_bytes);
void backlog_destroy(struct backlog *backlog);

/* Whatever the limit, it keeps all from kept_offset on. */
void backlog_set_limit(struct backlog *backlog, size_t limit_bytes, uint64_t kept_offset);
/* Empties it, to go on from another offset. */
void backlog_restart(struct backlog *backlog, uint64_t offset);
void backlog_append(struct backlog *backlog, const uint8_t header[RECORD_HEADER_BYTES], const void *payload);

/* Copies bytes from before the end. Returns false if the first of them is gone. */
bool backlog_read(struct backlog *backlog, uint64_t offset, uint8_t *room, size_t size);

/* Points runs at bytes that are being kept, without copying them. Returns how many it used, which may reach
 * only part of the way. */
size_t backlog_lend(struct backlog *backlog, uint64_t offset, uint64_t end, struct iovec *runs,
                    size_t max_runs);

/* These take no lock. */
uint64_t backlog_start(const struct backlog *backlog);
uint64_t backlog_end(const struct backlog *backlog);
size_t backlog_memory_bytes(const struct backlog *backlog);
