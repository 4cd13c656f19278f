#include "node/server/role.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "node/server/access.h"
#include "node/server/blocking.h"
#include "node/server/connections/holds.h"
#include "node/server/server.h"
#include "node/server/waiting.h"
#include "replication/group.h"
#include "replication/replication.h"
#include "replication/status.h"

#define NO_ONE "no one"

static struct disk_directive directive_of(const struct primary_address *primary) {
    struct disk_directive directive = {""};
    if (primary->is_no_one)
        return (struct disk_directive){NO_ONE};
    if (primary->host[0] != '\0')
        snprintf(directive.text, sizeof directive.text, "%s %" PRId64, primary->host, primary->port);
    return directive;
}

static void obey_directive(struct server *server, const struct replication_status *stored) {
    const struct primary_address *wanted = &server->settings.replicaof;
    /* To follow the same primary anew would be consent to lose the data, should it have come back empty. */
    if (!stored->is_primary && stored->primary.port == wanted->port &&
        strcasecmp(stored->primary.host, wanted->host) == 0)
        return;
    if (!stored->is_primary)
        log_line(&server->logger, LOG_NOTICE,
                 "the new replicaof directive overrides the folder, which remembers a replica of %s:%u",
                 stored->primary.host, stored->primary.port);
    else if (disk_status(server->replication).load_total_bytes > 0)
        log_line(&server->logger, LOG_WARNING,
                 "the new replicaof directive overrides the folder, which remembers a primary");
    if (wanted->is_no_one)
        replication_take_over(server->replication);
    else
        replication_follow(server->replication, wanted->host, (uint16_t)wanted->port);
}

static void report_folder(struct server *server, const struct replication_status *stored) {
    if (!stored->is_primary)
        log_line(
            &server->logger, LOG_NOTICE,
            "staying a replica of %s:%u, as the folder remembers (hint: REPLICAOF NO ONE makes this node a "
            "primary)",
            stored->primary.host, stored->primary.port);
    else if (server->settings.replicaof.host[0] != '\0')
        log_line(&server->logger, LOG_NOTICE,
                 "staying a primary, as the folder remembers: the replicaof directive is from before the "
                 "promotion (hint: the REPLICAOF command makes this node a replica)");
}

static void update_setting(struct server *server) {
    struct replication_status *status = replication_status(server->replication);
    const struct primary_status *primary = &status->primary;
    if (!status->is_primary)
        settings_set_primary(&server->settings, bytes_from_text(primary->host), primary->port);
    else if (server->settings.replicaof.host[0] != '\0')
        settings_set_primary(&server->settings, BYTES(""), 0);
    free(status);
}

void role_settle(struct server *server) {
    const struct primary_address *wanted = &server->settings.replicaof;
    struct disk_directive directive = directive_of(wanted);
    bool is_new = strcasecmp(directive.text, disk_directive(server->replication).text) != 0;
    struct replication_status *stored = replication_status(server->replication);
    if (is_new && (wanted->host[0] != '\0' || (wanted->is_no_one && !stored->is_primary)))
        obey_directive(server, stored);
    else
        report_folder(server, stored);
    free(stored);
    if (is_new)
        disk_set_directive(server->replication, &directive);
    update_setting(server);
    server->has_settled_role = true;
}

void role_on_rewrite(struct server *server) {
    struct disk_directive written = directive_of(&server->settings.replicaof);
    /* A rewrite leaves "no one" in the file of a primary. */
    bool is_same = written.text[0] == '\0' && strcmp(disk_directive(server->replication).text, NO_ONE) == 0;
    if (!server->settings.has_replicaof_flag && !is_same)
        disk_set_directive(server->replication, &written);
}

void role_on_service_change(struct server *server) {
    server_follow_role(server);
    /* Until the folder is open, the setting is the directive that role_settle() has yet to weigh. */
    if (server->has_settled_role)
        update_setting(server);
    if (group_service(server->replication) == SERVICE_READ_ONLY) {
        blocking_interrupt_all(server, ERROR_DEMOTED);
        *store_recency(server->store) = (struct recency){0}; /* Offsets may go back. */
    }
    recency_raise_floor(store_recency(server->store), group_inherited_offset(server->replication));
    waiting_wake_all(server, WAITS_FOR_UNPAUSE);
    waiting_wake_all(server, WAITS_FOR_REPLICAS);
    waiting_wake_all(server, WAITS_FOR_POSITION);
    holds_wake_all(server);
}
