#include "node/scripting/guards.h"

#include <math.h>

#include "node/scripting/sandbox.h"
#include "node/scripting/state.h"

enum {
    MAX_PATTERN_BYTES = 16 * 1024, /* The matcher recurses for each item, and has no limit of its own. */
    MAX_JSON_DEPTH = 1000,
    MAX_JSON_SPARSENESS = 10,
    JSON_BYTES_PER_VALUE =
        32 + 5 * MAX_JSON_SPARSENESS, /* A number, and the nulls that may come before it. */
    JSON_BYTES_PER_CHARACTER = 6,
};

/* cjson counts its buffer, which it doubles, in an int. */
static const size_t max_json_bytes = GIGABYTE - MEGABYTE;

void guard_function(lua_State *lua, const char *table, const char *name, lua_CFunction guard) {
    lua_getglobal(lua, table != NULL ? table : "_G");
    lua_getfield(lua, -1, name);
    /* The function will run in the guard's frame, so the guard carries its upvalue: none has more. */
    if (lua_getupvalue(lua, -1, 1) == NULL)
        lua_pushnil(lua);
    lua_insert(lua, -2);
    lua_pushcclosure(lua, guard, 2);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

int call_guarded(lua_State *lua) {
    return lua_tocfunction(lua, lua_upvalueindex(2))(lua);
}

static int return_chunk(lua_State *lua, struct bytes code, const char *name) {
    if (sandbox_load(lua, code, name))
        return 1;
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static int guard_loadstring(lua_State *lua) {
    struct bytes code = bytes_at(lua, 1);
    return return_chunk(lua, code, luaL_optstring(lua, 2, code.data));
}

static int guard_load(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    const char *name = luaL_optstring(lua, 2, "=(load)");
    luaL_Buffer code;
    luaL_buffinit(lua, &code);
    for (;;) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        if (lua_isnil(lua, -1) || bytes_at(lua, -1).size == 0)
            break;
        luaL_addvalue(&code);
    }
    lua_pop(lua, 1);
    luaL_pushresult(&code);
    return return_chunk(lua, bytes_at(lua, -1), name);
}

/* Scripts expect the text of an error from redis.call, and not its table. */
static int guard_pcall(lua_State *lua) {
    int count = call_guarded(lua);
    if (!lua_toboolean(lua, 1) && lua_istable(lua, -1) && push_raw_field(lua, "err") == LUA_TSTRING)
        lua_replace(lua, -2);
    lua_settop(lua, count);
    return count;
}

/* The error that stops a script comes from a hook, where a handler would run with no way to stop it. */
static int handle_unless_stopping(lua_State *lua) {
    if (interpreter_of(lua)->stop_reason == NULL) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, lua_gettop(lua) - 1, 1);
    }
    return 1;
}

static int guard_xpcall(lua_State *lua) {
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    lua_pushcclosure(lua, handle_unless_stopping, 1);
    return call_guarded(lua);
}

static int guard_collectgarbage(lua_State *lua) {
    static const char *const allowed[] = {"collect", "count", "step", NULL};
    luaL_checkoption(lua, 1, "collect", allowed);
    return call_guarded(lua);
}

/* Lua's own count of the results can overflow. */
static int guard_unpack(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    int64_t last = lua_isnoneornil(lua, 3) ? (int)lua_objlen(lua, 1) : luaL_checkint(lua, 3);
    if (last - luaL_optint(lua, 2, 1) >= LUAI_MAXCSTACK)
        return luaL_error(lua, "too many results to unpack");
    return call_guarded(lua);
}

static int guard_pattern(lua_State *lua) {
    if (bytes_at(lua, 2).size > MAX_PATTERN_BYTES)
        return luaL_error(lua, "the pattern is longer than %d bytes", MAX_PATTERN_BYTES);
    return call_guarded(lua);
}

static int guard_find(lua_State *lua) {
    bool is_plain = lua_toboolean(lua, 4);
    return is_plain ? call_guarded(lua) : guard_pattern(lua);
}

