/* cjson allocates behind Lua's back, and ends the process if that fails. These guards bound what it takes. */
#pragma once

#include <lua.h>

/* Call while the libraries are still writable. */
void json_guards_install(lua_State *lua);
