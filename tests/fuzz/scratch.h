/* An empty working directory for one input. It is in memory, where syncing costs nothing. */
#pragma once

#include "node/base/bytes.h"

struct scratch {
    char path[32];
    int former_directory;
};

struct scratch scratch_enter(void);
/* Removes it, and the files in it. */
void scratch_leave(const struct scratch *scratch);
void scratch_write(const char *name, struct bytes content);
