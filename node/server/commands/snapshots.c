/* SAVE, BGSAVE, BGREWRITEAOF and LASTSAVE. There is one kind of snapshot, and it also compacts the log. */
#include "node/commands/arguments.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "node/server/waiting.h"

static void command_save(struct call *call) {
    struct client *client = call->client;
    struct disk_status status = persistence_status(client->server);
    if (client->waits_for != WAITS_FOR_REPLICAS)
        client->awaited_snapshot = disk_request_snapshot(client->server->replication);
    if (status.snapshots_ended < client->awaited_snapshot)
        client_wait(client, WAITS_FOR_REPLICAS, 0);
    else if (status.has_last_snapshot_failed)
        reply_error(call->reply, "ERR %s", status.problem);
    else
        reply_ok(call->reply);
}

static void command_bgsave(struct call *call) {
    struct client *client = call->client;
    bool may_schedule = call->argc == 2 && bytes_is_word(call->argv[1], "schedule");
    struct disk_status status = persistence_status(client->server);
    bool is_busy = disk_status_is_busy(&status);
    if (call->argc > 1 && !may_schedule) {
        reply_syntax_error(call->reply);
    } else if (is_busy && !may_schedule && !client->is_in_exec) {
        reply_error(call->reply, "ERR Background save already in progress");
    } else {
        disk_request_snapshot(client->server->replication);
        reply_status(call->reply, is_busy || client->is_in_exec ? "Background saving scheduled"
                                                                : "Background saving started");
    }
}

static void command_bgrewriteaof(struct call *call) {
    struct client *client = call->client;
    struct disk_status status = persistence_status(client->server);
    disk_request_snapshot(client->server->replication);
    reply_status(call->reply, disk_status_is_busy(&status) || client->is_in_exec
                                  ? "Background append only file rewriting scheduled"
                                  : "Background append only file rewriting started");
}

static void command_lastsave(struct call *call) {
    reply_integer(call->reply, (int64_t)disk_status(call->client->server->replication).last_save_unix_s);
}

#define SNAPSHOT_FLAGS (COMMAND_ADMIN | COMMAND_NOSCRIPT | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"save", command_save, 1, SNAPSHOT_FLAGS | COMMAND_NO_MULTI, 0, NO_KEYS, "",
     "Takes a snapshot, and replies when it is on disk. Other clients go on."},
    {"bgsave", command_bgsave, -1, SNAPSHOT_FLAGS, 0, NO_KEYS, "[SCHEDULE]", "Starts a snapshot."},
    {"bgrewriteaof", command_bgrewriteaof, 1, SNAPSHOT_FLAGS, 0, NO_KEYS, "",
     "Starts a snapshot, which replaces the log before it."},
    {"lastsave", command_lastsave, 1, ANY_STATE_FLAGS | COMMAND_FAST, CLASS_DANGEROUS, NO_KEYS, "",
     "Gives the Unix time of the last snapshot, or of the start."},
};

const struct command_family snapshot_commands = COMMAND_FAMILY("server", commands);
