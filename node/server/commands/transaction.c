/* MULTI, EXEC, DISCARD, WATCH and UNWATCH. */
#include "node/server/transaction.h"

#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"
#include "node/server/watches.h"

static void command_multi(struct call *call) {
    if (call->client->transaction != NULL) {
        reply_error(call->reply, "ERR MULTI calls can not be nested");
        return;
    }
    transaction_begin(call->client);
    reply_ok(call->reply);
}

static void command_exec(struct call *call) {
    struct client *client = call->client;
    if (client->transaction == NULL) {
        reply_error(call->reply, "ERR EXEC without MULTI");
        return;
    }
    bool is_outdated = watches_are_broken(client->server->watches, client, call->keyspace->now_ms);
    watches_forget(client->server->watches, client);
    if (transaction_is_spoiled(client))
        reply_error(call->reply, "EXECABORT Transaction discarded because of previous errors.");
    else if (is_outdated)
        reply_null_array(call->reply);
    else
        transaction_run(call);
    transaction_discard(client);
}

static void command_watch(struct call *call) {
    if (call->client->transaction != NULL) {
        reply_error(call->reply, "ERR WATCH inside MULTI is not allowed");
        return;
    }
    for (size_t i = 1; i < call->argc; i++)
        watches_add(call->client->server->watches, call->client, call->argv[i], call->keyspace->now_ms);
    reply_ok(call->reply);
}

static void command_unwatch(struct call *call) {
    watches_forget(call->client->server->watches, call->client);
    reply_ok(call->reply);
}

static void command_discard(struct call *call) {
    if (call->client->transaction == NULL) {
        reply_error(call->reply, "ERR DISCARD without MULTI");
        return;
    }
    transaction_discard(call->client);
    command_unwatch(call);
}

static const struct command commands[] = {
    {"multi", command_multi, 1, CLIENT_STATE_FLAGS | COMMAND_FAST | COMMAND_NOT_QUEUED, CLASS_TRANSACTION,
     NO_KEYS, "", "Begins queueing commands for EXEC."},
    {"exec", command_exec, 1, CLIENT_STATE_FLAGS | COMMAND_NOT_QUEUED | COMMAND_EXCLUSIVE, CLASS_TRANSACTION,
     NO_KEYS, "", "Runs the queued commands as one step, unless a watched key has changed or expired."},
    {"discard", command_discard, 1,
     CLIENT_STATE_FLAGS | COMMAND_FAST | COMMAND_NOT_QUEUED | COMMAND_EXCLUSIVE, CLASS_TRANSACTION, NO_KEYS,
     "", "Drops the queued commands and all watches."},
    {"watch", command_watch, -2, CLIENT_STATE_FLAGS | COMMAND_FAST | COMMAND_NOT_QUEUED | COMMAND_EXCLUSIVE,
     CLASS_TRANSACTION, ALL_KEYS, "key [key ...]", "Makes the next EXEC depend on keys staying as they are."},
    {"unwatch", command_unwatch, 1, CLIENT_STATE_FLAGS | COMMAND_FAST | COMMAND_EXCLUSIVE, CLASS_TRANSACTION,
     NO_KEYS, "", "Drops all watches."},
};

const struct command_family transaction_commands = COMMAND_FAMILY("transactions", commands);
