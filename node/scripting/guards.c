#include "node/scripting/guards.h"

#include <math.h>

#include "node/scripting/sandbox.h"
#include "node/scripting/state.h"

enum { MAX_PATTERN_BYTES = 16 * 1024 }; /* The matcher recurses for each item, and has no limit of its own. */

/* Of the function on top. That will run in the guard's frame, so the guard carries its upvalue: none has
 * more. */
static void replace_with_guard(lua_State *lua, lua_CFunction guard) {
    if (lua_getupvalue(lua, -1, 1) == NULL)
        lua_pushnil(lua);
    lua_insert(lua, -2);
    lua_pushcclosure(lua, guard, 2);
}

void guard_function(lua_State *lua, const char *table, const char *name, lua_CFunction guard) {
    lua_getglobal(lua, table != NULL ? table : "_G");
    lua_getfield(lua, -1, name);
    replace_with_guard(lua, guard);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

void push_guarded(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(2));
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

/* Lua grows a coroutine's stack for the arguments before it is ready to catch an error there, and would end
 * the process if that failed. */
static int resume_with_room(lua_State *lua, lua_State *coroutine, int argument_count) {
    size_t max_bytes = lift_cap(lua);
    lua_checkstack(coroutine, argument_count);
    restore_cap(lua, max_bytes);
    return call_guarded(lua);
}

static int guard_resume(lua_State *lua) {
    lua_State *coroutine = lua_tothread(lua, 1);
    return coroutine != NULL ? resume_with_room(lua, coroutine, lua_gettop(lua) - 1) : call_guarded(lua);
}

static int guard_wrapped(lua_State *lua) {
    return resume_with_room(lua, lua_tothread(lua, lua_upvalueindex(1)), lua_gettop(lua));
}

static int guard_wrap(lua_State *lua) {
    call_guarded(lua);
    replace_with_guard(lua, guard_wrapped);
    return 1;
}

/* Lua makes these strings where it cannot catch an error either. One that exists needs no memory. */
static void pin_error_texts(lua_State *lua) {
    static const char *const texts[] = {"error in error handling", "C stack overflow"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        lua_pushboolean(lua, true);
        lua_setfield(lua, LUA_REGISTRYINDEX, texts[i]);
    }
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
        {"coroutine", "resume", guard_resume},
        {"coroutine", "wrap", guard_wrap},
    };
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        guard_function(lua, guards[i].table, guards[i].name, guards[i].guard);
    pin_error_texts(lua);
}
