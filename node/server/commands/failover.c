/* FAILOVER and LAPSE.FORGET. */
#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/server/access.h"
#include "node/server/client.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "replication/group.h"
#include "replication/status.h"

struct failover_options {
    const struct bytes *host; /* Or NULL. */
    int64_t port, timeout_ms;
    bool is_forced;
};

static bool read_options(struct call *call, struct failover_options *options) {
    for (size_t i = 1; i < call->argc; i++) {
        size_t left = call->argc - i - 1;
        if (bytes_is_word(call->argv[i], "timeout") && left >= 1 && options->timeout_ms == 0) {
            if (!argument_integer(call, ++i, &options->timeout_ms))
                return false;
            if (options->timeout_ms <= 0) {
                reply_error(call->reply, "ERR FAILOVER timeout must be greater than 0");
                return false;
            }
        } else if (bytes_is_word(call->argv[i], "to") && left >= 2 && options->host == NULL) {
            options->host = &call->argv[++i];
            if (!argument_integer(call, ++i, &options->port))
                return false;
        } else if (bytes_is_word(call->argv[i], "force") && !options->is_forced) {
            options->is_forced = true;
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static bool is_address(struct bytes host, int64_t port) {
    return settings_is_host(host) && port >= 1 && port <= UINT16_MAX;
}

static enum handover_start hand_over(struct replication *replication,
                                     const struct failover_options *options) {
    if (options->host != NULL && !is_address(*options->host, options->port))
        return HANDOVER_HEIR_UNKNOWN;
    char *host = options->host != NULL ? memory_copy_text(*options->host) : NULL;
    enum handover_start start = group_hand_over(
        replication, &(struct handover_order){host, (uint16_t)options->port, (uint64_t)options->timeout_ms,
                                              options->is_forced});
    free(host);
    return start;
}

/* Returns the error, or NULL. */
static const char *start_failover(struct replication *replication, const struct failover_options *options) {
    static const char *const errors[] = {
        [HANDOVER_STARTED] = NULL,
        [HANDOVER_HAS_NO_REPLICA] = "FAILOVER requires connected replicas.",
        [HANDOVER_HEIR_UNKNOWN] = "FAILOVER target HOST and PORT is not a replica.",
        [HANDOVER_HEIR_NOT_ONLINE] = "FAILOVER target replica is not online.",
    };
    if (group_handover_phase(replication) != HANDOVER_NONE)
        return "FAILOVER already in progress.";
    if (group_service(replication) == SERVICE_READ_ONLY)
        return "FAILOVER is not valid when server is a replica.";
    struct replication_status *status = replication_status(replication);
    bool has_replica = status->replica_count > 0;
    free(status);
    if (!has_replica)
        return errors[HANDOVER_HAS_NO_REPLICA];
    if (options->is_forced && (options->timeout_ms == 0 || options->host == NULL))
        return "FAILOVER with force option requires both a timeout and target HOST and IP.";
    return errors[hand_over(replication, options)];
}

static const char *abort_failover(struct server *server) {
    if (group_handover_phase(server->replication) == HANDOVER_NONE)
        return "No failover in progress.";
    log_line(&server->logger, LOG_NOTICE, "FAILOVER is aborted, and writes go on");
    group_abort_handover(server->replication);
    return NULL;
}

static void failover(struct call *call) {
    struct server *server = call->client->server;
    struct failover_options options = {0};
    bool is_abort = call->argc == 2 && bytes_is_word(call->argv[1], "abort");
    if (!is_abort && !read_options(call, &options))
        return;
    const char *error = is_abort ? abort_failover(server) : start_failover(server->replication, &options);
    if (error != NULL)
        reply_error(call->reply, "ERR %s", error);
    else
        reply_ok(call->reply);
}

static void forget(struct call *call) {
    struct server *server = call->client->server;
    int64_t port = 0;
    if (call->argc != 1 && call->argc != 3) {
        reply_arity_error(call->reply, call->command);
    } else if (call->argc == 3 && !(integer_parse(call->argv[2], &port) && is_address(call->argv[1], port))) {
        reply_error(call->reply, "ERR give a member's host and port, as INFO replication lists them");
    } else if (group_service(server->replication) == SERVICE_READ_ONLY) {
        reply_error(call->reply, "ERR only the primary changes the list of members");
    } else if (group_service(server->replication) == SERVICE_DEFERRED) {
        reply_error(call->reply, "ERR this node is still taking over, so try again in a second");
    } else {
        server_commit(server);
        char *host = call->argc == 3 ? memory_copy_text(call->argv[1]) : NULL;
        reply_integer(call->reply, (int64_t)group_forget(server->replication, host, (uint16_t)port));
        free(host);
        server_follow_role(server);
    }
}

#define FLAGS (COMMAND_ADMIN | COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"failover", failover, -1, FLAGS, 0, NO_KEYS, "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
     "Hands the primary's role to a replica, and loses no write."},
    {"lapse.forget", forget, -1, FLAGS | COMMAND_NO_MULTI, 0, NO_KEYS, "[host port]",
     "Drops a member that is away, or all that are, from the group."},
};

const struct command_family failover_commands = COMMAND_FAMILY("server", commands);
