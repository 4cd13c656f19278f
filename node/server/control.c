/* What commands may ask of the server as a whole. */
#include "node/server/clock.h"
#include "node/server/connections/client_limits.h"
#include "node/server/evictor.h"
#include "node/server/loops/loop.h"
#include "node/server/replication_host.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/server/upkeep.h"
#include "node/server/waiting.h"

void server_apply_settings(struct server *server) {
    server->logger.threshold = (enum log_level)server->settings.loglevel;
    size_t max_clients = client_limits_update(server->limits, &server->settings);
    if (max_clients < (size_t)server->settings.maxclients) {
        log_line(&server->logger, LOG_WARNING,
                 "maxclients is lowered to %zu to fit the limit of open files (hint: raise \"ulimit -n\")",
                 max_clients);
        server->settings.maxclients = (int64_t)max_clients;
    }
    meters_adjust(server);
    evictor_apply_settings(server->evictor);
    tracking_apply_settings(server->tracking);
    struct replication_settings settings = replication_settings_of(server);
    replication_configure(server->replication, &settings);
    persistence_apply_settings(server);
}

void server_pause(struct server *server, enum pause_scope scope, uint64_t duration_ms) {
    uint64_t ends_ms = steady_ms() + duration_ms + 1; /* Rounded up. */
    if (server->pause == PAUSE_NOTHING || ends_ms > server->pause_ends_ms)
        server->pause_ends_ms = ends_ms;
    if (scope > server->pause)
        server->pause = scope;
    upkeep_schedule(server->upkeep);
}

void server_unpause(struct server *server) {
    if (server->is_stopping)
        return;
    server->pause = PAUSE_NOTHING;
    waiting_wake_all(server, WAITS_FOR_UNPAUSE);
}

void server_stop(struct server *server) {
    if (server->is_stopping)
        return;
    server->is_stopping = true;
    server->pause = PAUSE_ALL;
    server->pause_ends_ms = UINT64_MAX;
    for (size_t i = 0; i < server->loop_count; i++)
        loop_stop(server->loops[i]);
}
