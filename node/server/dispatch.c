#include "node/server/dispatch.h"

#include <sys/param.h>

#include "node/commands/command_table.h"
#include "node/commands/key_spans.h"
#include "node/commands/streams.h"
#include "node/server/access.h"
#include "node/server/blocking.h"
#include "node/server/connections/connection.h"
#include "node/server/insight/monitors.h"
#include "node/server/loops/turn.h"
#include "node/server/refusals.h"
#include "node/server/scripts.h"
#include "node/server/server.h"
#include "node/server/tracking/tracker.h"
#include "node/server/tracking/tracking.h"
#include "node/server/transaction.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "node/store/policing.h"
#include "replication/group.h"
#include "replication/replication.h"

static bool is_exec(const struct call *call) {
    return call->client->transaction != NULL && call->command != NULL &&
           strcmp(call->command->name, "exec") == 0;
}

/* EXEC counts as all the commands that it would run. */
static enum command_flags flags_of(const struct call *call) {
    enum command_flags flags = call->command->flags;
    if (UNLIKELY(flags & COMMAND_SCRIPT))
        return scripts_flags_of(call);
    return UNLIKELY(is_exec(call)) ? flags | transaction_flags(call) : flags;
}

/* A web page can make a browser send an HTTP request whose body is commands. */
static bool is_http(const struct call *call) {
    return bytes_is_word(call->argv[0], "post") || bytes_is_word(call->argv[0], "host:");
}

static void drop_http(struct client *client) {
    log_recurring(&client->server->logger,
                  "closed a connection that spoke HTTP: a web page may be attacking this node, or a health "
                  "check has the wrong port");
    client->connection->fate = CLOSES_NOW;
}

/* Rewrites the error at the mark as the reason why the transaction is over. */
static void abort_exec(struct call *call, size_t mark) {
    struct reply *reply = call->reply;
    struct buffer reason = {0};
    if (!reply->overflowed) {
        struct bytes error = {reply->out.data + mark + strlen("-"), reply->out.size - mark - strlen("-\r\n")};
        size_t code_size = strncmp(error.data, "ERR ", strlen("ERR ")) == 0 ? strlen("ERR ") : 0;
        buffer_append(&reason, (struct bytes){error.data + code_size, error.size - code_size});
    }
    reply_rewind(reply, mark);
    reply->error_count--;
    /* A redirect stays one, so that the client follows it. */
    bool is_redirect =
        reason.size > strlen("REDIRECT ") && memcmp(reason.data, "REDIRECT ", strlen("REDIRECT ")) == 0;
    reply_error(reply, "%s%.*s",
                is_redirect ? "" : "EXECABORT Transaction discarded because of: ", (int)reason.size,
                buffer_bytes(&reason).data);
    buffer_release(&reason);
    transaction_discard(call->client);
    watches_forget(call->client->server->watches, call->client);
}

static void note_refusal(struct call *call, size_t mark) {
    if (is_exec(call))
        abort_exec(call, mark);
    else if (call->client->transaction != NULL)
        transaction_spoil(call->client);
}

static bool is_held_by_pause(const struct server *server, enum command_flags flags) {
    enum service service = group_service(server->replication);
    if (UNLIKELY(service == SERVICE_DEFERRED) && (flags & (COMMAND_WRITE | COMMAND_READONLY)))
        return true;
    return server->pause == PAUSE_ALL ||
           ((server->pause == PAUSE_WRITES || service == SERVICE_DEFERS_WRITES || server->is_draining) &&
            (flags & (COMMAND_WRITE | COMMAND_MAY_REPLICATE)));
}

/* One that waits for a key counts now: it is answered without being dispatched again. */
static bool will_run_again(const struct client *client) {
    return UNLIKELY(client->must_retry) && client->blocked == NULL;
}

static void run_timed(struct call *call, struct meter *meter) {
    const struct client *client = call->client;
    bool is_shown = UNLIKELY(client->server->monitors.size > 0);
    /* A script is shown before its commands. Others are shown once they will not have to run again. */
    bool is_shown_first = call->command->flags & COMMAND_SCRIPT;
    if (is_shown && is_shown_first)
        monitors_show(call);
    uint64_t started_ns = meter_lap(meter);
    run_handler(call);
    if (will_run_again(client))
        return;
    meter_count_timed(meter, call, started_ns);
    if (is_shown && !is_shown_first)
        monitors_show(call);
}

static void run_metered(struct call *call) {
    const struct client *client = call->client;
    struct meter *meter = &client->connection->loop->meter;
    if (UNLIKELY(meter->times_each || client->is_in_exec) ||
        !(call->command->flags & (COMMAND_FAST | COMMAND_BRIEF))) {
        run_timed(call, meter);
        return;
    }
    run_handler(call);
    if (!will_run_again(client))
        meter_count_brief(meter, call->command);
}

static void count_error(const struct call *call, size_t mark, bool has_run) {
    struct meter *meter = &call->client->connection->loop->meter;
    meter_count_failure(meter, call, mark, has_run);
    if (!call_is_from_script(call))
        meter_count_error(meter, call->reply, mark);
}

