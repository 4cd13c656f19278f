/* The tables of functions that scripts get from this folder. Each opener pushes one. */
#pragma once

#include "node/scripting/interpreter.h"

void open_api(struct lua_State *lua, enum dialect dialect); /* redis, which is also server */
void open_msgpack(struct lua_State *lua);                   /* cmsgpack */
void open_struct(struct lua_State *lua);
