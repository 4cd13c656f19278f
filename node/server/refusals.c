#include "node/server/refusals.h"

#include "node/commands/arguments.h"
#include "node/commands/command_table.h"
#include "node/server/acl/acl.h"
#include "node/server/connections/connection.h"
#include "node/server/evictor.h"
#include "node/server/read_guard.h"
#include "node/server/scripts.h"
#include "node/server/server.h"
#include "replication/group.h"
#include "replication/replication.h"

#define ERROR_OOM "OOM command not allowed when used memory > 'maxmemory'."

static bool refuses_write(const struct call *call, enum command_flags flags) {
    if (!(flags & COMMAND_WRITE))
        return false;
    switch (group_service(call->client->server->replication)) {
    case SERVICE_READ_ONLY:
        reply_error(call->reply, "READONLY You can't write against a read only replica.");
        return true;
    case SERVICE_SHORT_OF_REPLICAS:
        reply_error(call->reply, "NOREPLICAS Not enough good replicas to write.");
        return true;
    case SERVICE_UNCONFIRMED:
        reply_error(call->reply,
                    "NOREPLICAS Too few replicas are confirming writes, so another node may have taken "
                    "over. Bring one back, or give up those that are gone with LAPSE.FORGET.");
        client_quit(call->client);
        return true;
    default:
        return false;
    }
}

static bool refuses_for_role(const struct call *call, enum command_flags flags) {
    if (!UNLIKELY(read_guard_applies(call->client)))
        return refuses_write(call, flags);
    return read_guard_redirects(call->client, flags, call->reply) || refuses_write(call, flags) ||
           read_guard_refuses(call, flags);
}

/* Makes room first. A command that needs room is a write, and so holds the lock exclusively. */
static bool refuses_for_memory(const struct call *call, enum command_flags flags) {
    struct evictor *evictor = call->client->server->evictor;
    if (!(flags & COMMAND_DENYOOM) || !UNLIKELY(evictor_is_over_limit(evictor)) || evictor_make_room(evictor))
        return false;
    reply_error(call->reply, ERROR_OOM);
    return true;
}

/* A node begins with a brief pause, for which clients wait rather than be refused. */
static bool awaits_data(const struct server *server, const struct command *command) {
    return server->persistence.is_loading && !(command->flags & COMMAND_LOADING) &&
           server->pause != PAUSE_ALL;
}

static void explain_ban(struct server *server, struct reply *reply) {
    struct disk_status status = disk_status(server->replication);
    const char *problem = status.problem[0] != '\0' ? status.problem : "it has just recovered, so try again";
    if (server->persistence.ban == BAN_LOG_FAILING)
        reply_error(reply, "MISCONF Errors writing to the AOF file: %s", problem);
    else
        reply_error(reply,
                    "MISCONF Writes are refused until a snapshot succeeds (stop-writes-on-bgsave-error): %s",
                    problem);
}

static bool refuses_for_disk(const struct call *call, enum command_flags flags) {
    if (!(flags & COMMAND_WRITE) || !UNLIKELY(call->client->server->persistence.ban != BAN_NONE))
        return false;
    explain_ban(call->client->server, call->reply);
    return true;
}

static inline bool refuses_if(const struct call *call, bool condition, const char *error) {
    if (UNLIKELY(condition))
        reply_error(call->reply, "%s", error);
    return condition;
}

static bool refuses_arity(const struct call *call) {
    if (command_takes(call->command, call->argc))
        return false;
    reply_arity_error(call->reply, call->command);
    return true;
}

static bool refuses_subscriber(const struct call *call, enum command_flags flags) {
    if (call->client->subscriber == NULL || call->reply->protocol != RESP2 || (flags & COMMAND_SUBSCRIBED))
        return false;
    reply_error(call->reply,
                "ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are "
                "allowed in this context",
                call->command->name);
    return true;
}

/* The order is Redis's. */
bool refuses_call(const struct call *call, enum command_flags flags) {
    const struct client *client = call->client;
    enum command_flags own_flags = call->command->flags;
    return UNLIKELY(refuses_arity(call)) ||
           refuses_if(call, connection_needs_password(client->connection) && !(own_flags & COMMAND_NO_AUTH),
                      "NOAUTH Authentication required.") ||
           (UNLIKELY(!client->user->is_unrestricted) && acl_refuses(call)) ||
           refuses_if(call, client->transaction != NULL && (own_flags & COMMAND_NO_MULTI),
                      "ERR Command not allowed inside a transaction") ||
           (UNLIKELY(client->server->is_standing_in) && scripts_refuse_as_busy(call)) ||
           refuses_if(call, awaits_data(client->server, call->command),
                      "LOADING Redis is loading the dataset in memory") ||
           UNLIKELY(refuses_for_role(call, flags) || refuses_for_disk(call, flags) ||
                    refuses_for_memory(call, flags) || refuses_subscriber(call, flags));
}

bool refuses_nested_call(const struct call *call) {
    enum command_flags flags = call->command->flags;
    if ((!call->client->user->is_unrestricted && acl_refuses(call)) || refuses_write(call, flags))
        return true;
    if (!(flags & COMMAND_WRITE) || replication_is_primary(call->client->server->replication))
        return false;
    reply_error(call->reply,
                "READONLY This node is still taking over, and a transaction cannot wait for that.");
    return true;
}

bool refuses_script_write(const struct call *call, bool lacks_memory) {
    if (refuses_write(call, COMMAND_WRITE) || refuses_for_disk(call, COMMAND_WRITE))
        return true;
    if (lacks_memory)
        reply_error(call->reply, ERROR_OOM);
    return lacks_memory;
}
