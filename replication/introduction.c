#include "replication/introduction.h"

#include <string.h>

struct dial_target introduction_target(const struct replication *replication, const struct address *address,
                                       unsigned timeout_s) {
    return (struct dial_target){
        .tls = replication->tls,
        .host = address->host,
        .port = address->port,
        .peer_name = replication->peer_name[0] != '\0' ? replication->peer_name : address->host,
        .timeout_ms = timeout_s * 1000,
    };
}

struct hello introduction_hello(const struct replication *replication, enum purpose purpose) {
    const struct upstream *upstream = &replication->upstream;
    struct hello hello = {
        .version = LINK_VERSION,
        .purpose = purpose,
        .password = replication->password,
        .node_id = replication->node_id,
        .address = replication->announced,
        .history_id = replication->history.id,
        .promise = replication->promise,
        .is_ordered = upstream->accepts_any_history,
        .database_count = replication->database_count,
        .request = {.position = history_position(&replication->history, backlog_end(replication->backlog)),
                    .requires_history = !upstream->accepts_any_history &&
                                        replication->host.holds_data(replication->host.context),
                    .required_history_id = upstream->accepted_history_id},
    };
    memcpy(hello.user, replication->user, sizeof hello.user);
    return hello;
}
