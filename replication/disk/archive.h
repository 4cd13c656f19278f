/* The part of the log that is only in segments, read off the event loop. None of it needs a lock. */
#pragma once

#include "replication/replication.h"

struct disk;
struct fetch;

void *archive_run(void *argument);

/* The first offset that the backlog or the segments hold. */
uint64_t archive_start(struct disk *disk);
/* Offers nothing before this offset any more, so that a replica gets a full sync instead of damage. */
void archive_distrust(struct disk *disk, uint64_t offset);
/* Blocks. Returns how many bytes it read, and 0, after reporting why, if it could not. */
size_t archive_read(struct disk *disk, uint64_t offset, uint8_t *room, size_t size);

/* Starts to read at most size bytes, and wakes the host when it has. The caller owns the result. */
struct fetch *fetch_start(struct disk *disk, uint64_t offset, size_t size);
/* Returns whether it is over. If so, the bytes are the fetch's, and there are none if it failed. */
bool fetch_poll(struct fetch *fetch, struct payload *bytes);
/* At any stage. */
void fetch_destroy(struct fetch *fetch);
