#include "node/server/shutdown.h"

#include <inttypes.h>

#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/loops/loop.h"
#include "node/server/server.h"
#include "node/server/upkeep.h"
#include "node/server/waiting.h"
#include "replication/group.h"

static bool is_drained(const struct server *server) {
    for (size_t i = 0; i < server->loop_count; i++)
        if (server->loops[i]->holding_count > 0)
            return false;
    return group_is_caught_up(server->replication);
}

void shutdown_begin(struct server *server) {
    if (server->is_draining)
        return;
    server->is_draining = true;
    server->drain_ends_ms = steady_ms() + (uint64_t)server->settings.shutdown_timeout * 1000;
    server_commit(server);
    if (!group_is_caught_up(server->replication))
        log_line(&server->logger, LOG_NOTICE, "waiting up to %" PRId64 " s for the replicas to catch up",
                 server->settings.shutdown_timeout);
    /* Not at once: the replies of this very turn have yet to be held. */
    upkeep_schedule(server->upkeep);
}

void shutdown_advance(struct server *server) {
    if (server->is_stopping)
        return;
    if (is_drained(server)) {
        server_stop(server);
    } else if (steady_ms() >= server->drain_ends_ms) {
        log_line(
            &server->logger, LOG_WARNING,
            "stopping although a replica or the disk is still behind, since shutdown-timeout has passed");
        server_stop(server);
    }
}

void shutdown_abort(struct server *server) {
    log_line(&server->logger, LOG_NOTICE, "the shutdown is aborted, and writes go on");
    server->is_draining = false;
    server->persistence.last_snapshot = LAST_SNAPSHOT_BY_DEFAULT;
    waiting_wake_all(server, WAITS_FOR_UNPAUSE);
    waiting_wake_all(server, WAITS_FOR_REPLICAS);
}
