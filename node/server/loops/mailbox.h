/* A queue of letters of one size, from any thread to one. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "node/base/buffer.h"

struct mailbox {
    _Atomic bool has_letters;
    pthread_mutex_t mutex;
    struct buffer letters;
};

#define MAILBOX_EMPTY ((struct mailbox){.mutex = PTHREAD_MUTEX_INITIALIZER})

/* Returns whether it was empty, in which case the reader needs waking. */
bool mailbox_post(struct mailbox *mailbox, const void *letter, size_t size);
/* The caller releases the result. */
struct buffer mailbox_take(struct mailbox *mailbox);

static inline bool mailbox_has_letters(const struct mailbox *mailbox) {
    return mailbox->has_letters;
}
