/* The counters of all loops together. Both functions need the server's lock exclusively. */
#pragma once

#include <stdint.h>

struct server;

/* Counted since the start, or since CONFIG RESETSTAT. */
struct server_statistics {
    uint64_t connections, rejected_connections;
    uint64_t commands, error_replies;
    uint64_t commands_per_second; /* Of late. */
    uint64_t keyspace_hits, keyspace_misses, hidden_reads;
    uint64_t input_bytes, output_bytes;
    uint64_t input_limit_disconnections, output_limit_disconnections, evicted_clients;
};

struct server_statistics server_statistics(const struct server *server);
/* Resets those of the store and of replication too. */
void server_reset_statistics(struct server *server);
