/* Where a log comes from, and whether one log continues another. No I/O, and random ids are passed in.
 *
 * A history begins with a fresh primary. Each promotion or restart of one opens an epoch. Only one node ever
 * writes in an epoch, so two logs that reach the same offset in the same epoch are equal up to there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replication/group/ballot.h"

enum { HISTORY_MAX_EPOCHS = 64 };

struct epoch {
    uint64_t number;
    struct id id;
    uint64_t start_offset;
    struct ballot ballot; /* Under which it was written. */
};

struct history {
    struct id id;
    size_t epoch_count;                      /* At least 1. */
    struct epoch epochs[HISTORY_MAX_EPOCHS]; /* The latest, oldest first. */
};

/* The end of a log. */
struct position {
    struct id epoch_id;
    uint64_t offset;
};

/* What a replica asks for. */
struct sync_request {
    struct position position;
    bool requires_history;
    struct id required_history_id;
};

/* What a primary has to offer. */
struct log_extent {
    bool is_logging; /* If not, there are writes that no offset counts. */
    uint64_t start, end;
};

enum sync_verdict {
    SYNC_RESUME,
    SYNC_FULL_UNRELATED, /* Its epoch is not one of ours. */
    SYNC_FULL_DIVERGED,  /* It has more of that epoch than we do. */
    SYNC_FULL_TOO_OLD,   /* The backlog does not reach it. */
    SYNC_REFUSE,         /* It holds the data of another history. */
};

static inline const struct epoch *history_latest(const struct history *history) {
    return &history->epochs[history->epoch_count - 1];
}

struct history history_begin(struct id history_id, struct id epoch_id);
/* Opens an epoch at the end of our log. Epochs that the log never reached are forgotten. */
void history_open_epoch(struct history *history, struct ballot ballot, struct id epoch_id,
                        uint64_t end_offset);
/* For data that no longer matches the log: it stays in the history, but nothing resumes from it or onto it.
 */
void history_disown(struct history *history, struct id epoch_id, uint64_t end_offset);

bool history_equals(const struct history *a, const struct history *b);
/* Up to where our log is known to be equal to theirs. It may be beyond the end of either. */
uint64_t history_shared_end(const struct history *ours, const struct history *theirs);

struct position history_position(const struct history *history, uint64_t end_offset);
struct log_rank history_rank(const struct history *history, uint64_t end_offset);
/* Whether a log that ends at the position is a prefix of every long enough log of this history. */
bool history_contains(const struct history *history, struct position position);
enum sync_verdict history_judge(const struct history *history, struct log_extent log,
                                const struct sync_request *request);
