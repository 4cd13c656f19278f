/* A background thread that runs jobs in the order given. */
#pragma once

#include <stddef.h>

struct worker;

/* The caller owns the result. The name shows in ps and top. */
struct worker *worker_create(const char *name);
/* Finishes the jobs that are waiting first. */
void worker_destroy(struct worker *worker);
/* From any thread. The job takes over its argument. */
void worker_submit(struct worker *worker, void (*job)(void *argument), void *argument);
/* Jobs that are waiting or running. */
size_t worker_pending(struct worker *worker);
