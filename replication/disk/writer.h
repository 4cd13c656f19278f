/* Moves the log from the backlog to the last segment: all that has gathered, in one call. */
#pragma once

struct disk;

void *writer_run(void *argument);
/* One round, for when the thread has stopped. With the mutex held, which it lets go of meanwhile. */
void writer_flush(struct disk *disk);
