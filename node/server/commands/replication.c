#include "replication/replication.h"
#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/server/access.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "node/server/waiting.h"
#include "replication/group.h"
#include "replication/status.h"

static void promote(struct call *call) {
    struct server *server = call->client->server;
    if (call->argc == 4) {
        server_commit(server);
        replication_detach(server->replication);
    } else {
        replication_take_over(server->replication);
    }
    reply_ok(call->reply);
}

static void follow(struct call *call) {
    struct server *server = call->client->server;
    int64_t port;
    if (!integer_parse(call->argv[2], &port) || port < 1 || port > UINT16_MAX) {
        reply_error(call->reply, "ERR Invalid master port");
    } else if (!settings_is_host(call->argv[1])) {
        reply_error(call->reply, "ERR Invalid master host");
    } else if (server->tls == NULL) {
        reply_error(call->reply,
                    "ERR replication needs certificates: make some with 'lapse certs', and start the "
                    "node with tls-cert-file, tls-key-file and tls-ca-cert-file");
    } else {
        server_commit(server);
        char *host = memory_copy_text(call->argv[1]);
        bool is_new = replication_follow(server->replication, host, (uint16_t)port);
        free(host);
        reply_status(call->reply, is_new ? "OK" : "OK Already connected to specified master");
    }
}

static void replicaof(struct call *call) {
    bool is_no_one = bytes_is_word(call->argv[1], "no") && bytes_is_word(call->argv[2], "one");
    if (call->argc > 3 && !(call->argc == 4 && is_no_one && bytes_is_word(call->argv[3], "detach")))
        reply_arity_error(call->reply, call->command);
    else if (group_handover_phase(call->client->server->replication) != HANDOVER_NONE)
        reply_error(call->reply, "ERR REPLICAOF not allowed while failing over.");
    else if (is_no_one)
        promote(call);
    else
        follow(call);
}

static void reply_primary_role(struct reply *reply, const struct replication_status *status) {
    reply_array(reply, 3);
    reply_text(reply, "master");
    reply_integer(reply, (int64_t)status->offset);
    size_t mark = reply_mark(reply);
    size_t count = 0;
    for (size_t i = 0; i < status->replica_count; i++) {
        const struct replica_status *replica = &status->replicas[i];
        if (replica->is_syncing)
            continue;
        reply_array(reply, 3);
        reply_text(reply, replica->address);
        reply_decimal(reply, replica->port);
        reply_decimal(reply, (int64_t)replica->acknowledged_offset);
        count++;
    }
    reply_array_at(reply, mark, count);
}

static void reply_replica_role(struct reply *reply, const struct replication_status *status) {
    static const char *const phases[] = {[LINK_WAITING] = "connect",
                                         [LINK_CONNECTING] = "connecting",
                                         [LINK_SYNCING] = "sync",
                                         [LINK_UP] = "connected"};
    reply_array(reply, 5);
    reply_text(reply, "slave");
    reply_text(reply, status->primary.host);
    reply_integer(reply, status->primary.port);
    reply_text(reply, phases[status->primary.phase]);
    reply_integer(reply, status->primary.phase == LINK_UP ? (int64_t)status->offset : -1);
}

static void role(struct call *call) {
    struct server *server = call->client->server;
    if (!call->client->is_in_exec)
        server_commit(server);
    struct replication_status *status = replication_status(server->replication);
    if (status->is_primary)
        reply_primary_role(call->reply, status);
    else
        reply_replica_role(call->reply, status);
    free(status);
}

static bool check_primary(struct call *call, const char *name) {
    if (group_service(call->client->server->replication) != SERVICE_READ_ONLY)
        return true;
    if (call->client->waits_for == WAITS_FOR_REPLICAS)
        reply_error(call->reply, ERROR_DEMOTED);
    else
        reply_error(call->reply, "ERR %s cannot be used with replica instances", name);
    return false;
}

/* Brings written_offset up to date. False in a transaction whose writes are not in the log until it ends, so
 * that nobody can have them. */
