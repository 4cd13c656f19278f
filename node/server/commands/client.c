/* CLIENT: a connection's own labels and switches, and the pause. */
#include "node/server/client.h"

#include "node/commands/arguments.h"
#include "node/server/blocking.h"
#include "node/server/commands/client_list.h"
#include "node/server/commands/client_tracking.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "node/server/waiting.h"
#include "replication/replication.h"

static void command_id(struct call *call) {
    reply_integer(call->reply, (int64_t)call->client->id);
}

static void command_getname(struct call *call) {
    if (call->client->name != NULL)
        reply_text(call->reply, call->client->name);
    else
        reply_null(call->reply);
}

static void relabel(struct call *call, char **label, struct bytes subject) {
    struct bytes text = call->argv[call->argc - 1];
    if (!label_check(call, text, subject))
        return;
    label_set(label, text);
    reply_ok(call->reply);
}

static void command_setname(struct call *call) {
    relabel(call, &call->client->name, BYTES("Client names"));
}

static void command_setinfo(struct call *call) {
    struct bytes attribute = call->argv[2];
    if (bytes_is_word(attribute, "lib-name"))
        relabel(call, &call->client->library, attribute);
    else if (bytes_is_word(attribute, "lib-ver"))
        relabel(call, &call->client->library_version, attribute);
    else
        reply_error(call->reply, "ERR Unrecognized option '%.*s'", BYTES_SHOWN(attribute));
}

static void set_switch(struct call *call, bool *is_on) {
    if (!bytes_is_word(call->argv[2], "on") && !bytes_is_word(call->argv[2], "off")) {
        reply_syntax_error(call->reply);
        return;
    }
    *is_on = bytes_is_word(call->argv[2], "on");
    reply_ok(call->reply);
}

static void command_no_touch(struct call *call) {
    set_switch(call, &call->client->no_touch);
}

static void command_no_evict(struct call *call) {
    set_switch(call, &call->client->no_evict);
}

/* Unknown capabilities are ignored, so that a client can offer newer ones to any server. */
static void command_capa(struct call *call) {
    for (size_t i = 2; i < call->argc; i++)
        call->client->takes_redirects |= bytes_is_word(call->argv[i], "redirect");
    reply_ok(call->reply);
}

static void command_reply(struct call *call) {
    enum reply_mode *mode = &call->client->reply_mode;
    if (bytes_is_word(call->argv[2], "on")) {
        *mode = REPLIES_ON;
        reply_ok(call->reply);
    } else if (bytes_is_word(call->argv[2], "off")) {
        *mode = REPLIES_OFF;
    } else if (!bytes_is_word(call->argv[2], "skip")) {
        reply_syntax_error(call->reply);
    } else if (*mode != REPLIES_OFF) {
        *mode = REPLIES_SKIP_NEXT;
    }
}

static void command_pause(struct call *call) {
    struct bytes mode = call->argc > 3 ? call->argv[3] : BYTES("all");
    uint64_t duration_ms;
    if (call->argc > 4) {
        reply_subcommand_misuse(call, "CLIENT");
    } else if (!bytes_is_word(mode, "all") && !bytes_is_word(mode, "write")) {
        reply_error(call->reply, "ERR CLIENT PAUSE mode must be WRITE or ALL");
    } else if (argument_timeout_ms(call, 2, &duration_ms)) {
        enum pause_scope scope = bytes_is_word(mode, "all") ? PAUSE_ALL : PAUSE_WRITES;
        server_pause(call->client->server, scope, duration_ms);
        reply_ok(call->reply);
    }
}

static void command_unpause(struct call *call) {
    server_unpause(call->client->server);
    reply_ok(call->reply);
}

/* With no error, the client gets the reply that its timeout would have brought. */
static bool unblock(struct client *client, const char *error) {
    if (client == NULL || !client_is_waiting(client) || client->waits_for == WAITS_FOR_UNPAUSE ||
        client->waits_for == WAITS_FOR_LOG)
        return false;
    struct reply reply = answer_for(client);
    if (error != NULL)
        reply_error(&reply, "%s", error);
    else if (client->waits_for == WAITS_FOR_POSITION)
        reply_error(&reply, ERROR_POSITION_TIMEOUT);
    else if (client->waits_for == WAITS_FOR_REPLICAS)
        reply_integer(&reply, (int64_t)replication_count_acknowledged(client->server->replication,
                                                                      client->written_offset));
    else
        reply_null_array(&reply);
    blocking_dismiss(client, &reply);
    return true;
}