/* The library negates the width, which overflows for the least int. */
static int guard_tohex(lua_State *lua) {
    if (!lua_isnone(lua, 2)) {
        lua_pushnumber(lua, fmax(-8, fmin(8, luaL_checknumber(lua, 2))));
        lua_replace(lua, 2);
    }
    return call_guarded(lua);
}

/* The C library's generator is shared by all threads. */
static int guard_random(lua_State *lua) {
    double fraction = (double)(random_next(&interpreter_of(lua)->random) >> 11) * 0x1p-53;
    int count = lua_gettop(lua);
    if (count > 2)
        return luaL_error(lua, "wrong number of arguments");
    if (count == 0) {
        lua_pushnumber(lua, fraction);
        return 1;
    }
    double low = count == 2 ? trunc(luaL_checknumber(lua, 1)) : 1;
    double high = trunc(luaL_checknumber(lua, count));
    luaL_argcheck(lua, low <= high, count, "interval is empty");
    lua_pushnumber(lua, low + floor(fraction * (high - low + 1)));
    return 1;
}

static int guard_randomseed(lua_State *lua) {
    interpreter_of(lua)->random = (struct random){(uint64_t)luaL_checkinteger(lua, 1)};
    return 0;
}

/* Adds the most that the value on top can take as JSON. */
static void measure_json(lua_State *lua, int depth, size_t *bytes) {
    int type = lua_type(lua, -1);
    *bytes +=
        JSON_BYTES_PER_VALUE + (type == LUA_TSTRING ? JSON_BYTES_PER_CHARACTER * lua_objlen(lua, -1) : 0);
    if (*bytes > max_json_bytes)
        luaL_error(lua, "Cannot serialise, the value is too large");
    if (type != LUA_TTABLE)
        return;
    if (depth > MAX_JSON_DEPTH || !lua_checkstack(lua, 3))
        luaL_error(lua, "Cannot serialise, excessive nesting (%d)", depth);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        measure_json(lua, depth + 1, bytes);
        lua_pop(lua, 1);
        if (lua_type(lua, -1) == LUA_TSTRING)
            measure_json(lua, depth + 1, bytes);
    }
}

/* cjson allocates behind Lua's back, and ends the process if that fails. */
static int guard_encode(lua_State *lua) {
    if (lua_gettop(lua) == 1)
        measure_json(lua, 1, &(size_t){0});
    return call_guarded(lua);
}

static int guard_encode_sparse_array(lua_State *lua) {
    lua_Integer ratio = luaL_optinteger(lua, 2, 1);
    luaL_argcheck(lua, ratio >= 1 && ratio <= MAX_JSON_SPARSENESS, 2, "expected integer between 1 and 10");
    luaL_argcheck(lua, luaL_optinteger(lua, 3, 0) <= MAX_JSON_SPARSENESS, 3, "expected at most 10");
    return call_guarded(lua);
}

void guards_install(lua_State *lua) {
    static const struct {
        const char *table, *name;
        lua_CFunction guard;
    } guards[] = {
        {NULL, "loadstring", guard_loadstring},
        {NULL, "load", guard_load},
        {NULL, "pcall", guard_pcall},
        {NULL, "xpcall", guard_xpcall},
        {NULL, "collectgarbage", guard_collectgarbage},
        {NULL, "unpack", guard_unpack},
        {"string", "find", guard_find},
        {"string", "match", guard_pattern},
        {"string", "gmatch", guard_pattern},
        {"string", "gfind", guard_pattern},
        {"string", "gsub", guard_pattern},
        {"bit", "tohex", guard_tohex},
        {"math", "random", guard_random},
        {"math", "randomseed", guard_randomseed},
        {"cjson", "encode", guard_encode},
        {"cjson", "encode_sparse_array", guard_encode_sparse_array},
    };
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        guard_function(lua, guards[i].table, guards[i].name, guards[i].guard);

    lua_getglobal(lua, "cjson");
    lua_getfield(lua, -1, "encode_keep_buffer");
    lua_pushboolean(lua, false);
    lua_call(lua, 1, 0);
    lua_pop(lua, 1);
}
