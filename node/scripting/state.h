/* The inside of an interpreter, for this folder alone.
 *
 * A Lua error is a longjmp, so a C function that scripts call keeps what it allocates here, not in locals.
 * Memory is capped only while a script's code runs: outside it, no Lua call fails. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "node/base/random.h"
#include "node/scripting/interpreter.h"

struct interpreter {
    lua_State *lua;
    enum dialect dialect;
    size_t bytes, max_bytes;
    struct random random;

    /* While code runs. */
    const struct script_run *run;
    registrar *enrol;        /* Only while a library loads. */
    const char *stop_reason; /* Once set, every instruction fails with it. */
    int error_line;          /* 0 if it is not known. */
    char error_source[LUA_IDSIZE];

    struct reply command_reply;
    struct buffer argv, scratch;
};

static inline struct interpreter *interpreter_of(lua_State *lua) {
    void *interpreter;
    lua_getallocf(lua, &interpreter);
    return interpreter;
}

static inline void push_bytes(lua_State *lua, struct bytes bytes) {
    lua_pushlstring(lua, bytes.data, bytes.size);
}

/* Of a string or a number. Valid while that stays on the stack. */
static inline struct bytes bytes_at(lua_State *lua, int index) {
    struct bytes bytes;
    bytes.data = luaL_checklstring(lua, index, &bytes.size);
    return bytes;
}

/* Pushes a field of the table on top, past any metatable, and returns its type. */
static inline int push_raw_field(lua_State *lua, const char *name) {
    lua_pushstring(lua, name);
    lua_rawget(lua, -2);
    return lua_type(lua, -1);
}

/* Replaces the value on top with a table that has it as its one field. */
static inline void wrap_in_table(lua_State *lua, const char *field) {
    lua_createtable(lua, 0, 1);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, field);
}

/* Empties the scratch buffer, for a function that builds a string. */
static inline struct buffer *scratch_begin(lua_State *lua) {
    struct buffer *scratch = &interpreter_of(lua)->scratch;
    scratch->size = 0;
    return scratch;
}

/* Raises an error unless so many more bytes are within the memory cap. */
static inline void require_room(lua_State *lua, size_t extra) {
    const struct interpreter *interpreter = interpreter_of(lua);
    if (interpreter->bytes + extra > interpreter->max_bytes)
        luaL_error(lua, "not enough memory");
}

/* Like buffer_extend(), but within the memory cap. */
static inline char *scratch_extend(lua_State *lua, size_t extra) {
    struct buffer *scratch = &interpreter_of(lua)->scratch;
    require_room(lua, scratch->size + extra);
    return buffer_extend(scratch, extra);
}

/* For a bounded step that a failed allocation would leave half done. Returns the cap, which must be restored
 * before any error is raised. */
static inline size_t lift_cap(lua_State *lua) {
    require_room(lua, 0);
    struct interpreter *interpreter = interpreter_of(lua);
    size_t max_bytes = interpreter->max_bytes;
    interpreter->max_bytes = SIZE_MAX;
    return max_bytes;
}

static inline void restore_cap(lua_State *lua, size_t max_bytes) {
    interpreter_of(lua)->max_bytes = max_bytes;
}
