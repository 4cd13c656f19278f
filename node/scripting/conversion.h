/* Between replies and Lua values, by Redis's rules. docs/scripting.md has the table. */
#pragma once

#include "node/resp/reply.h"

struct lua_State;

/* Pushes the value of one whole reply, which this node wrote. May raise a Lua error. */
void reply_to_lua(struct lua_State *lua, struct bytes encoded);

/* Writes the value on top as one reply, or an error if that would be over max_bytes. Runs no metamethod. The
 * script's protocol decides what booleans become. */
void reply_from_lua(struct lua_State *lua, enum protocol script_protocol, size_t max_bytes,
                    struct reply *reply);
