/* Lua 5.1 has no read-only tables. Scripts get a seal in place of each shared one: an empty table whose
 * metatable forwards reads and refuses writes. The functions that bypass metatables know about seals. */
#include "node/scripting/sandbox.h"

#include <lualib.h>
/* These two need the one above. */
#include <lua-bitop.h>
#include <lua-cjson.h>

#include "node/scripting/guards.h"
#include "node/scripting/json_guards.h"
#include "node/scripting/modules.h"
#include "node/scripting/state.h"

/* In the registry: the table behind each seal. */
#define SEALED_TABLES "sealed"

bool sandbox_load(lua_State *lua, struct bytes code, const char *chunk_name) {
    /* Lua would take this for bytecode, which it does not verify. As text, it is a syntax error. */
    if (code.size > 0 && code.data[0] == LUA_SIGNATURE[0])
        code = BYTES(" " LUA_SIGNATURE);
    return luaL_loadbuffer(lua, code.data, code.size, chunk_name) == 0;
}

static int refuse_write(lua_State *lua) {
    return luaL_error(lua, "Attempt to modify a readonly table");
}

static int refuse_missing_global(lua_State *lua) {
    return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
                      lua_isstring(lua, 2) ? lua_tostring(lua, 2) : "?");
}

/* If the first argument is a seal, puts the table behind it in its place. */
static bool unseal_argument(lua_State *lua) {
    if (!lua_istable(lua, 1) || !lua_getmetatable(lua, 1))
        return false;
    lua_getfield(lua, LUA_REGISTRYINDEX, SEALED_TABLES);
    lua_pushvalue(lua, 1);
    lua_rawget(lua, -2);
    bool is_seal = !lua_isnil(lua, -1);
    if (is_seal)
        lua_replace(lua, 1);
    lua_pop(lua, is_seal ? 2 : 3);
    return is_seal;
}

static int guard_raw_write(lua_State *lua) {
    return unseal_argument(lua) ? refuse_write(lua) : call_guarded(lua);
}

static int guard_raw_read(lua_State *lua) {
    unseal_argument(lua);
    return call_guarded(lua);
}

/* Its upvalue is the guarded next. */
static int sealed_pairs(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

/* Replaces the table on top with its seal. getmetatable() gives the seal itself for that. */
static void seal(lua_State *lua) {
    int table = lua_gettop(lua);
    lua_newtable(lua);
    lua_getfield(lua, LUA_REGISTRYINDEX, SEALED_TABLES);
    lua_pushvalue(lua, table + 1);
    lua_pushvalue(lua, table);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);

    lua_pushvalue(lua, table);
    wrap_in_table(lua, "__index");
    lua_pushcfunction(lua, refuse_write);
    lua_setfield(lua, -2, "__newindex");
    lua_pushvalue(lua, table + 1);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_replace(lua, table);
}

static void open_library(lua_State *lua, const char *name, lua_CFunction open) {
    lua_pushcfunction(lua, open);
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
    lua_setglobal(lua, name);
}

static void open_libraries(lua_State *lua, enum dialect dialect) {
    static const luaL_Reg libraries[] = {
        {"_G", luaopen_base}, {"table", luaopen_table}, {"string", luaopen_string}, {"math", luaopen_math},
        {"os", luaopen_os},   {"cjson", luaopen_cjson}, {"bit", luaopen_bit},
    };
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        open_library(lua, libraries[i].name, libraries[i].func);
    open_msgpack(lua);
    lua_setglobal(lua, "cmsgpack");
    open_struct(lua);
    lua_setglobal(lua, "struct");
    open_api(lua, dialect);
    lua_setglobal(lua, "redis");
}

static void remove_hazards(lua_State *lua) {
    /* newproxy makes finalizers, which would run in the time of later scripts. */
    static const char *const globals[] = {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"};
    for (size_t i = 0; i < COUNT_OF(globals); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, globals[i]);
    }
    lua_getglobal(lua, "os");
    lua_getfield(lua, -1, "clock");
    wrap_in_table(lua, "clock");
    lua_setglobal(lua, "os");
    lua_getglobal(lua, "cjson");
    lua_pushnil(lua);
    lua_setfield(lua, -2, "new");
    lua_pop(lua, 2);
}

static void guard_seals(lua_State *lua) {
    guard_function(lua, NULL, "rawset", guard_raw_write);
    guard_function(lua, NULL, "setmetatable", guard_raw_write);
    guard_function(lua, "table", "insert", guard_raw_write);
    guard_function(lua, NULL, "rawget", guard_raw_read);
    guard_function(lua, NULL, "next", guard_raw_read);
    lua_getglobal(lua, "next");
    lua_pushcclosure(lua, sealed_pairs, 1);
    lua_setglobal(lua, "pairs");
}

static void seal_libraries(lua_State *lua) {
    static const char *const names[] = {"coroutine", "table", "string",   "math",   "os",
                                        "cjson",     "bit",   "cmsgpack", "struct", "redis"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        lua_getglobal(lua, names[i]);
        seal(lua);
        lua_setglobal(lua, names[i]);
    }
    lua_getglobal(lua, "redis");
    lua_setglobal(lua, "server");

    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_getglobal(lua, "string");
    wrap_in_table(lua, "__index");
    seal(lua);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 2);
}

void sandbox_open(lua_State *lua, enum dialect dialect) {
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, SEALED_TABLES);
    open_libraries(lua, dialect);
    remove_hazards(lua);
    guards_install(lua);
    json_guards_install(lua);
    guard_seals(lua);
    seal_libraries(lua);

    lua_pushvalue(lua, LUA_GLOBALSINDEX);
    lua_pushcfunction(lua, refuse_missing_global);
    wrap_in_table(lua, "__index");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    seal(lua);
    lua_pushvalue(lua, -1);
    lua_setglobal(lua, "_G");
    lua_replace(lua, LUA_GLOBALSINDEX);
}
