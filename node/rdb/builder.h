/* Where the changes that a value is read into go: to a key, or, for a rehearsal, to an entry in no store. */
#pragma once

#include "node/rdb/input.h"
#include "node/store/keyspace.h"

struct rdb_builder {
    struct rdb_input *input;   /* Borrowed. */
    struct keyspace *keyspace; /* Borrowed. A rehearsal does not change it. */
    struct key key;            /* Absent at first. */
    bool is_rehearsal;
    enum cause cause;
    size_t start_size; /* What was left of the input when the value began. */
    uint64_t change_count, made_bytes;
    struct buffer name_room, value_room, number_room; /* For the readers. */
};

/* Does nothing after a fault, and makes it one if the change does not suit the value so far. Returns whether
 * the change was made. */
bool rdb_build(struct rdb_builder *builder, struct change change);
void rdb_builder_release(struct rdb_builder *builder);
