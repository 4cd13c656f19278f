/* The libraries of FUNCTION LOAD. To the store they are named texts, outside any database. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

/* Owns its bytes, each with a NUL after it. */
struct library {
    struct bytes name, source;
    uint64_t version; /* Of the libraries, when this one was put. */
};

/* All zeroes is empty. */
struct libraries {
    struct buffer list; /* of struct library, by name */
    uint64_t version;   /* Grows with each change. */
    size_t bytes;
};

void libraries_release(struct libraries *libraries);
void libraries_put(struct libraries *libraries, struct bytes name, struct bytes source);
/* Does nothing if there is none of that name. */
void libraries_remove(struct libraries *libraries, struct bytes name);
/* Trades contents with the staged ones. No version is used twice. */
void libraries_adopt(struct libraries *libraries, struct libraries *staged);

/* Results are borrowed until the next change. */

/* Or NULL. */
const struct library *libraries_find(const struct libraries *libraries, struct bytes name);

static inline size_t libraries_count(const struct libraries *libraries) {
    return BUFFER_COUNT(&libraries->list, struct library);
}

static inline struct library *libraries_at(const struct libraries *libraries, size_t index) {
    return &BUFFER_ITEMS(&libraries->list, struct library)[index];
}
