#include "node/server/read_guard.h"

#include <inttypes.h>

#include "replication/group.h"
#include "replication/reads.h"

#define ERROR_UNLINKED "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."

static bool is_replica(const struct server *server) {
    return group_service(server->replication) == SERVICE_READ_ONLY;
}

bool read_guard_redirects(const struct client *client, enum command_flags flags, struct reply *reply) {
    bool needs_primary = (flags & COMMAND_WRITE) || ((flags & COMMAND_READONLY) && !client->reads_replicas);
    if (!client->takes_redirects || !needs_primary || !is_replica(client->server))
        return false;
    const struct primary_address *primary = &client->server->settings.replicaof;
    reply_error(reply, "REDIRECT %s:%u", primary->host, (unsigned)primary->port);
    return true;
}

static bool is_unlinked(const struct server *server) {
    return !server->settings.replica_serve_stale_data && !reads_are_linked(server->replication);
}

/* The lag if it is over the bound, and otherwise 0. */
static uint64_t excessive_lag_us(const struct server *server) {
    uint64_t bound_ms = (uint64_t)server->settings.replica_max_staleness_ms;
    uint64_t lag_us = bound_ms > 0 ? reads_lag_us(server->replication) : 0;
    return lag_us > bound_ms * 1000 ? lag_us : 0;
}

bool read_guard_refuses_reads(const struct server *server) {
    return is_replica(server) && (is_unlinked(server) || excessive_lag_us(server) > 0);
}

static bool refuses_for_lag(const struct call *call) {
    const struct server *server = call->client->server;
    uint64_t lag_us = excessive_lag_us(server);
    if (lag_us == 0)
        return false;
    if (lag_us == UINT64_MAX)
        reply_error(call->reply, "MASTERDOWN This replica has yet to catch up with its primary, and "
                                 "replica-max-staleness-ms is set. Read from another node.");
    else
        reply_error(call->reply,
                    "MASTERDOWN This replica may be %" PRIu64 " ms behind its primary, and "
                    "replica-max-staleness-ms is %" PRId64 ". Read from another node.",
                    (lag_us + 999) / 1000, server->settings.replica_max_staleness_ms);
    return true;
}

static bool refuses(const struct call *call, bool is_read, bool needs_link, const char *unlinked_error) {
    const struct server *server = call->client->server;
    if (!is_replica(server))
        return false;
    if (needs_link && is_unlinked(server)) {
        reply_error(call->reply, "%s", unlinked_error);
        return true;
    }
    return is_read && refuses_for_lag(call);
}

bool read_guard_refuses(const struct call *call, enum command_flags flags) {
    bool is_read = flags & COMMAND_READONLY;
    return !(call->command->flags & COMMAND_SCRIPT) &&
           refuses(call, is_read, is_read || !(call->command->flags & COMMAND_STALE), ERROR_UNLINKED);
}

bool read_guard_refuses_script(const struct call *call, enum script_flags flags) {
    return !(flags & SCRIPT_ALLOW_STALE) && !call->client->is_in_exec &&
           refuses(call, true, true, ERROR_UNLINKED);
}

bool read_guard_refuses_in_script(const struct call *call, enum script_flags script_flags,
                                  enum command_flags flags) {
    return (script_flags & SCRIPT_ALLOW_STALE) &&
           refuses(call, flags & COMMAND_READONLY, !(flags & COMMAND_STALE),
                   "ERR Can not execute the command on a stale replica");
}
