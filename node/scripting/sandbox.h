/* What scripts can reach: no bytecode, no files, and nothing shared that they can change. */
#pragma once

#include "node/scripting/interpreter.h"

/* Opens the libraries and seals them. Pushes the real table of globals, which scripts never see. */
void sandbox_open(struct lua_State *lua, enum dialect dialect);
/* Compiles source text. Pushes the function, or a message if it returns false. */
bool sandbox_load(struct lua_State *lua, struct bytes code, const char *chunk_name);
