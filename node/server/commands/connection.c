/* The commands with which a client opens, checks and ends its session. */
#include "node/server/connections/connection.h"
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/server/acl/acl.h"
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "replication/group.h"

static void command_ping(struct call *call) {
    if (call->argc > 2) {
        reply_arity_error(call->reply, call->command);
    } else if (call->client->subscriber != NULL && call->reply->protocol == RESP2) {
        reply_array(call->reply, 2);
        reply_text(call->reply, "pong");
        reply_bulk(call->reply, call->argc == 2 ? call->argv[1] : BYTES(""));
    } else if (call->argc == 2) {
        reply_bulk(call->reply, call->argv[1]);
    } else {
        reply_status(call->reply, "PONG");
    }
}

static void command_echo(struct call *call) {
    reply_bulk(call->reply, call->argv[1]);
}

static void command_quit(struct call *call) {
    reply_ok(call->reply);
    client_quit(call->client);
}

static void command_select(struct call *call) {
    unsigned db;
    if (!argument_database(call, 1, &db))
        return;
    call->client->db = db;
    reply_ok(call->reply);
}

static void command_reset(struct call *call) {
    struct client *client = call->client;
    client_drop_state(client);
    label_set(&client->name, BYTES(""));
    client->db = 0;
    client->reply.protocol = RESP2;
    client->reply_mode = REPLIES_ON;
    client->no_touch = client->no_evict = client->reads_replicas = false;
    acl_log_out(client);
    reply_status(call->reply, "RESET");
}

static void command_auth(struct call *call) {
    struct bytes user = call->argc == 2 ? BYTES(DEFAULT_USER) : call->argv[1];
    if (call->argc > 3)
        reply_syntax_error(call->reply);
    else if (call->argc == 2 && call->client->server->acl->default_user->takes_any_password)
        reply_error(call->reply, "ERR AUTH <password> called without any password configured for the default "
                                 "user. Are you sure your configuration is correct?");
    else if (acl_log_in(call, user, call->argv[call->argc - 1]))
        reply_ok(call->reply);
}

/* Points into the call's arguments; NULL for what was not given. */
struct greeting {
    enum protocol protocol;
    const struct bytes *user, *password, *name;
};

static bool parse_protocol(struct call *call, enum protocol *protocol) {
    int64_t version;
    if (!integer_parse(call->argv[1], &version)) {
        reply_error(call->reply, "ERR Protocol version is not an integer or out of range");
        return false;
    }
    if (version != RESP2 && version != RESP3) {
        reply_error(call->reply, "NOPROTO unsupported protocol version");
        return false;
    }
    *protocol = (enum protocol)version;
    return true;
}

static bool parse_greeting(struct call *call, struct greeting *greeting) {
    *greeting = (struct greeting){.protocol = call->reply->protocol};
    if (call->argc > 1 && !parse_protocol(call, &greeting->protocol))
        return false;
    for (size_t i = 2; i < call->argc; i++) {
        if (bytes_is_word(call->argv[i], "auth") && i + 2 < call->argc) {
            greeting->user = &call->argv[++i];
            greeting->password = &call->argv[++i];
        } else if (bytes_is_word(call->argv[i], "setname") && i + 1 < call->argc) {
            greeting->name = &call->argv[++i];
            if (!label_check(call, *greeting->name, BYTES("Client names")))
                return false;
        } else {
            reply_error(call->reply, "ERR Syntax error in HELLO option '%.*s'", BYTES_SHOWN(call->argv[i]));
            return false;
        }
    }
    return true;
}

static void reply_introduction(struct reply *reply, const struct client *client) {
    reply_map(reply, 8);
    reply_text_pair(reply, "server", "redis");
    reply_text_pair(reply, "version", REDIS_COMMAND_LEVEL);
    reply_integer_pair(reply, "proto", reply->protocol);
    reply_integer_pair(reply, "id", (int64_t)client->id);
    reply_text_pair(reply, "mode", "standalone");
    reply_text_pair(reply, "role",
                    group_service(client->server->replication) == SERVICE_READ_ONLY ? "replica" : "master");
    reply_text(reply, "modules");
    reply_array(reply, 0);
    reply_text_pair(reply, "lapse_version", LAPSE_VERSION);
}

static void command_hello(struct call *call) {
    struct client *client = call->client;
    struct greeting greeting;
    if (!parse_greeting(call, &greeting))
        return;
    if (greeting.user != NULL && !acl_log_in(call, *greeting.user, *greeting.password))
        return;
    if (connection_needs_password(client->connection)) {
        reply_error(call->reply,
                    "NOAUTH HELLO must be called with the client already authenticated, otherwise "
                    "the HELLO <proto> AUTH <user> <pass> option can be used to authenticate the "
                    "client and select the RESP protocol version at the same time");
        return;
    }
    if (greeting.name != NULL)
        label_set(&client->name, *greeting.name);
    client->reply.protocol = greeting.protocol;
    reply_introduction(call->reply, client);
}

static void command_readonly(struct call *call) {
    call->client->reads_replicas = true;
    reply_ok(call->reply);
}

static void command_readwrite(struct call *call) {
    call->client->reads_replicas = false;
    reply_ok(call->reply);
}

#define GREETING (CLIENT_STATE_FLAGS | COMMAND_FAST | COMMAND_NO_AUTH)
#define PARTING (GREETING | COMMAND_NOT_QUEUED | COMMAND_SUBSCRIBED)

static const struct command commands[] = {
    {"ping", command_ping, -1, COMMAND_FAST | COMMAND_SUBSCRIBED, CLASS_CONNECTION, NO_KEYS, "[message]",
     "Answers PONG, or with the message."},
    {"echo", command_echo, 2, ANY_STATE_FLAGS | COMMAND_FAST, CLASS_CONNECTION, NO_KEYS, "message",
     "Answers with the message."},
    {"select", command_select, 2, ANY_STATE_FLAGS | COMMAND_FAST, CLASS_CONNECTION, NO_KEYS, "index",
     "Chooses the database for this connection's later commands."},
    {"auth", command_auth, -2, GREETING, CLASS_CONNECTION, NO_KEYS, "[username] password",
     "Logs in, as the default user unless another is named."},
    {"hello", command_hello, -1, GREETING, CLASS_CONNECTION, NO_KEYS,
     "[protocol [AUTH username password] [SETNAME name]]", "Chooses RESP2 or RESP3, and describes the node."},
    {"quit", command_quit, -1, PARTING, CLASS_CONNECTION, NO_KEYS, "",
     "Ends the connection once its replies are sent."},
    {"reset", command_reset, 1, PARTING | COMMAND_EXCLUSIVE, CLASS_CONNECTION, NO_KEYS, "",
     "Makes the connection as it was when new."},
    {"readonly", command_readonly, 1, ANY_STATE_FLAGS | COMMAND_FAST, CLASS_CONNECTION, NO_KEYS, "",
     "Has a replica serve this connection's reads even after CLIENT CAPA REDIRECT."},
    {"readwrite", command_readwrite, 1, ANY_STATE_FLAGS | COMMAND_FAST, CLASS_CONNECTION, NO_KEYS, "",
     "Undoes READONLY."},
};

const struct command_family connection_commands = COMMAND_FAMILY("connection", commands);
