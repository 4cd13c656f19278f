#include "node/scripting/library.h"

#include <ctype.h>
#include <time.h>

#include "node/base/memory.h"
#include "node/scripting/state.h"

#define NAME_RULE                                                                                            \
    "names can only contain letters, numbers, or underscores(_) and must be at least one character long"

enum { SLOT_NAME = 1, SLOT_CALLBACK, SLOT_FLAGS, SLOT_DESCRIPTION, SLOT_TABLE };

struct load {
    struct logger *logger;
    struct buffer *functions;
    uint64_t ends_ms;
};

/* A busy machine must not fail a library that a quiet one accepts. */
static uint64_t cpu_ms(void) {
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return (uint64_t)spent.tv_sec * 1000 + (uint64_t)spent.tv_nsec / 1000000;
}

static const char *on_tick(void *context) {
    return cpu_ms() > ((const struct load *)context)->ends_ms ? "ERR FUNCTION LOAD timeout" : NULL;
}

static void on_log(void *context, int level, struct bytes text) {
    log_line(((struct load *)context)->logger, (enum log_level)level, "%.*s", (int)text.size, text.data);
}

static bool is_name(struct bytes name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '_')
            return false;
    return name.size > 0;
}

static void require(lua_State *lua, bool condition, const char *problem) {
    if (!condition) {
        lua_pushstring(lua, problem);
        lua_error(lua);
    }
}

static void spread_named_arguments(lua_State *lua) {
    static const struct {
        const char *name;
        int type;
        const char *problem;
    } by_slot[] = {
        {"function_name", LUA_TSTRING,
         "function_name argument given to redis.register_function must be a string"},
        {"callback", LUA_TFUNCTION, "callback argument given to redis.register_function must be a function"},
        {"flags", LUA_TTABLE,
         "flags argument to redis.register_function must be a table representing function flags"},
        {"description", LUA_TSTRING,
         "description argument given to redis.register_function must be a string"},
    };
    require(lua, lua_istable(lua, 1),
            "calling redis.register_function with a single argument is only applicable to Lua table "
            "(representing named arguments).");
    lua_settop(lua, SLOT_DESCRIPTION);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    lua_replace(lua, SLOT_NAME);
    for (lua_pushnil(lua); lua_next(lua, SLOT_TABLE);) {
        require(lua, lua_type(lua, -2) == LUA_TSTRING,
                "named argument key given to redis.register_function is not a string");
        size_t i = 0;
        while (i + 1 < COUNT_OF(by_slot) && !bytes_is_word(bytes_at(lua, -2), by_slot[i].name))
            i++;
        require(lua, bytes_is_word(bytes_at(lua, -2), by_slot[i].name),
                "unknown argument given to redis.register_function");
        require(lua, lua_type(lua, -1) == by_slot[i].type, by_slot[i].problem);
        lua_replace(lua, SLOT_NAME + (int)i);
    }
    require(lua, !lua_isnil(lua, SLOT_NAME), "redis.register_function must get a function name argument");
    require(lua, !lua_isnil(lua, SLOT_CALLBACK), "redis.register_function must get a callback argument");
}

static enum script_flags read_flags(lua_State *lua) {
    enum script_flags flags = 0;
    for (int i = 1; lua_istable(lua, SLOT_FLAGS) && i <= (int)lua_objlen(lua, SLOT_FLAGS); i++) {
        lua_rawgeti(lua, SLOT_FLAGS, i);
        enum script_flags flag = lua_isstring(lua, -1) ? script_flag_named(bytes_at(lua, -1)) : 0;
        require(lua, flag != 0, "unknown flag given");
        flags |= flag;
        lua_pop(lua, 1);
    }
    return flags;
}

static void enrol(void *context, lua_State *lua) {
    struct buffer *functions = ((struct load *)context)->functions;
    require(lua, lua_gettop(lua) == 1 || lua_gettop(lua) == 2,
            "wrong number of arguments to redis.register_function");
    if (lua_gettop(lua) == 1)
        spread_named_arguments(lua);
    require(lua, lua_isstring(lua, SLOT_NAME), "first argument to redis.register_function must be a string");
    require(lua, lua_isfunction(lua, SLOT_CALLBACK),
            "second argument to redis.register_function must be a function");
    struct bytes name = bytes_at(lua, SLOT_NAME);
    require(lua, is_name(name), "Library " NAME_RULE);
    for (size_t i = 0; i < BUFFER_COUNT(functions, struct function); i++)
        require(lua, strcasecmp(BUFFER_ITEMS(functions, struct function)[i].name, name.data) != 0,
                "Function already exists in the library");
    struct function function = {.flags = read_flags(lua)};
    lua_pushvalue(lua, SLOT_CALLBACK);
    size_t max_bytes = lift_cap(lua); /* A table whose growth fails halfway loses entries. */
    function.callback = luaL_ref(lua, LUA_REGISTRYINDEX);
    restore_cap(lua, max_bytes);
    function.name = memory_copy_text(name);
    if (lua_isstring(lua, SLOT_DESCRIPTION))
        function.description = memory_copy_text(bytes_at(lua, SLOT_DESCRIPTION));
    *BUFFER_PUSH(functions, struct function) = function;
}

bool library_load(struct interpreter *interpreter, struct bytes source, struct library_limits limits,
                  struct logger *logger, struct buffer *functions, struct reply *reply) {
    static const struct script_host host = {.log = on_log, .tick = on_tick};
    struct bytes name;
    if (!shebang_of_library(source, &name, reply))
        return false;
    if (!is_name(name)) {
        reply_error(reply, "ERR Library " NAME_RULE);
        return false;
    }
    lua_handle chunk = interpreter_compile(interpreter, shebang_skip(source), limits.max_memory_bytes, reply);
    if (chunk == NO_HANDLE)
        return false;
    struct load load = {logger, functions, cpu_ms() + limits.max_cpu_ms};
    struct script_run run = {.host = &host, .context = &load, .max_memory_bytes = limits.max_memory_bytes};
    bool has_run = interpreter_run_library(interpreter, chunk, &run, enrol, reply);
    interpreter_forget(interpreter, chunk);
    if (!has_run)
        library_unload(interpreter, functions);
    else if (functions->size == 0)
        reply_error(reply, "ERR No functions registered");
    return functions->size > 0;
}

void library_unload(struct interpreter *interpreter, struct buffer *functions) {
    for (size_t i = 0; i < BUFFER_COUNT(functions, struct function); i++) {
        struct function *function = &BUFFER_ITEMS(functions, struct function)[i];
        interpreter_forget(interpreter, function->callback);
        free(function->name);
        free(function->description);
    }
    buffer_release(functions);
}

struct bytes library_name(struct bytes source) {
    struct bytes name;
    struct reply discarded = {0};
    return shebang_of_library(source, &name, &discarded) ? name : BYTES("");
}
