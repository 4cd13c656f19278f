/* Encodes changes as proto/changes.proto says. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/change.h"

enum { HEADER_CAUSE_SHIFT = 8, HEADER_DB_SHIFT = 16, HEADER_SAME_KEY = 1 << 30 };

/* All zeroes is empty. */
struct recorder {
    struct buffer headers, numbers, sizes, blob; /* The batch that is being filled. */
    struct buffer payload;                       /* The batches before it. */
    struct buffer taken;
    size_t last_key_at, last_key_size; /* In the blob, if the batch's last change edits a value. */
    unsigned last_db;
    bool has_last_key;

    /* Unless NULL, this gets the changes, and nothing is encoded. Their size is still counted, less their
     * keys. */
    void (*divert)(void *context, const struct change *change);
    void *divert_context;
    size_t diverted_bytes;
};

void recorder_release(struct recorder *recorder);
/* Drops the changes that have not been taken. */
void recorder_discard(struct recorder *recorder);
void recorder_add(struct recorder *recorder, const struct change *change);
/* About how large the payload would be. */
size_t recorder_size(const struct recorder *recorder);
/* The payload of the changes added since the last call. It is valid until the next one. */
struct bytes recorder_take(struct recorder *recorder);
