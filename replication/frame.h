/* The frames of proto/link.proto as plain values. No I/O. A decoded frame has been checked for form, and
 * points to nothing. */
#pragma once

#include "replication/chain.h"
#include "replication/group/fence.h"
#include "replication/group_clock.h"
#include "replication/history.h"
#include "replication/spool.h"

enum {
    LINK_VERSION = 1,
    FRAME_PREFIX_BYTES = 8,
    FRAME_MAX_HELLO_BYTES = 1024,
    FRAME_MAX_MESSAGE_BYTES = 16384,
    FRAME_MAX_ATTACHMENT_BYTES = 256 * 1024,
    FRAME_LOG_SLICE_BYTES = 64 * 1024, /* A replica applies a slice under one hold of its lock. */
    PASSWORD_DIGEST_BYTES = 32,
    USER_BYTES = 256,
    REASON_BYTES = 400,
};

enum frame_kind {
    FRAME_HELLO,
    FRAME_WELCOME,
    FRAME_REFUSAL,
    FRAME_SNAPSHOT_SLICE,
    FRAME_SNAPSHOT_END,
    FRAME_LOG_SLICE,
    FRAME_ACKNOWLEDGEMENT,
    FRAME_PING,
    FRAME_PONG,
    FRAME_FENCE_ANSWER,
    FRAME_HANDOVER,
    FRAME_GOODBYE,
    FRAME_CHAIN,
};

enum purpose { PURPOSE_FOLLOW, PURPOSE_FENCE, PURPOSE_FETCH };

struct password {
    bool is_set;
    uint8_t digest[PASSWORD_DIGEST_BYTES];
};

struct hello {
    uint32_t version;      /* If it is not ours, the rest is zero. */
    char user[USER_BYTES]; /* Empty for the default one. */
    struct password password;
    struct id node_id;
    enum purpose purpose;
    struct address address; /* The host is empty unless it announces one. */
    struct id history_id;
    struct ballot promise;
    bool is_ordered;
    uint32_t database_count; /* 0 if it does not say. */
    struct sync_request request;
};

struct welcome {
    struct history history;
    bool is_full_sync;
    uint64_t group_time_us;
    struct members members;
};

struct acknowledgement {
    uint64_t offset, synced_offset;
    bool keeps_log;
};

struct ping {
    uint64_t sent_us;
    uint32_t period_ms;
    int64_t clock_offset_ms;
};

struct pong {
    struct clock_sample sample;
    uint64_t unix_us, end_offset, lag_us;
};

struct frame {
    enum frame_kind kind;
    size_t attachment_size;
    bool may_acknowledge_late; /* Log slice */
    union {
        struct hello hello;
        struct welcome welcome;
        struct acknowledgement acknowledgement;
        struct fence_answer fence_answer;
        struct chain chain;
        struct ping ping;
        struct pong pong;
        char reason[REASON_BYTES]; /* Refusal */
        bool ends_piece;           /* Snapshot slice */
        uint64_t offset;           /* Snapshot end, log slice */
    };
};

struct frame_sizes {
    size_t message, attachment;
};

/* Appends a frame, and returns where the caller is to put its attachment. */
uint8_t *frame_encode(const struct frame *frame, struct spool *output);

struct frame_sizes frame_read_prefix(const uint8_t prefix[FRAME_PREFIX_BYTES]);
/* Returns false if the message is malformed. */
bool frame_decode(const uint8_t *message, struct frame_sizes sizes, struct frame *frame);

const char *frame_name(enum frame_kind kind);