static void command_unblock(struct call *call) {
    struct bytes reason = call->argc > 3 ? call->argv[3] : BYTES("timeout");
    const char *error =
        bytes_is_word(reason, "error") ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : NULL;
    int64_t id;
    if (call->argc > 4)
        reply_subcommand_misuse(call, "CLIENT");
    else if (error == NULL && !bytes_is_word(reason, "timeout"))
        reply_error(call->reply, "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    else if (argument_integer(call, 2, &id))
        reply_integer(call->reply, unblock(find_client(call->client->server, id), error));
}

#define GOVERNING (CLIENT_STATE_FLAGS | COMMAND_ADMIN | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"client", NULL, -2, 0, 0, NO_KEYS, "", "Inspects and controls connections."},
    {"client|id", command_id, 2, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "",
     "Gives this connection's id."},
    {"client|getname", command_getname, 2, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "",
     "Gives this connection's name."},
    {"client|setname", command_setname, 3, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "name",
     "Names this connection. An empty name clears it."},
    {"client|setinfo", command_setinfo, 4, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS,
     "LIB-NAME|LIB-VER value", "Records which library this connection comes from."},
    {"client|capa", command_capa, -3, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS,
     "capability [capability ...]",
     "With REDIRECT, has a replica answer commands on data with its primary's address."},
    {"client|no-touch", command_no_touch, 3, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "ON|OFF",
     "Keeps this connection's commands from counting as accesses to keys."},
    {"client|no-evict", command_no_evict, 3, GOVERNING, CLASS_CONNECTION, NO_KEYS, "ON|OFF",
     "Keeps this connection open when clients use more than maxmemory-clients."},
    /* Inside EXEC a missing reply would leave the array short, and the client waiting for the rest. */
    {"client|reply", command_reply, 3, CLIENT_STATE_FLAGS | COMMAND_NO_MULTI, CLASS_CONNECTION, NO_KEYS,
     "ON|OFF|SKIP", "Turns this connection's replies on or off, or drops the next one."},
    {"client|tracking", command_client_tracking, -3, CLIENT_STATE_FLAGS | COMMAND_EXCLUSIVE, CLASS_CONNECTION,
     NO_KEYS, "ON|OFF [REDIRECT id] [BCAST] [PREFIX prefix ...] [OPTIN|OPTOUT] [NOLOOP]",
     "Has this connection told when keys that it may have cached change."},
    {"client|caching", command_client_caching, 3, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "YES|NO",
     "Says whether to track the keys of the next command, under OPTIN or OPTOUT."},
    {"client|getredir", command_client_getredir, 2, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "",
     "Gives the id of the connection that gets this one's invalidations."},
    {"client|trackinginfo", command_client_trackinginfo, 2, CLIENT_STATE_FLAGS, CLASS_CONNECTION, NO_KEYS, "",
     "Describes this connection's tracking."},
    {"client|info", command_client_info, 2, CLIENT_STATE_FLAGS | COMMAND_EXCLUSIVE, CLASS_CONNECTION, NO_KEYS,
     "", "Describes this connection."},
    {"client|list", command_client_list, -2, GOVERNING, CLASS_CONNECTION, NO_KEYS,
     "[TYPE type|ID id [id ...]]", "Describes connections, one on each line."},
    {"client|kill", command_client_kill, -3, GOVERNING, CLASS_CONNECTION, NO_KEYS,
     "ip:port|[ID id] [TYPE type] [USER name] [ADDR ip:port] [LADDR ip:port] [MAXAGE seconds] [SKIPME "
     "YES|NO]",
     "Closes the connections that meet every condition."},
    {"client|unblock", command_unblock, -3, GOVERNING, CLASS_CONNECTION, NO_KEYS, "id [TIMEOUT|ERROR]",
     "Ends another connection's wait, as its timeout would or with an error."},
    {"client|pause", command_pause, -3, GOVERNING, CLASS_CONNECTION, NO_KEYS, "milliseconds [WRITE|ALL]",
     "Holds back all commands, or only writes, for a time."},
    {"client|unpause", command_unpause, 2, GOVERNING, CLASS_CONNECTION, NO_KEYS, "", "Ends a pause early."},
};

const struct command_family client_commands = COMMAND_FAMILY("connection", commands);
