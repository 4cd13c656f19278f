#include <stdlib.h>

#include "node/base/integer.h"
#include "node/scripting/conversion.h"
#include "node/scripting/state.h"

static void push_value(lua_State *lua, struct bytes *rest);

static struct bytes take(struct bytes *rest, size_t size) {
    struct bytes taken = {rest->data, size};
    *rest = (struct bytes){rest->data + size + strlen("\r\n"), rest->size - size - strlen("\r\n")};
    return taken;
}

static int64_t number_in(struct bytes line) {
    int64_t number = 0;
    integer_parse(line, &number);
    return number;
}

static void push_aggregate(lua_State *lua, char type, int count, struct bytes *rest) {
    bool is_array = type == '*';
    luaL_checkstack(lua, 4, "the reply is nested too deeply");
    lua_createtable(lua, is_array ? count : 0, is_array ? 0 : count);
    for (int i = 1; i <= count; i++) {
        push_value(lua, rest);
        if (is_array) {
            lua_rawseti(lua, -2, i);
            continue;
        }
        if (type == '%')
            push_value(lua, rest);
        else
            lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
    }
    if (!is_array)
        wrap_in_table(lua, type == '%' ? "map" : "set");
}

static void push_verbatim(lua_State *lua, struct bytes text) {
    size_t prefix_size = strlen("txt:");
    lua_pushlstring(lua, text.data, prefix_size - 1);
    wrap_in_table(lua, "format");
    lua_pushlstring(lua, text.data + prefix_size, text.size - prefix_size);
    lua_setfield(lua, -2, "string");
    wrap_in_table(lua, "verbatim_string");
}

static void push_value(lua_State *lua, struct bytes *rest) {
    char type = rest->data[0];
    struct bytes line = take(rest, (size_t)((char *)memchr(rest->data, '\r', rest->size) - rest->data));
    line = (struct bytes){line.data + 1, line.size - 1};
    switch (type) {
    case ':':
        lua_pushnumber(lua, (double)number_in(line));
        break;
    case '+':
    case '-':
        push_bytes(lua, line);
        wrap_in_table(lua, type == '+' ? "ok" : "err");
        break;
    case ',':
        lua_pushnumber(lua, strtod(line.data, NULL));
        wrap_in_table(lua, "double");
        break;
    case '_':
        lua_pushnil(lua);
        break;
    case '=':
        push_verbatim(lua, take(rest, (size_t)number_in(line)));
        break;
    default:
        if (line.data[0] == '-')
            lua_pushboolean(lua, false);
        else if (type == '$')
            push_bytes(lua, take(rest, (size_t)number_in(line)));
        else
            push_aggregate(lua, type, (int)number_in(line), rest);
    }
}

void reply_to_lua(lua_State *lua, struct bytes encoded) {
    push_value(lua, &encoded);
}
