#include "node/server/metrics/readiness.h"

#include "node/server/read_guard.h"
#include "replication/group.h"
#include "replication/reads.h"

/* A replica that has only lost its link stays ready, or a primary's death would take all of them out. */
const char *readiness_for_reads(const struct server *server) {
    if (server->persistence.is_loading)
        return "loading";
    if (server->is_draining || server->is_stopping)
        return "stopping";
    enum service service = group_service(server->replication);
    if (service == SERVICE_DEFERRED)
        return "taking over";
    if (service == SERVICE_READ_ONLY && reads_lag_us(server->replication) == UINT64_MAX)
        return "not yet caught up";
    return read_guard_refuses_reads(server) ? "too stale" : NULL;
}

const char *readiness_for_writes(const struct server *server) {
    static const char *const obstacles[] = {[SERVICE_READ_ONLY] = "a replica",
                                            [SERVICE_DEFERS_WRITES] = "handing over",
                                            [SERVICE_UNCONFIRMED] = "too few replicas confirm",
                                            [SERVICE_SHORT_OF_REPLICAS] = "below min-replicas-to-write"};
    const char *obstacle = readiness_for_reads(server);
    if (obstacle != NULL)
        return obstacle;
    return server->persistence.ban != BAN_NONE ? "the disk is failing"
                                               : obstacles[group_service(server->replication)];
}
