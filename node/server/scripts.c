#include "node/server/scripts.h"

#include <inttypes.h>

#include "node/commands/arguments.h"
#include "node/commands/command_table.h"
#include "node/scripting/catalog.h"
#include "node/scripting/script_cache.h"
#include "node/server/acl/acl.h"
#include "node/server/clock.h"
#include "node/server/connections/connection.h"
#include "node/server/dispatch.h"
#include "node/server/evictor.h"
#include "node/server/loops/stand_in.h"
#include "node/server/loops/turn.h"
#include "node/server/read_guard.h"
#include "node/server/refusals.h"
#include "node/server/server.h"

enum { STAND_IN_INTERVAL_MS = 2 };
static const size_t max_met_due_bytes = MEGABYTE;

/* Returns false if the node does not have it yet. */
static bool find_script_flags(const struct call *call, enum script_flags *flags) {
    struct server *server = call->client->server;
    const char *name = call->command->name;
    if (name[0] == 'f') {
        const struct function *function =
            catalog_find_function(loop_catalog(call->client->connection->loop), call->argv[1]);
        *flags = function != NULL ? function->flags : SCRIPT_UNDECLARED;
        return function != NULL;
    }
    bool has_digest = name[strlen("eval")] == 's';
    const struct script *script = has_digest ? script_cache_find_digest(server->scripts, call->argv[1])
                                             : script_cache_find_source(server->scripts, call->argv[1]);
    *flags = script != NULL ? script->flags : SCRIPT_UNDECLARED;
    struct reply discarded = {0};
    if (script == NULL && !has_digest && !shebang_of_script(call->argv[1], flags, &discarded))
        *flags = SCRIPT_UNDECLARED;
    return script != NULL;
}

static enum command_flags command_flags_for(enum script_flags flags, const struct command *command) {
    if ((flags & SCRIPT_NO_WRITES) || (command->flags & COMMAND_READONLY))
        return COMMAND_READONLY;
    if (flags & SCRIPT_UNDECLARED)
        return COMMAND_READONLY | COMMAND_MAY_REPLICATE | COMMAND_MAY_WRITE;
    return flags & SCRIPT_ALLOW_OOM ? COMMAND_WRITE : COMMAND_WRITE | COMMAND_DENYOOM;
}

enum command_flags scripts_flags_of(const struct call *call) {
    const struct command *command = call->command;
    if (!command_takes(command, call->argc) || connection_needs_password(call->client->connection) ||
        call->client->server->is_standing_in)
        return command->flags;
    for (;;) {
        enum script_flags flags;
        bool is_known = find_script_flags(call, &flags);
        enum command_flags added = command_flags_for(flags, command);
        /* Anything can change while the lock is let go, so look again after that. */
        if ((is_known && added == COMMAND_READONLY) || !turn_escalate(call->client->connection->loop->turn))
            return command->flags | added;
    }
}

static bool refuses_command(struct running_script *script, struct call *call, const struct command *command,
                            size_t argc) {
    enum command_flags flags = command->flags;
    bool is_read_only = script->flags & SCRIPT_NO_WRITES;
    if (!command_takes(command, argc))
        reply_error(call->reply, "ERR Wrong number of args calling Redis command from script");
    else if (flags & (COMMAND_NOSCRIPT | COMMAND_SCRIPT))
        reply_error(call->reply, "ERR This Redis command is not allowed from script");
    else if (is_read_only && (flags & (COMMAND_WRITE | COMMAND_MAY_REPLICATE)))
        reply_error(call->reply, "ERR Write commands are not allowed from read-only scripts.");
    else if (is_read_only && (flags & COMMAND_EXCLUSIVE))
        reply_error(call->reply,
                    "ERR This command is not allowed from read-only scripts, which run in parallel");
    else if ((flags & COMMAND_WRITE) && !script->has_written)
        return refuses_script_write(call, script->is_short_of_memory && (flags & COMMAND_DENYOOM));
    else
        return read_guard_refuses_in_script(call, script->flags, flags);
    return true;
}

static void on_call(void *context, const struct bytes *argv, size_t argc, struct reply *reply) {
    struct running_script *script = context;
    struct call call = *script->call;
    call.reply = reply;
    const struct command *command = command_table_resolve(call.client->server->commands, argv, argc);
    if (command == NULL) {
        reply_error(reply, "ERR Unknown Redis command called from script");
        return;
    }
    if (refuses_command(script, &call, command, argc))
        return;
    script->has_written |= (command->flags & COMMAND_WRITE) != 0;
    struct buffer *met_due = &call.keyspace->met_due;
    size_t met_bytes = met_due->size;
    dispatch_nested(&call, command, argv, argc);
    /* A script that may not write leaves due keys to its turn, and any more than these to the expirer. */
    if (met_due->size > 0 && !(script->flags & SCRIPT_NO_WRITES))
        keyspace_expire_met(call.keyspace);
    else if (met_bytes > max_met_due_bytes)
        met_due->size = met_bytes;
}

static enum permission on_permits(void *context, const struct bytes *argv, size_t argc) {
    const struct running_script *script = context;
    const struct command *command = command_table_resolve(script->call->client->server->commands, argv, argc);
    if (command == NULL)
        return PERMISSION_NO_SUCH_COMMAND;
    if (!command_takes(command, argc))
        return PERMISSION_BAD_ARITY;
    const struct client *client = script->call->client;
    struct denial denial = judge_call(client->user, client->server->acl->needs,
                                      &(struct call){.command = command, .argv = argv, .argc = argc});
    return denial.reason == DENIED_NOTHING ? PERMISSION_GRANTED : PERMISSION_DENIED;
}

