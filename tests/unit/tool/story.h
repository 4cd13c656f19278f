/* Writes a history of one key by hand. Times are in ms, the tolerance is 10, and a write takes 2. */
#pragma once

#include "deploy/tool/check/verdict.h"

enum { A, B, C, NIL = -1, LONG = 1000000 };

struct story {
    struct history history;
    struct verdict *verdict;
    int primary;
    uint32_t term, key;
};

/* cmocka fixtures. A story starts with A as the primary, and batch 1 acknowledged at 0. */
int story_begin(void **state);
int story_end(void **state);

/* Each of these is one batch. The result may be edited until the next call. */
struct operation *story_write(struct story *story, int at_ms, enum operation_kind kind, int ttl_ms,
                              enum outcome outcome);
void story_fail_over(struct story *story, int at_ms, int node);
/* Ends the audit of the primary, to whose events the checker has listened since from_ms. */
void story_close(struct story *story, int at_ms, int from_ms);

struct operation *story_read(struct story *story, int at_ms, int node, uint32_t marker, int64_t value);
struct operation *story_final_read(struct story *story, int at_ms, int node, uint32_t marker, int64_t value);
void story_event(struct story *story, int at_ms, int node);

/* Judges the history so far. Returns a bit for each kind of anomaly found. */
unsigned story_judge(struct story *story);
