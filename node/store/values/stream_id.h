/* What orders a stream's entries. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stream_id {
    uint64_t ms, sequence;
};

#define STREAM_ID_MIN ((struct stream_id){0, 0})
#define STREAM_ID_MAX ((struct stream_id){UINT64_MAX, UINT64_MAX})

static inline bool stream_id_is_before(struct stream_id a, struct stream_id b) {
    return a.ms < b.ms || (a.ms == b.ms && a.sequence < b.sequence);
}

static inline bool stream_id_equal(struct stream_id a, struct stream_id b) {
    return a.ms == b.ms && a.sequence == b.sequence;
}

/* Each returns false if the id wraps around. */
static inline bool stream_id_increment(struct stream_id *id) {
    return ++id->sequence != 0 || ++id->ms != 0;
}

static inline bool stream_id_decrement(struct stream_id *id) {
    return id->sequence-- != 0 || id->ms-- != 0;
}
