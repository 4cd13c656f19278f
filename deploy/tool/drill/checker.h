/* One run of `lapse check` inside a stack's network. */
#pragma once

#include "deploy/tool/drill/stack.h"

struct result {
    int64_t anomalies, lost_writes, downtime_ms, failovers, omissions;
    struct buffer text, page; /* The checker's own reports. The caller releases them. */
};

/* Returns true once it is writing. Either way, checker_finish() or checker_abandon() must follow. */
bool checker_start(struct program *checker, const struct stack *stack);
/* Puts a line on the timeline and on standard error. The kind is "fault", "heal" or "note". */
PRINTF_LIKE(3) void checker_mark(struct program *checker, const char *kind, const char *format, ...);
/* Complains unless it gives a verdict. */
bool checker_finish(struct program *checker, const struct stack *stack, struct result *result);
void checker_abandon(struct program *checker);