static bool locate_writes(struct client *client) {
    if (client->has_written && !client->is_in_exec) {
        server_commit(client->server);
        client->written_offset = replication_offset(client->server->replication);
        client->has_written = false;
    }
    replication_expect_waiting(client->server->replication);
    return !client->has_written;
}

static void wait_for_replicas(struct call *call) {
    struct client *client = call->client;
    struct replication *replication = client->server->replication;
    int64_t wanted;
    uint64_t timeout_ms;
    if (!check_primary(call, "WAIT") || !argument_integer(call, 1, &wanted) ||
        !argument_timeout_ms(call, 2, &timeout_ms))
        return;
    int64_t count = locate_writes(client)
                        ? (int64_t)replication_count_acknowledged(replication, client->written_offset)
                        : 0;
    if (count >= wanted || !client_wait(client, WAITS_FOR_REPLICAS, timeout_ms))
        reply_integer(call->reply, count);
}

/* The nodes that have synced a client's writes to disk. */
struct disk_count {
    int64_t local, replicas;
};

static bool read_disk_count(struct call *call, struct disk_count *wanted) {
    if (!argument_integer(call, 1, &wanted->local))
        return false;
    if (wanted->local < 0 || wanted->local > 1)
        return call_refuse(call, "value is out of range, value must between 0 and 1");
    return argument_count(call, 2, &wanted->replicas);
}

static struct disk_count count_disks(struct client *client) {
    struct replication *replication = client->server->replication;
    if (!locate_writes(client))
        return (struct disk_count){0};
    return (struct disk_count){
        .local =
            client->server->settings.appendonly && disk_synced_offset(replication) >= client->written_offset,
        .replicas = (int64_t)disk_count_synced_replicas(replication, client->written_offset),
    };
}

static void wait_for_disks(struct call *call) {
    struct client *client = call->client;
    struct disk_count wanted;
    uint64_t timeout_ms;
    if (!read_disk_count(call, &wanted) || !argument_timeout_ms(call, 3, &timeout_ms) ||
        !check_primary(call, "WAITAOF"))
        return;
    if (wanted.local > 0 && !client->server->settings.appendonly) {
        reply_error(call->reply,
                    "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.");
        return;
    }
    struct disk_count count = count_disks(client);
    if (count.local < wanted.local && client->waits_for != WAITS_FOR_REPLICAS)
        disk_request_sync(client->server->replication);
    bool is_met = count.local >= wanted.local && count.replicas >= wanted.replicas;
    if (!is_met && client_wait(client, WAITS_FOR_REPLICAS, timeout_ms))
        return;
    reply_array(call->reply, 2);
    reply_integer(call->reply, count.local);
    reply_integer(call->reply, count.replicas);
}

#define REPLICAOF_FLAGS (COMMAND_ADMIN | COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"replicaof",
     replicaof,
     -3,
     REPLICAOF_FLAGS,
     0,
     {0},
     "<host port | NO ONE [DETACH]>",
     "Makes this node a replica of another, or a primary."},
    {"slaveof",
     replicaof,
     -3,
     REPLICAOF_FLAGS,
     0,
     {0},
     "<host port | NO ONE [DETACH]>",
     "The older name of REPLICAOF."},
    {"role",
     role,
     1,
     COMMAND_NOSCRIPT | COMMAND_LOADING | COMMAND_STALE | COMMAND_FAST | COMMAND_EXCLUSIVE,
     CLASS_DANGEROUS,
     {0},
     "",
     "Gives this node's role, its offset, and the nodes that it is linked to."},
    {"wait",
     wait_for_replicas,
     3,
     COMMAND_EXCLUSIVE,
     CLASS_CONNECTION,
     {0},
     "numreplicas timeout",
     "Waits until that many replicas have this connection's writes."},
    {"waitaof",
     wait_for_disks,
     4,
     COMMAND_EXCLUSIVE,
     CLASS_CONNECTION,
     {0},
     "numlocal numreplicas timeout",
     "Waits until this node and that many replicas have synced this connection's writes to disk."},
};

const struct command_family replication_commands = COMMAND_FAMILY("server", commands);
