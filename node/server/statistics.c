#include "node/server/statistics.h"

#include "node/scripting/script_cache.h"
#include "node/server/acl/acl.h"
#include "node/server/loops/loop.h"
#include "node/server/server.h"
#include "node/server/upkeep.h"
#include "replication/replication.h"

static uint64_t total(const struct server *server, enum loop_counter counter) {
    uint64_t sum = 0;
    for (size_t i = 0; i < server->loop_count; i++)
        sum += server->loops[i]->counters[counter] - server->loops[i]->counters_at_reset[counter];
    return sum;
}

struct server_statistics server_statistics(const struct server *server) {
    return (struct server_statistics){
        .connections = total(server, COUNT_CONNECTIONS),
        .rejected_connections = total(server, COUNT_REJECTED_CONNECTIONS),
        .commands = total(server, COUNT_COMMANDS),
        .error_replies = total(server, COUNT_ERROR_REPLIES),
        .commands_per_second = upkeep_commands_per_second(server->upkeep),
        .keyspace_hits = total(server, COUNT_HITS),
        .keyspace_misses = total(server, COUNT_MISSES),
        .hidden_reads = total(server, COUNT_HIDDEN_READS),
        .input_bytes = total(server, COUNT_INPUT_BYTES),
        .output_bytes = total(server, COUNT_OUTPUT_BYTES),
        .input_limit_disconnections = total(server, COUNT_INPUT_LIMIT_DISCONNECTIONS),
        .output_limit_disconnections = total(server, COUNT_OUTPUT_LIMIT_DISCONNECTIONS),
        .evicted_clients = total(server, COUNT_EVICTED_CLIENTS),
    };
}

void server_reset_statistics(struct server *server) {
    for (size_t i = 0; i < server->loop_count; i++)
        for (size_t counter = 0; counter < LOOP_COUNTER_COUNT; counter++)
            server->loops[i]->counters_at_reset[counter] = server->loops[i]->counters[counter];
    meters_reset(server);
    memset(server->acl->denials.totals, 0, sizeof server->acl->denials.totals);
    *store_statistics(server->store) = (struct store_statistics){0};
    script_cache_reset_statistics(server->scripts);
    replication_reset_statistics(server->replication);
}
