/* EVAL, EVALSHA and SCRIPT. */
#include "node/server/scripts.h"

#include "node/scripting/script_cache.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/connections/connection.h"
#include "node/server/server.h"

static void run_script(struct call *call, struct script *script) {
    struct running_script running;
    if (!script_begin(&running, call, script->digest.text, script->flags, false))
        return;
    script_cache_run(call->client->server->scripts, call->client->connection->loop->number, script,
                     &running.run, call->reply);
    script_end(&running);
}

static struct script *add_script(struct call *call, struct bytes source, bool pins) {
    struct server *server = call->client->server;
    return script_cache_add(server->scripts, call->client->connection->loop->number, source, pins,
                            (size_t)server->settings.lua_memory_limit, call->reply);
}

static void command_eval(struct call *call) {
    struct script *script = add_script(call, call->argv[1], false);
    if (script != NULL)
        run_script(call, script);
}

static void command_evalsha(struct call *call) {
    struct script *script = script_cache_find_digest(call->client->server->scripts, call->argv[1]);
    if (script != NULL)
        run_script(call, script);
    else if (call->argv[1].size != SHA1_TEXT_BYTES || script_check_key_count(call, &(size_t){0}))
        reply_error(call->reply, "NOSCRIPT No matching script. Please use EVAL.");
}

static void command_load(struct call *call) {
    const struct script *script = add_script(call, call->argv[2], true);
    if (script != NULL)
        reply_text(call->reply, script->digest.text);
}

static void command_exists(struct call *call) {
    reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_integer(call->reply,
                      script_cache_find_digest(call->client->server->scripts, call->argv[i]) != NULL);
}

static void command_flush(struct call *call) {
    if (!flush_mode_check(call, "SCRIPT FLUSH only support"))
        return;
    script_cache_flush(call->client->server->scripts);
    reply_ok(call->reply);
}

static void command_kill(struct call *call) {
    scripts_kill(call, false);
}

#define EVALUATING (COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_SCRIPT)
#define MANAGING (COMMAND_NOSCRIPT | COMMAND_STALE | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"eval", command_eval, -3, EVALUATING, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "script numkeys [key ...] [arg ...]", "Runs a Lua script as one step, and keeps it for EVALSHA."},
    {"eval_ro", command_eval, -3, EVALUATING | COMMAND_READONLY, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "script numkeys [key ...] [arg ...]", "Runs a Lua script that may not write."},
    {"evalsha", command_evalsha, -3, EVALUATING, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "sha1 numkeys [key ...] [arg ...]", "Runs the kept script that has this digest."},
    {"evalsha_ro", command_evalsha, -3, EVALUATING | COMMAND_READONLY, CLASS_SCRIPTING, COUNTED_KEYS(2),
     "sha1 numkeys [key ...] [arg ...]", "Runs a kept script, which may not write."},
    {"script", NULL, -2, 0, 0, NO_KEYS, "", "Manages this node's kept scripts."},
    {"script|load", command_load, 3, MANAGING, CLASS_SCRIPTING, NO_KEYS, "script",
     "Keeps a script until SCRIPT FLUSH, and gives its digest."},
    {"script|exists", command_exists, -3, COMMAND_NOSCRIPT, CLASS_SCRIPTING, NO_KEYS, "sha1 [sha1 ...]",
     "Says which of these scripts are kept."},
    {"script|flush", command_flush, -2, MANAGING, CLASS_SCRIPTING, NO_KEYS, "[ASYNC|SYNC]",
     "Drops all kept scripts."},
    {"script|kill", command_kill, 2, MANAGING, CLASS_SCRIPTING, NO_KEYS, "",
     "Stops a script that has run too long, unless it has written."},
};

const struct command_family script_commands = COMMAND_FAMILY("scripting", commands);
