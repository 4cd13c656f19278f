/* All that a check did and saw. Times are microseconds of the checker's own clock, from its start.
 *
 * One writer sends *batches*, one at a time, each a transaction, numbered from 1. A *term* is the run of
 * batches on one connection. It ends at the first batch that is not acknowledged, and is named by its first.
 * Every batch sets its term's *marker* key to its own number, and every read fetches the marker in the same
 * command as the key. So a read shows exactly which writes its node had applied, however stale the node was
 * and whatever a failover had lost. A key is created once, and written only in the term that created it. */
#pragma once

#include <stdint.h>

#include "deploy/tool/address.h"
#include "deploy/tool/for_each.h"
#include "node/base/buffer.h"

enum { MAX_NODES = 65, MAX_NOTE_BYTES = 640, BATCH_PERIOD_MS = 10 };

enum operation_kind {
    OP_CREATE,    /* SET key batch PX ttl */
    OP_OVERWRITE, /* SET key batch XX PX ttl */
    OP_RENEW,     /* PEXPIRE key ttl */
    OP_PERSIST,
    OP_READ,
    OP_FINAL_READ,    /* Once the node is quiet and has caught up. */
    OP_READ_DEADLINE, /* PEXPIRETIME, after a final read. */
    OP_EXPIRED_EVENT,
};

/* A write that found its key, or made it, is OUTCOME_YES, like a read that found it. */
enum outcome { OUTCOME_UNKNOWN, OUTCOME_YES, OUTCOME_NO };

struct operation {
    int64_t sent_us, received_us;
    int64_t number; /* A write's TTL in ms, or what a read gave; -1 for a value that is no number. */
    uint32_t key;
    uint32_t batch; /* A write's own. For a read, the marker of the key's term, or 0 if there was none. */
    uint8_t kind, outcome, node;
    bool is_on_primary; /* The writer was using this node, before the request and after the reply. */
    bool is_lag_sample; /* A read of the newest key. */
};

struct batch {
    int64_t sent_us, received_us;
    uint32_t term;
    uint8_t node;
    bool is_acknowledged;
};

/* Every event that the node announced between these times was received. */
struct subscription {
    int64_t from_us, until_us;
    uint8_t node;
};

enum role { ROLE_UNREACHABLE, ROLE_PRIMARY, ROLE_REPLICA, ROLE_UNLINKED_REPLICA, ROLE_COUNT };

struct role_change {
    int64_t at_us;
    uint8_t node, role;
};

enum mark_kind { MARK_NOTE, MARK_FAULT, MARK_HEAL };

struct mark {
    int64_t at_us;
    enum mark_kind kind;
    char text[120];
};

struct note {
    char text[MAX_NOTE_BYTES];
};

struct history {
    char prefix[96]; /* Of every key. */
    int seed;
    int64_t tolerance_us; /* How far a node's idea of a deadline may be from the checker's. */
    struct {
        struct address address;
        char software[64];
    } nodes[MAX_NODES];
    size_t node_count;
    uint32_t key_count;
    /* Arrays of the structs above. Writes, marks and each node's role changes are in order. */
    struct buffer operations, batches, subscriptions, role_changes, marks;
    struct buffer omissions; /* Of struct note: what could not be checked or undone, and why. */
    int64_t workload_end_us, end_us;
    uint32_t last_batch; /* Acknowledged after the primary's final reads; 0 if there were none. */
};

void history_release(struct history *history);
PRINTF_LIKE(2) void history_omit(struct history *history, const char *format, ...);

static inline uint32_t history_batch_count(const struct history *history) {
    return (uint32_t)BUFFER_COUNT(&history->batches, struct batch);
}

static inline struct batch *history_batch(const struct history *history, uint32_t number) {
    return &BUFFER_ITEMS(&history->batches, struct batch)[number - 1];
}

static inline bool operation_is_write(const struct operation *operation) {
    return operation->kind <= OP_PERSIST;
}

/* A read makes a primary expire a due key. These keys are left alone until the end, to time active expiry. */
static inline bool key_is_left_alone(uint32_t key) {
    return key % 4 == 3;
}
