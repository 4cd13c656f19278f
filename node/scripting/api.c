/* The table that scripts know as redis, and as server. */
#include <math.h>

#include "node/base/logger.h"
#include "node/base/score.h"
#include "node/resp/level.h"
#include "node/scripting/conversion.h"
#include "node/scripting/modules.h"
#include "node/scripting/sha1.h"
#include "node/scripting/state.h"

enum { REPL_NONE, REPL_AOF, REPL_REPLICA, REPL_ALL };

static int push_error(lua_State *lua, const char *text) {
    lua_pushstring(lua, text);
    wrap_in_table(lua, "err");
    return 1;
}

static int raise_error(lua_State *lua, const char *text) {
    push_error(lua, text);
    return lua_error(lua);
}

/* For what has no meaning while a library loads. */
static struct interpreter *running(lua_State *lua, const char *function) {
    struct interpreter *interpreter = interpreter_of(lua);
    if (UNLIKELY(interpreter->enrol != NULL))
        luaL_error(lua, "Script attempted to access nonexistent global variable '%s'", function);
    return interpreter;
}

/* Fills interpreter->argv, or returns an error. Lua's own text for a number would keep only 14 digits. */
static const char *gather_arguments(lua_State *lua, struct interpreter *interpreter, int count) {
    if (count == 0)
        return "ERR Please specify at least one argument for this redis lib call";
    interpreter->argv.size = interpreter->scratch.size = 0;
    struct bytes *argv = buffer_extend(&interpreter->argv, (size_t)count * sizeof *argv);
    char *room = buffer_reserve(&interpreter->scratch, (size_t)count * SCORE_MAX_TEXT_BYTES);
    for (int i = 0; i < count; i++, room += SCORE_MAX_TEXT_BYTES) {
        int type = lua_type(lua, i + 1);
        if (type == LUA_TSTRING) {
            argv[i].data = lua_tolstring(lua, i + 1, &argv[i].size);
        } else if (type == LUA_TNUMBER) {
            double number = lua_tonumber(lua, i + 1);
            argv[i] = isnan(number) ? BYTES("nan") : score_format(room, number == 0 ? 0 : number);
        } else {
            return "ERR Lua redis lib command arguments must be strings or integers";
        }
    }
    return NULL;
}

/* Pushes the reply, and returns whether that is no error. */
static bool run_command(lua_State *lua, const char *function) {
    struct interpreter *interpreter = running(lua, function);
    const struct script_run *run = interpreter->run;
    int count = lua_gettop(lua);
    const char *problem = interpreter->stop_reason;
    if (problem == NULL)
        problem = gather_arguments(lua, interpreter, count);
    if (problem == NULL) {
        struct reply *reply = &interpreter->command_reply;
        reply->out.size = reply->error_count = 0;
        reply->overflowed = false;
        reply->max_bytes = run->max_memory_bytes;
        run->host->call(run->context, BUFFER_ITEMS(&interpreter->argv, struct bytes), (size_t)count, reply);
        if (!reply->overflowed) {
            reply_to_lua(lua, buffer_bytes(&reply->out));
            return reply->out.data[0] != '-';
        }
        problem = "ERR the command's reply is over lua-memory-limit";
    }
    push_error(lua, problem);
    return false;
}

static int api_call(lua_State *lua) {
    return run_command(lua, "call") ? 1 : lua_error(lua);
}

static int api_pcall(lua_State *lua) {
    run_command(lua, "pcall");
    return 1;
}

