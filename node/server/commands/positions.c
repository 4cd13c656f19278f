/* Tokens, with which a client reads its own writes on any node. Both commands run under the shared lock. */
#include "node/commands/arguments.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/connections/connection.h"
#include "node/server/server.h"
#include "node/server/waiting.h"
#include "replication/group.h"
#include "replication/reads.h"
#include "replication/replication.h"

static void command_position(struct call *call) {
    struct client *client = call->client;
    struct replication *replication = client->server->replication;
    if (group_service(replication) == SERVICE_DEFERRED && client_wait(client, WAITS_FOR_UNPAUSE, 0))
        return;
    if (!replication_is_primary(replication)) {
        reply_error(call->reply, "READONLY Only the primary gives positions, and this node is a replica.");
        return;
    }
    /* The token also covers other clients' writes, and would not outlast a failover that lost one. */
    if (!client->is_in_exec)
        holds_open(client->connection, reply_mark(call->reply), group_reign(replication));
    struct token token = reads_token(replication, store_has_recorded(client->server->store));
    char text[TOKEN_TEXT_BYTES + 1];
    token_format(&token, text);
    reply_bulk(call->reply, (struct bytes){text, TOKEN_TEXT_BYTES});
}

static void command_waitfor(struct call *call) {
    const struct server *server = call->client->server;
    struct token token;
    uint64_t timeout_ms;
    if (!token_parse(call->argv[1].data, call->argv[1].size, &token)) {
        reply_error(call->reply, "BADTOKEN A token is the %d hexadecimal digits that LAPSE.POSITION gave.",
                    TOKEN_TEXT_BYTES);
        return;
    }
    if (!argument_timeout_ms(call, 2, &timeout_ms))
        return;
    enum token_verdict verdict = reads_judge(server->replication, &token, store_has_recorded(server->store));
    if (verdict == TOKEN_REACHED)
        reply_ok(call->reply);
    else if (verdict == TOKEN_DROPPED)
        reply_error(call->reply,
                    "HISTORYLOST The token is not in this group's history: its writes were lost, "
                    "or it is too old, or from another group. Discard it.");
    else if (!client_wait(call->client, WAITS_FOR_POSITION, timeout_ms))
        reply_error(call->reply, ERROR_POSITION_TIMEOUT);
}

static const struct command commands[] = {
    {"lapse.position", command_position, 1, COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_FAST, CLASS_CONNECTION,
     NO_KEYS, "", "Gives a token that covers this connection's writes."},
    {"lapse.waitfor", command_waitfor, 3, COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_FAST, CLASS_CONNECTION,
     NO_KEYS, "token timeout", "Waits until this node has the writes that a token covers."},
};

const struct command_family position_commands = COMMAND_FAMILY("server", commands);
