#include "node/scripting/interpreter.h"

#include <sys/random.h>

#include "node/base/memory.h"
#include "node/scripting/conversion.h"
#include "node/scripting/sandbox.h"
#include "node/scripting/state.h"

enum { INSTRUCTIONS_PER_TICK = 1000 };
static const size_t kept_buffer_bytes = 64 * KILOBYTE;

/* What stays at the bottom of the stack between runs. */
enum { SLOT_GLOBALS = 1, SLOT_KEYS_NAME, SLOT_ARGV_NAME, SLOT_ERROR_HANDLER, SLOT_LAST = SLOT_ERROR_HANDLER };

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    struct interpreter *interpreter = context;
    if (size > old_size && UNLIKELY(interpreter->bytes + (size - old_size) > interpreter->max_bytes))
        return NULL;
    interpreter->bytes += size - old_size;
    if (size > 0)
        return block == NULL ? memory_allocate(size) : memory_resize(block, size);
    if (block != NULL) /* Most tables have no array part or no hash part. */
        free(block);
    return NULL;
}

static void on_tick(lua_State *lua, lua_Debug *where) {
    (void)where;
    struct interpreter *interpreter = interpreter_of(lua);
    if (interpreter->stop_reason == NULL)
        interpreter->stop_reason = interpreter->run->host->tick(interpreter->run->context);
    /* Whatever catches the error fails in turn, at its next instruction. */
    lua_sethook(lua, on_tick, LUA_MASKCOUNT, interpreter->stop_reason != NULL ? 1 : INSTRUCTIONS_PER_TICK);
    if (interpreter->stop_reason == NULL)
        return;
    lua_pushstring(lua, interpreter->stop_reason);
    wrap_in_table(lua, "err");
    lua_error(lua);
}

static int note_error_place(lua_State *lua) {
    struct interpreter *interpreter = interpreter_of(lua);
    lua_Debug frame;
    for (int level = 1; interpreter->error_line == 0 && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0) {
            interpreter->error_line = frame.currentline;
            snprintf(interpreter->error_source, sizeof interpreter->error_source, "%s", frame.source);
        }
    }
    return 1;
}

/* An error that nothing catches is our own bug. Lua would call exit(), without a word. */
static int on_panic(lua_State *lua) {
    fprintf(stderr, "an error in Lua was not caught: %s\n",
            lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "?");
    abort();
}

struct interpreter *interpreter_create(enum dialect dialect) {
    struct interpreter *interpreter = memory_allocate(sizeof *interpreter);
    *interpreter = (struct interpreter){.dialect = dialect, .max_bytes = SIZE_MAX};
    getentropy(&interpreter->random, sizeof interpreter->random);
    lua_State *lua = interpreter->lua = lua_newstate(allocate, interpreter);
    lua_atpanic(lua, on_panic);
    sandbox_open(lua, dialect);
    lua_pushliteral(lua, "KEYS");
    lua_pushliteral(lua, "ARGV");
    lua_pushcfunction(lua, note_error_place);
    lua_sethook(lua, on_tick, LUA_MASKCOUNT, INSTRUCTIONS_PER_TICK);
    return interpreter;
}

void interpreter_destroy(struct interpreter *interpreter) {
    lua_close(interpreter->lua);
    buffer_release(&interpreter->command_reply.out);
    buffer_release(&interpreter->argv);
    buffer_release(&interpreter->scratch);
    free(interpreter);
}

size_t interpreter_bytes(const struct interpreter *interpreter) {
    return interpreter->bytes;
}

