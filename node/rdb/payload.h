/* What DUMP gives and RESTORE takes. */
#pragma once

#include "node/rdb/input.h"
#include "node/store/keyspace.h"

/* Uses the oldest encoding that holds the value, so that as many servers as possible can read it. Leaves due
 * fields out. The caller owns the result. */
struct buffer rdb_payload_write(const struct keyspace *keyspace, const struct entry *entry);
/* The same as of that moment, but with no deadline on any field, so that it can be restored later. */
struct buffer rdb_payload_write_lasting(const struct entry *entry, uint64_t moment_ms);

/* False if its version is unknown or its checksum wrong. The input borrows the payload. */
bool rdb_payload_open(struct bytes payload, struct rdb_input *input);
/* Whether it holds one sound value and no more. Changes nothing. */
bool rdb_payload_check(struct rdb_input input, struct keyspace *keyspace);
/* For a payload that has been checked, and an absent key. Its fields may be due. */
void rdb_payload_restore(struct rdb_input input, struct keyspace *keyspace, struct key *key);
