/* Replacements for library functions that would let a script crash the node, outlive a kill, or leave
 * something behind for the next. */
#pragma once

#include <lua.h>

/* Call while the libraries are still writable. */
void guards_install(lua_State *lua);

/* Puts a guard in the place of a function in a global table, or of a global if that is NULL. */
void guard_function(lua_State *lua, const char *table, const char *name, lua_CFunction guard);
/* For a guard: runs the function that it replaced, on the stack as it is. */
int call_guarded(lua_State *lua);
/* For a guard: pushes that function. */
void push_guarded(lua_State *lua);