static int api_acl_check_cmd(lua_State *lua) {
    struct interpreter *interpreter = running(lua, "acl_check_cmd");
    int count = lua_gettop(lua);
    const char *problem = gather_arguments(lua, interpreter, count);
    if (problem != NULL)
        return raise_error(lua, problem);
    enum permission permission = interpreter->run->host->permits(
        interpreter->run->context, BUFFER_ITEMS(&interpreter->argv, struct bytes), (size_t)count);
    if (permission == PERMISSION_NO_SUCH_COMMAND)
        return raise_error(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
    if (permission == PERMISSION_BAD_ARITY)
        return raise_error(lua, "ERR Wrong number of args for redis.acl_check_cmd()");
    lua_pushboolean(lua, permission == PERMISSION_GRANTED);
    return 1;
}

static bool has_one_string(lua_State *lua) {
    return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING;
}

static int api_error_reply(lua_State *lua) {
    if (!has_one_string(lua))
        return push_error(lua, "ERR wrong number or type of arguments");
    const char *text = lua_tostring(lua, 1);
    text += text[0] == '-';
    bool has_code = strchr(text, ' ') != NULL;
    return push_error(lua, lua_pushfstring(lua, "%s%s", has_code ? "" : "ERR ", text));
}

static int api_status_reply(lua_State *lua) {
    if (!has_one_string(lua))
        return push_error(lua, "ERR wrong number or type of arguments");
    wrap_in_table(lua, "ok");
    return 1;
}

static int api_sha1hex(lua_State *lua) {
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR wrong number of arguments");
    struct sha1 digest = sha1_of(lua_isstring(lua, 1) ? bytes_at(lua, 1) : BYTES(""));
    lua_pushstring(lua, digest.text);
    return 1;
}

static int api_log(lua_State *lua) {
    if (lua_gettop(lua) < 2)
        return raise_error(lua, "ERR redis.log() requires two arguments or more.");
    if (!lua_isnumber(lua, 1))
        return raise_error(lua, "ERR First argument must be a number (log level).");
    double level = lua_tonumber(lua, 1);
    if (!(level >= LOG_DEBUG && level <= LOG_WARNING))
        return raise_error(lua, "ERR Invalid log level.");
    struct buffer *line = scratch_begin(lua);
    for (int i = 2; i <= lua_gettop(lua); i++) {
        if (!lua_isstring(lua, i))
            continue;
        struct bytes word = bytes_at(lua, i);
        if (line->size > 0)
            *scratch_extend(lua, 1) = ' ';
        memcpy(scratch_extend(lua, word.size), word.data, word.size);
    }
    const struct script_run *run = interpreter_of(lua)->run;
    run->host->log(run->context, (int)level, buffer_bytes(line));
    return 0;
}

static int api_setresp(lua_State *lua) {
    struct interpreter *interpreter = running(lua, "setresp");
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR redis.setresp() requires one argument.");
    double version = lua_tonumber(lua, 1);
    if (version != RESP2 && version != RESP3)
        return raise_error(lua, "ERR RESP version must be 2 or 3.");
    interpreter->command_reply.protocol = version == RESP2 ? RESP2 : RESP3;
    return 0;
}

/* Every change is replicated, whatever a script asks: copies may not differ. */
static int api_set_repl(lua_State *lua) {
    running(lua, "set_repl");
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR redis.set_repl() requires one argument.");
    double flags = lua_tonumber(lua, 1);
    if (!(flags >= REPL_NONE && flags <= REPL_ALL))
        return raise_error(
            lua, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
    return 0;
}

static int api_replicate_commands(lua_State *lua) {
    lua_pushboolean(lua, true);
    return 1;
}

/* As in Redis while no debugger is attached. */
static int api_debug(lua_State *lua) {
    (void)lua;
    return 0;
}

static int api_register_function(lua_State *lua) {
    struct interpreter *interpreter = interpreter_of(lua);
    if (interpreter->enrol == NULL)
        return raise_error(lua, "ERR redis.register_function can only be called on FUNCTION LOAD command");
    interpreter->enrol(interpreter->run->context, lua);
    return 0;
}

static void set_constants(lua_State *lua) {
    static const struct {
        const char *name;
        int value;
    } constants[] = {
        {"LOG_DEBUG", LOG_DEBUG},     {"LOG_VERBOSE", LOG_VERBOSE},
        {"LOG_NOTICE", LOG_NOTICE},   {"LOG_WARNING", LOG_WARNING},
        {"REPL_NONE", REPL_NONE},     {"REPL_AOF", REPL_AOF},
        {"REPL_SLAVE", REPL_REPLICA}, {"REPL_REPLICA", REPL_REPLICA},
        {"REPL_ALL", REPL_ALL},       {"REDIS_VERSION_NUM", REDIS_COMMAND_LEVEL_NUMBER},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        lua_pushinteger(lua, constants[i].value);
        lua_setfield(lua, -2, constants[i].name);
    }
    lua_pushliteral(lua, REDIS_COMMAND_LEVEL);
    lua_setfield(lua, -2, "REDIS_VERSION");
}

void open_api(lua_State *lua, enum dialect dialect) {
    static const luaL_Reg common[] = {
        {"call", api_call},
        {"pcall", api_pcall},
        {"acl_check_cmd", api_acl_check_cmd},
        {"error_reply", api_error_reply},
        {"status_reply", api_status_reply},
        {"sha1hex", api_sha1hex},
        {"log", api_log},
        {"setresp", api_setresp},
        {"set_repl", api_set_repl},
        {NULL, NULL},
    };
    static const luaL_Reg for_scripts[] = {{"replicate_commands", api_replicate_commands},
                                           {"debug", api_debug},
                                           {"breakpoint", api_debug},
                                           {NULL, NULL}};
    static const luaL_Reg for_functions[] = {{"register_function", api_register_function}, {NULL, NULL}};
    lua_newtable(lua);
    luaL_register(lua, NULL, common);
    luaL_register(lua, NULL, dialect == DIALECT_SCRIPT ? for_scripts : for_functions);
    set_constants(lua);
}
