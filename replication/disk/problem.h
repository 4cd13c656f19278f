/* Why a step on the disk failed, for the operator. */
#pragma once

#include "replication/disk.h"

struct problem {
    char text[DISK_PROBLEM_BYTES]; /* Empty for none. */
};

/* Returns false, so that a failing step can end with it. */
__attribute__((format(printf, 2, 3))) bool problem_set(struct problem *problem, const char *format, ...);

static inline bool problem_exists(const struct problem *problem) {
    return problem->text[0] != '\0';
}