lua_handle interpreter_compile(struct interpreter *interpreter, struct bytes code, size_t max_memory_bytes,
                               struct reply *reply) {
    lua_State *lua = interpreter->lua;
    bool is_script = interpreter->dialect == DIALECT_SCRIPT;
    interpreter->max_bytes = max_memory_bytes;
    bool is_compiled = sandbox_load(lua, code, is_script ? "@user_script" : "@user_function");
    interpreter->max_bytes = SIZE_MAX;
    if (is_compiled)
        return luaL_ref(lua, LUA_REGISTRYINDEX);
    reply_error(reply, "ERR Error compiling %s: %s", is_script ? "script (new function)" : "function",
                lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return NO_HANDLE;
}

void interpreter_forget(struct interpreter *interpreter, lua_handle function) {
    luaL_unref(interpreter->lua, LUA_REGISTRYINDEX, function);
}

/* Leaves the result or the error on top. */
static int call_capped(struct interpreter *interpreter, const struct script_run *run, int parameter_count) {
    interpreter->run = run;
    interpreter->stop_reason = NULL;
    interpreter->error_line = 0;
    interpreter->command_reply.protocol = RESP2;
    interpreter->max_bytes = run->max_memory_bytes;
    int status = lua_pcall(interpreter->lua, parameter_count, 1, SLOT_ERROR_HANDLER);
    interpreter->max_bytes = SIZE_MAX;
    return status;
}

static void tidy(struct interpreter *interpreter, const struct script_run *run, int status) {
    lua_settop(interpreter->lua, SLOT_LAST);
    buffer_reset(&interpreter->command_reply.out, kept_buffer_bytes);
    buffer_reset(&interpreter->scratch, kept_buffer_bytes);
    /* Lua 5.1 does not collect when an allocation fails, so one script's garbage could fail the next. */
    if (UNLIKELY(status == LUA_ERRMEM || interpreter->bytes > run->max_memory_bytes / 4))
        lua_gc(interpreter->lua, LUA_GCCOLLECT, 0);
}

/* Sets the code to put before the text, if that has none of its own. */
static const char *error_text(lua_State *lua, int status, const char **code) {
    *code = "ERR ";
    if (status == LUA_ERRMEM)
        return "not enough memory: the script went over lua-memory-limit";
    if (lua_istable(lua, -1) && push_raw_field(lua, "err") == LUA_TSTRING)
        *code = "";
    return lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "unknown error";
}

static void reply_failure(struct interpreter *interpreter, int status, struct reply *reply) {
    const char *code;
    const char *text = error_text(interpreter->lua, status, &code);
    if (interpreter->error_line == 0)
        reply_error(reply, "%s%s script: %s", code, text, interpreter->run->name);
    else
        reply_error(reply, "%s%s script: %s, on %s:%d.", code, text, interpreter->run->name,
                    interpreter->error_source, interpreter->error_line);
}

static void push_strings(lua_State *lua, const struct bytes *strings, size_t count) {
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        push_bytes(lua, strings[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
}

static void set_global_strings(lua_State *lua, int name_slot, const struct bytes *strings, size_t count) {
    lua_pushvalue(lua, name_slot);
    push_strings(lua, strings, count);
    lua_rawset(lua, SLOT_GLOBALS);
}

void interpreter_run(struct interpreter *interpreter, lua_handle function, const struct script_run *run,
                     struct reply *reply) {
    lua_State *lua = interpreter->lua;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, function);
    if (interpreter->dialect == DIALECT_SCRIPT) {
        set_global_strings(lua, SLOT_KEYS_NAME, run->keys, run->key_count);
        set_global_strings(lua, SLOT_ARGV_NAME, run->arguments, run->argument_count);
    } else {
        push_strings(lua, run->keys, run->key_count);
        push_strings(lua, run->arguments, run->argument_count);
    }
    int status = call_capped(interpreter, run, interpreter->dialect == DIALECT_SCRIPT ? 0 : 2);
    if (status == 0)
        reply_from_lua(lua, interpreter->command_reply.protocol, run->max_memory_bytes, reply);
    else
        reply_failure(interpreter, status, reply);
    tidy(interpreter, run, status);
}

bool interpreter_run_library(struct interpreter *interpreter, lua_handle chunk, const struct script_run *run,
                             registrar *enrol, struct reply *reply) {
    lua_rawgeti(interpreter->lua, LUA_REGISTRYINDEX, chunk);
    interpreter->enrol = enrol;
    int status = call_capped(interpreter, run, 0);
    interpreter->enrol = NULL;
    if (status != 0) {
        const char *code;
        const char *text = error_text(interpreter->lua, status, &code);
        reply_error(reply, "ERR Error registering functions: %s%s", code, text);
    }
    tidy(interpreter, run, status);
    return status == 0;
}
