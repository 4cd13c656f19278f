/* TIME and SHUTDOWN. */
#include <stdlib.h>

#include "node/commands/arguments.h"
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "node/server/shutdown.h"
#include "node/server/waiting.h"

/* The time that keys go by, so that a deadline worked out from it is right on every node. */
static void command_time(struct call *call) {
    int64_t unix_ms = keyspace_unix_from_deadline(call->keyspace, call->keyspace->now_ms);
    reply_array(call->reply, 2);
    reply_decimal(call->reply, unix_ms / 1000);
    reply_decimal(call->reply, unix_ms % 1000 * 1000);
}

enum shutdown_options {
    SHUTDOWN_NOSAVE = 1 << 0,
    SHUTDOWN_SAVE = 1 << 1,
    SHUTDOWN_NOW = 1 << 2,
    SHUTDOWN_FORCE = 1 << 3,
    SHUTDOWN_ABORT = 1 << 4,
};

static bool parse_shutdown_options(const struct call *call, unsigned *options) {
    static const char *const words_by_bit[] = {"nosave", "save", "now", "force", "abort"};
    *options = 0;
    for (size_t i = 1; i < call->argc; i++) {
        size_t bit = 0;
        while (!bytes_is_word(call->argv[i], words_by_bit[bit]))
            if (++bit == COUNT_OF(words_by_bit))
                return false;
        *options |= 1U << bit;
    }
    if (*options & SHUTDOWN_ABORT)
        return *options == SHUTDOWN_ABORT;
    return !((*options & SHUTDOWN_SAVE) && (*options & SHUTDOWN_NOSAVE));
}

static void begin_shutdown(struct client *client, unsigned options) {
    struct server *server = client->server;
    if (options & (SHUTDOWN_SAVE | SHUTDOWN_NOSAVE))
        server->persistence.last_snapshot =
            options & SHUTDOWN_SAVE ? LAST_SNAPSHOT_TAKEN : LAST_SNAPSHOT_SKIPPED;
    log_line(&server->logger, LOG_NOTICE, "SHUTDOWN from %s", client->address);
    if (options & SHUTDOWN_NOW)
        server_stop(server);
    else
        shutdown_begin(server);
}

/* It never answers, unless the shutdown is aborted. */
static void command_shutdown(struct call *call) {
    struct client *client = call->client;
    struct server *server = client->server;
    unsigned options;
    if (!parse_shutdown_options(call, &options)) {
        reply_syntax_error(call->reply);
    } else if ((options & SHUTDOWN_ABORT) && !server->is_draining) {
        reply_error(call->reply, "ERR No shutdown in progress.");
    } else if (options & SHUTDOWN_ABORT) {
        shutdown_abort(server);
        reply_ok(call->reply);
    } else if (client->waits_for == WAITS_FOR_REPLICAS && !server->is_draining) {
        reply_error(call->reply, "ERR Errors trying to SHUTDOWN. Check logs.");
    } else if (client->server->is_standing_in) {
        /* An orderly stop would log half a script. All that was acknowledged is in the files already. */
        log_line(&client->server->logger, LOG_WARNING,
                 "SHUTDOWN NOSAVE from %s: stopping at once, and dropping the running script's changes",
                 client->address);
        _Exit(EXIT_SUCCESS);
    } else {
        if (client->waits_for != WAITS_FOR_REPLICAS)
            begin_shutdown(client, options);
        client_wait(client, WAITS_FOR_REPLICAS, 0);
    }
}

static const struct command commands[] = {
    {"time", command_time, 1, ANY_STATE_FLAGS | COMMAND_FAST, 0, NO_KEYS, "",
     "Gives the group's time as Unix seconds and microseconds."},
    {"shutdown", command_shutdown, -1,
     CLIENT_STATE_FLAGS | COMMAND_ADMIN | COMMAND_NO_MULTI | COMMAND_EXCLUSIVE, 0, NO_KEYS,
     "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", "Stops the node."},
};

const struct command_family admin_commands = COMMAND_FAMILY("server", commands);