static void on_log(void *context, int level, struct bytes text) {
    const struct running_script *script = context;
    log_line(&script->call->client->server->logger, (enum log_level)level, "%.*s", (int)text.size, text.data);
}

static const char *container_of(bool is_function) {
    return is_function ? "FUNCTION" : "SCRIPT";
}

static const char *on_tick(void *context) {
    struct running_script *script = context;
    struct loop *loop = script->call->client->connection->loop;
    uint64_t threshold_ms = (uint64_t)loop->server->settings.busy_reply_threshold;
    uint64_t now_ms = steady_ms();
    if (script->started_ms == 0)
        script->started_ms = now_ms;
    if (threshold_ms == 0 || now_ms - script->started_ms < threshold_ms ||
        now_ms - script->served_ms < STAND_IN_INTERVAL_MS)
        return NULL;
    if (!script->is_overdue) {
        log_line(&loop->server->logger, LOG_WARNING,
                 "script %.64s has run for %" PRIu64
                 " ms, and clients get BUSY until it ends (hint: %s KILL)",
                 script->run.name, now_ms - script->started_ms, container_of(script->is_function));
        script->is_overdue = true;
        stand_in_halt_others(loop);
    }
    stand_in_serve(loop);
    script->served_ms = steady_ms();
    if (!script->is_killed)
        return NULL;
    return script->is_function ? "ERR Script killed by user with FUNCTION KILL..."
                               : "ERR Script killed by user with SCRIPT KILL...";
}

bool script_check_key_count(struct call *call, size_t *count) {
    int64_t number;
    if (!argument_integer(call, 2, &number))
        return false;
    *count = (size_t)number;
    if (number < 0)
        reply_error(call->reply, "ERR Number of keys can't be negative");
    else if (*count > call->argc - 3)
        reply_error(call->reply, "ERR Number of keys can't be greater than number of args");
    return *count <= call->argc - 3;
}

bool script_begin(struct running_script *script, struct call *call, const char *name, enum script_flags flags,
                  bool is_function) {
    static const struct script_host host = {on_call, on_permits, on_log, on_tick};
    struct server *server = call->client->server;
    size_t key_count;
    if (!script_check_key_count(call, &key_count) ||
        (UNLIKELY(read_guard_applies(call->client)) && read_guard_refuses_script(call, flags)))
        return false;
    if (call->command->flags & COMMAND_READONLY) {
        if (!(flags & (SCRIPT_NO_WRITES | SCRIPT_UNDECLARED))) {
            reply_error(call->reply, "ERR Can not execute a script with write flag using *_ro command.");
            return false;
        }
        flags |= SCRIPT_NO_WRITES;
    }
    *script = (struct running_script){
        .call = call,
        .run = {&host, script, (size_t)server->settings.lua_memory_limit, name, call->argv + 3,
                call->argv + 3 + key_count, key_count, call->argc - 3 - key_count},
        .flags = flags,
        .is_function = is_function,
        .callers_db = call->client->db,
    };
    /* Nothing is evicted from under a script, nor from under a transaction that has one. */
    if ((flags & (SCRIPT_UNDECLARED | SCRIPT_NO_WRITES)) == SCRIPT_UNDECLARED &&
        UNLIKELY(evictor_is_over_limit(server->evictor)))
        script->is_short_of_memory = call->client->is_in_exec || !evictor_make_room(server->evictor);
    call->client->connection->loop->script = script;
    return true;
}

void script_end(struct running_script *script) {
    struct client *client = script->call->client;
    client->db = script->callers_db;
    client->connection->loop->script = NULL;
}

struct running_script *scripts_find_overdue(const struct server *server) {
    for (size_t i = 0; server->is_standing_in && i < server->loop_count; i++)
        if (server->loops[i]->script != NULL && server->loops[i]->script->is_overdue)
            return server->loops[i]->script;
    return NULL;
}

static bool is_allowed_while_busy(const struct call *call) {
    static const char *const names[] = {"auth",  "hello",   "quit",        "multi",         "discard",
                                        "watch", "unwatch", "script|kill", "function|kill", "function|stats"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(call->command->name, names[i]) == 0)
            return true;
    return strcmp(call->command->name, "shutdown") == 0 && call->argc > 1 &&
           bytes_is_word(call->argv[1], "nosave");
}

static void reply_busy(struct reply *reply, const struct running_script *script) {
    reply_error(reply, "BUSY Redis is busy running a script. You can only call %s KILL or SHUTDOWN NOSAVE.",
                container_of(script->is_function));
}

bool scripts_refuse_as_busy(const struct call *call) {
    if (is_allowed_while_busy(call))
        return false;
    reply_busy(call->reply, scripts_find_overdue(call->client->server));
    return true;
}

void scripts_kill(struct call *call, bool is_function) {
    const struct server *server = call->client->server;
    struct running_script *script = scripts_find_overdue(server);
    if (script == NULL) {
        reply_error(call->reply, "NOTBUSY No scripts in execution right now.");
    } else if (script->has_written) {
        reply_error(call->reply,
                    "UNKILLABLE Sorry the script already executed write commands against the "
                    "dataset. You can either wait the script termination or kill the server in a "
                    "hard way using the SHUTDOWN NOSAVE command.");
    } else if (script->is_function != is_function) {
        reply_busy(call->reply, script);
    } else {
        /* If there are several, they all only read. */
        for (size_t i = 0; i < server->loop_count; i++)
            if (server->loops[i]->script != NULL && server->loops[i]->script->is_function == is_function)
                server->loops[i]->script->is_killed = true;
        reply_ok(call->reply);
    }
}
