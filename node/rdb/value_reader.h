/* Reads one value, in any encoding, into changes. Faults go to the input. */
#pragma once

#include "node/rdb/input.h"
#include "node/store/keyspace.h"

/* Finds every fault that rdb_read_value() would, and changes nothing. */
void rdb_check_value(struct rdb_input *input, unsigned type, struct keyspace *keyspace);
/* The key is absent. It gets no deadline, and its fields may be due. A fault leaves a part of the value. */
void rdb_read_value(struct rdb_input *input, unsigned type, struct keyspace *keyspace, struct key *key,
                    enum cause cause);
