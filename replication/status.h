/* What INFO and ROLE say of replication. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replication/group/confirmation.h"
#include "replication/group/members.h"

struct replication;

enum { STATUS_ID_BYTES = 41, STATUS_HOST_BYTES = HOST_BYTES, STATUS_PROBLEM_BYTES = 512 };

enum link_phase { LINK_WAITING, LINK_CONNECTING, LINK_SYNCING, LINK_UP };

struct replica_status {
    char address[STATUS_HOST_BYTES];
    uint16_t port; /* The one that it listens on. */
    bool is_syncing;
    uint64_t acknowledged_offset;
    uint64_t silent_ms;
    int64_t lag_ms;          /* At most this; -1 if it is unknown. */
    int64_t clock_offset_ms; /* Its wall clock less ours. */
};

struct primary_status {
    char host[STATUS_HOST_BYTES];
    uint16_t port;
    enum link_phase phase;
    int64_t silent_ms;       /* -1 unless the link is up. */
    int64_t down_ms;         /* -1 if it has never been up. */
    int64_t lag_ms;          /* At most this; -1 if it is unknown. */
    int64_t clock_offset_ms; /* Our wall clock less that of the node we follow. */
    size_t chain_depth;      /* 1 if that is the primary. */
    uint64_t sync_read_bytes;
    char problem[STATUS_PROBLEM_BYTES]; /* Why the link is down, or empty. It may hold a peer's text. */
};

struct member_status {
    char host[STATUS_HOST_BYTES];
    uint16_t port;
    bool is_present; /* Only a primary knows. */
};

struct group_status {
    uint64_t epoch; /* The term of the highest ballot that this node has promised. */
    /* These are of a primary. */
    bool is_taking_over;
    size_t unheard_count; /* The replicas that its takeover did not hear from. */
    enum confirmation_mode confirmation;
    uint64_t confirmed_offset;
    size_t good_replica_count;

    size_t member_count; /* Other than this node. */
    struct member_status members[MAX_MEMBERS];
};

struct replication_status {
    bool is_primary; /* Or about to be. */
    struct group_status group;
    char epoch_id[STATUS_ID_BYTES];          /* 40 hexadecimal digits. */
    char previous_epoch_id[STATUS_ID_BYTES]; /* All zeroes if there was none. */
    int64_t epoch_start_offset;              /* -1 if there was no previous epoch. */
    uint64_t offset;
    bool is_logging;
    uint64_t backlog_start_offset;
    size_t backlog_memory_bytes;
    uint64_t full_syncs, resumes_accepted, resumes_refused;
    uint64_t sent_bytes, received_bytes;
    struct primary_status primary; /* On a replica. */
    size_t replica_count;
    struct replica_status replicas[];
};

/* On any thread, with the host's lock held in either way. The caller frees the result. */
struct replication_status *replication_status(struct replication *replication);
