/* Makes what is written durable, and keeps the state file. */
#pragma once

struct disk;

void *syncer_run(void *argument);
/* One round, for when the thread has stopped. With the mutex held, which it lets go of meanwhile. */
void syncer_flush(struct disk *disk);
