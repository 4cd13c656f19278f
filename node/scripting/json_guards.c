#include "node/scripting/json_guards.h"

#include "node/scripting/guards.h"
#include "node/scripting/state.h"

enum {
    MAX_JSON_DEPTH = 1000,
    MAX_JSON_SPARSENESS = 10,
    JSON_BYTES_PER_VALUE =
        32 + 5 * MAX_JSON_SPARSENESS, /* A number, and the nulls that may come before it. */
    JSON_BYTES_PER_CHARACTER = 6,
    LUA_BYTES_PER_TABLE = 56,
    LUA_BYTES_PER_SLOT = 16,
};

/* cjson counts its buffer, which it doubles, in an int. */
static const size_t max_json_bytes = GIGABYTE - MEGABYTE;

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

/* The least that Lua needs for the tables in this text. They take at most about three times that. */
static size_t least_decoded_bytes(struct bytes text) {
    size_t bytes = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if (character == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += character == '\\';
        else if (character == '[' || character == '{')
            bytes += LUA_BYTES_PER_TABLE;
        else if (character == ',' || character == ':')
            bytes += LUA_BYTES_PER_SLOT;
    }
    return bytes;
}

/* cjson frees its buffer before its own errors, but not when Lua runs out of memory under it. */
static int call_uncapped(lua_State *lua) {
    push_guarded(lua);
    lua_insert(lua, 1);
    size_t max_bytes = lift_cap(lua);
    int status = lua_pcall(lua, 1, 1, 0);
    restore_cap(lua, max_bytes);
    require_room(lua, 0);
    return status == 0 ? 1 : luaL_error(lua, "%s", lua_tostring(lua, -1));
}

static int guard_encode(lua_State *lua) {
    if (lua_gettop(lua) != 1)
        return call_guarded(lua);
    measure_json(lua, 1, &(size_t){0});
    return call_uncapped(lua);
}

static int guard_decode(lua_State *lua) {
    if (lua_gettop(lua) != 1)
        return call_guarded(lua);
    struct bytes text = bytes_at(lua, 1);
    if (text.size > max_json_bytes)
        return luaL_error(lua, "Cannot parse, the text is too large");
    require_room(lua, least_decoded_bytes(text));
    return call_uncapped(lua);
}

static int guard_encode_sparse_array(lua_State *lua) {
    lua_Integer ratio = luaL_optinteger(lua, 2, 1);
    luaL_argcheck(lua, ratio >= 1 && ratio <= MAX_JSON_SPARSENESS, 2, "expected integer between 1 and 10");
    luaL_argcheck(lua, luaL_optinteger(lua, 3, 0) <= MAX_JSON_SPARSENESS, 3, "expected at most 10");
    return call_guarded(lua);
}

void json_guards_install(lua_State *lua) {
    guard_function(lua, "cjson", "encode", guard_encode);
    guard_function(lua, "cjson", "decode", guard_decode);
    guard_function(lua, "cjson", "encode_sparse_array", guard_encode_sparse_array);

    lua_getglobal(lua, "cjson");
    lua_getfield(lua, -1, "encode_keep_buffer");
    lua_pushboolean(lua, false);
    lua_call(lua, 1, 0);
    lua_pop(lua, 1);
}
