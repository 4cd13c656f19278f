#include "node/server/role.h"

#include <stdlib.h>
#include <strings.h>

#include "node/server/server.h"
#include "replication/replication.h"
#include "replication/status.h"

static void obey_directive(struct server *server, const struct replication_status *stored) {
    const struct primary_address *wanted = &server->settings.replicaof;
    /* To follow the same primary anew would be consent to lose the data, should it have come back empty. */
    if (!stored->is_primary && stored->primary.port == wanted->port &&
        strcasecmp(stored->primary.host, wanted->host) == 0)
        return;
    if (!stored->is_primary)
        log_line(&server->logger, LOG_NOTICE,
                 "the replicaof directive overrides the folder, which remembers a replica of %s:%u",
                 stored->primary.host, stored->primary.port);
    else if (disk_status(server->replication).load_total_bytes > 0)
        log_line(&server->logger, LOG_WARNING,
                 "the replicaof directive overrides the folder, which remembers a primary (hint: after a "
                 "promotion, run CONFIG REWRITE or remove the directive)");
    if (wanted->is_no_one)
        replication_promote(server->replication);
    else
        replication_follow(server->replication, wanted->host, (uint16_t)wanted->port);
}

static void obey_folder(struct server *server, const struct primary_status *primary) {
    log_line(&server->logger, LOG_NOTICE,
             "staying a replica of %s:%u, as the folder remembers (hint: REPLICAOF NO ONE makes this node a "
             "primary)",
             primary->host, primary->port);
    settings_set_primary(&server->settings, bytes_from_text(primary->host), primary->port);
}

void role_settle(struct server *server) {
    const struct primary_address *wanted = &server->settings.replicaof;
    struct replication_status *stored = replication_status(server->replication);
    if (wanted->host[0] != '\0' || (wanted->is_no_one && !stored->is_primary))
        obey_directive(server, stored);
    else if (!stored->is_primary)
        obey_folder(server, &stored->primary);
    free(stored);
}
