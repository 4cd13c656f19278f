/* The strings of a collection, in any of the four ways in which RDB lays them out. Faults go to the input. */
#pragma once

#include "node/rdb/input.h"

enum rdb_layout {
    RDB_PLAIN, /* A count, then the elements in the input itself. The others lie inside one string. */
    RDB_INTSET,
    RDB_ZIPLIST,
    RDB_LISTPACK,
};

struct rdb_sequence {
    struct rdb_input *input; /* Borrowed. */
    enum rdb_layout layout;
    struct rdb_input packed;
    bool is_counted;
    uint64_t left; /* Of elements if plain, and otherwise of strings. */
    size_t integer_bytes;
    struct buffer room;
};

/* It is to be closed whatever happens. */
struct rdb_sequence rdb_sequence_open(struct rdb_input *input, enum rdb_layout layout);
void rdb_sequence_close(struct rdb_sequence *sequence);

/* Call once before each element, which may be several strings. False at the end, and after a fault. */
bool rdb_sequence_has_next(struct rdb_sequence *sequence);
/* The result lies in the input, the sequence or room, which is overwritten. */
struct bytes rdb_sequence_string(struct rdb_sequence *sequence, struct buffer *room);
int64_t rdb_sequence_integer(struct rdb_sequence *sequence, struct buffer *room);