static void run(struct call *call) {
    struct client *client = call->client;
    const struct server *server = client->server;
    enum command_flags flags = call->command->flags;
    call->keyspace->db = client->db;
    call->keyspace->touches = !client->no_touch;
    /* A transaction that starts a pause may still write after it. */
    call->keyspace->may_expire = (flags & COMMAND_WRITE) || server_may_expire(server);
    client->has_written |= (flags & (COMMAND_WRITE | COMMAND_MAY_REPLICATE)) != 0;
    call->block = blocking_begin;
    /* A read that names no key, such as SCAN or DBSIZE, may show any change. */
    if (call->keyspace->seen_mark != 0 && (flags & COMMAND_READONLY) && !command_names_keys(call->command))
        call->keyspace->seen_mark = MAX(call->keyspace->seen_mark, store_recency(server->store)->latest_mark);
    run_metered(call);
    loop_count(client->connection->loop, COUNT_COMMANDS, !client->must_retry);
}

/* A write's reply waits for the log. A read's waits only if it shows a change that is not yet confirmed. */
static void run_and_hold(struct call *call, enum command_flags flags, size_t mark) {
    struct connection *connection = call->client->connection;
    struct replication *replication = call->client->server->replication;
    struct keyspace *keyspace = call->keyspace;
    uint64_t confirmed_offset = group_confirmed_offset(replication);
    if (UNLIKELY(flags & COMMAND_MAY_WRITE) && replication_is_primary(replication))
        flags |= COMMAND_WRITE;
    if ((flags & COMMAND_WRITE) || confirmed_offset == UINT64_MAX) {
        if (flags & COMMAND_WRITE)
            holds_open(connection, mark, group_reign(replication));
        run(call);
        return;
    }
    keyspace->seen_mark = store_recency(keyspace->store)->latest_mark > confirmed_offset;
    run(call);
    if (keyspace->seen_mark > confirmed_offset || keyspace->met_due.size > 0)
        holds_open(connection, mark, group_reign(replication));
    keyspace->seen_mark = 0;
}

/* Returns false if it refused the call. */
static bool decide(struct call *call, size_t mark) {
    struct client *client = call->client;
    if (UNLIKELY(call->command == NULL)) {
        if (is_http(call))
            drop_http(client);
        command_table_explain_unknown(client->server->commands, call->argv, call->argc, call->reply);
        note_refusal(call, mark);
        return false;
    }
    /* The one read that may block. */
    if (UNLIKELY(call->command->flags & COMMAND_STREAM_KEYS) &&
        stream_read_layout(call->argv, call->argc).may_block)
        turn_escalate(client->connection->loop->turn);
    enum command_flags flags = flags_of(call);
    if (refuses_call(call, flags)) {
        note_refusal(call, mark);
        return false;
    }
    if (UNLIKELY(is_held_by_pause(client->server, flags)))
        client_wait(client, WAITS_FOR_UNPAUSE, 0);
    else if ((flags & (COMMAND_WRITE | COMMAND_MAY_REPLICATE)) &&
             UNLIKELY(client->server->persistence.is_log_behind))
        client_wait(client, WAITS_FOR_LOG, 0);
    else if (UNLIKELY(client->transaction != NULL) && !(call->command->flags & COMMAND_NOT_QUEUED))
        transaction_queue(call);
    else
        run_and_hold(call, flags, mark);
    return true;
}

static void apply_reply_mode(struct call *call, size_t mark) {
    struct client *client = call->client;
    /* What answers a subscription is a push, and pushes are never silenced. */
    bool is_push = call->command != NULL && (call->command->flags & COMMAND_PUBSUB) &&
                   (call->command->flags & COMMAND_SUBSCRIBED);
    if (!is_push)
        reply_rewind(call->reply, mark);
    if (client->reply_mode != REPLIES_OFF)
        client->reply_mode = client->reply_mode == REPLIES_SKIP_NEXT ? REPLIES_SKIP_THIS : REPLIES_ON;
}

void dispatch(struct call *call) {
    struct client *client = call->client;
    size_t mark = reply_mark(call->reply);
    client->last_command = call->command;
    bool is_accepted = waiting_takes_over(client) || decide(call, mark);
    policing_settle(call->keyspace);
    blocking_serve(client->server->blocking, call->keyspace->now_ms);
    if (UNLIKELY(call->reply->error_count > 0)) {
        loop_count(client->connection->loop, COUNT_ERROR_REPLIES, call->reply->error_count);
        call->reply->error_count = 0;
        count_error(call, mark, is_accepted);
    }
    if (UNLIKELY(client->tracker != NULL))
        tracker_end_command(client->tracker, call->command);
    if (UNLIKELY(client->reply_mode != REPLIES_ON) && !client->must_retry)
        apply_reply_mode(call, mark);
}

void dispatch_nested(struct call *outer, const struct command *command, const struct bytes *argv,
                     size_t argc) {
    struct call call = *outer;
    call.command = command;
    call.argv = argv;
    call.argc = argc;
    size_t mark = reply_mark(call.reply);
    /* Such a command may log the changes so far, and end this node's right to make more. */
    if (UNLIKELY(command->flags & COMMAND_ADMIN))
        policing_settle(call.keyspace);
    bool was_in_exec = call.client->is_in_exec;
    call.client->is_in_exec = true;
    bool is_accepted = !refuses_nested_call(&call);
    if (is_accepted)
        run(&call);
    count_error(&call, mark, is_accepted);
    call.client->is_in_exec = was_in_exec;
    if (call.keyspace->met_due.size > 0 && !(outer->command->flags & COMMAND_SCRIPT))
        keyspace_expire_met(call.keyspace);
}
