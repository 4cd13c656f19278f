#include <math.h>

#include "node/scripting/conversion.h"
#include "node/scripting/state.h"

enum { MAX_DEPTH = 1000, SLOTS_PER_LEVEL = 6 };

struct writer {
    lua_State *lua;
    struct reply *reply;
    enum protocol script_protocol;
    size_t max_mark;
    unsigned depth;
};

static void write_value(struct writer *writer);

/* A few tables that share their members can stand for a reply of any size. */
static bool is_full(const struct writer *writer) {
    return writer->reply->overflowed || reply_mark(writer->reply) > writer->max_mark;
}

/* In the text of this size that the reply has just ended with. */
static void blank_line_breaks(struct reply *reply, size_t size) {
    if (reply->overflowed)
        return;
    char *end = reply->out.data + reply->out.size - strlen("\r\n");
    for (char *at = end - size; at < end; at++)
        if (*at == '\r' || *at == '\n')
            *at = ' ';
}

static void write_line(struct reply *reply, char type, struct bytes text) {
    reply_raw(reply, (struct bytes){&type, 1});
    reply_raw(reply, text);
    reply_raw(reply, BYTES("\r\n"));
    blank_line_breaks(reply, text.size);
}

static void write_error(struct writer *writer) {
    const char *text = lua_tostring(writer->lua, -1);
    reply_error(writer->reply, "%s", text + (text[0] == '-'));
}

static void write_status(struct writer *writer) {
    write_line(writer->reply, '+', bytes_at(writer->lua, -1));
}

static void write_double(struct writer *writer) {
    double value = lua_tonumber(writer->lua, -1);
    if (!isnan(value))
        reply_double(writer->reply, value);
    else
        reply_raw(writer->reply,
                  writer->reply->protocol == RESP3 ? BYTES(",nan\r\n") : BYTES("$3\r\nnan\r\n"));
}

static void write_big_number(struct writer *writer) {
    struct bytes text = bytes_at(writer->lua, -1);
    if (writer->reply->protocol == RESP3) {
        write_line(writer->reply, '(', text);
    } else {
        reply_bulk(writer->reply, text);
        blank_line_breaks(writer->reply, text.size);
    }
}

static void write_verbatim(struct writer *writer) {
    lua_State *lua = writer->lua;
    struct reply *reply = writer->reply;
    const char *format = push_raw_field(lua, "format") == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pushvalue(lua, -2);
    if (push_raw_field(lua, "string") != LUA_TSTRING || format == NULL) {
        reply_array(reply, 0);
        return;
    }
    struct bytes text = bytes_at(lua, -1);
    reply_verbatim(reply, text);
    if (reply->protocol == RESP3 && !reply->overflowed) {
        char padded[sizeof "txt"];
        snprintf(padded, sizeof padded, "%-3.3s", format);
        memcpy(reply->out.data + reply->out.size - text.size - strlen("txt:\r\n"), padded, strlen("txt"));
    }
}

static size_t write_entries(struct writer *writer, bool with_values) {
    lua_State *lua = writer->lua;
    size_t count = 0;
    for (lua_pushnil(lua); !is_full(writer) && lua_next(lua, -2); count++) {
        lua_pushvalue(lua, -2);
        write_value(writer);
        if (with_values)
            write_value(writer);
        else
            lua_pop(lua, 1);
    }
    return count;
}

static void write_map(struct writer *writer) {
    size_t mark = reply_mark(writer->reply);
    reply_map_at(writer->reply, mark, write_entries(writer, true));
}

static void write_set(struct writer *writer) {
    size_t mark = reply_mark(writer->reply);
    reply_set_at(writer->reply, mark, write_entries(writer, false));
}

/* It ends at the first nil. */
static void write_array(struct writer *writer) {
    size_t mark = reply_mark(writer->reply);
    int count = 0;
    for (; !is_full(writer); count++) {
        lua_rawgeti(writer->lua, -1, count + 1);
        if (lua_isnil(writer->lua, -1))
            break;
        write_value(writer);
    }
    reply_array_at(writer->reply, mark, (size_t)count);
}

/* For a short array, a look at its keys is cheaper than a lookup of each special field. */
static bool may_have_fields(lua_State *lua) {
    int length = (int)lua_objlen(lua, -1);
    if (length == 0 || length > 8)
        return true;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING) {
            lua_pop(lua, 2);
            return true;
        }
    }
    return false;
}

static void write_table(struct writer *writer) {
    static const struct {
        const char *field;
        int type;
        void (*write)(struct writer *writer);
    } forms[] = {
        {"err", LUA_TSTRING, write_error},
        {"ok", LUA_TSTRING, write_status},
        {"double", LUA_TNUMBER, write_double},
        {"big_number", LUA_TSTRING, write_big_number},
        {"verbatim_string", LUA_TTABLE, write_verbatim},
        {"map", LUA_TTABLE, write_map},
        {"set", LUA_TTABLE, write_set},
    };
    size_t form_count = may_have_fields(writer->lua) ? COUNT_OF(forms) : 0;
    for (size_t i = 0; i < form_count; i++) {
        if (push_raw_field(writer->lua, forms[i].field) == forms[i].type) {
            forms[i].write(writer);
            return;
        }
        lua_pop(writer->lua, 1);
    }
    write_array(writer);
}

static void write_boolean(struct writer *writer, bool value) {
    if (writer->script_protocol == RESP2 && !value)
        reply_null(writer->reply);
    else if (writer->script_protocol == RESP3 && writer->reply->protocol == RESP3)
        reply_raw(writer->reply, value ? BYTES("#t\r\n") : BYTES("#f\r\n"));
    else
        reply_integer(writer->reply, value);
}

/* Pops it. */
static void write_value(struct writer *writer) {
    lua_State *lua = writer->lua;
    int top = lua_gettop(lua);
    switch (lua_type(lua, top)) {
    case LUA_TSTRING:
        reply_bulk(writer->reply, bytes_at(lua, top));
        break;
    case LUA_TNUMBER: {
        double number = lua_tonumber(lua, top);
        reply_integer(writer->reply, fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN);
        break;
    }
    case LUA_TBOOLEAN:
        write_boolean(writer, lua_toboolean(lua, top));
        break;
    case LUA_TTABLE:
        if (writer->depth++ < MAX_DEPTH && lua_checkstack(lua, SLOTS_PER_LEVEL))
            write_table(writer);
        else
            reply_error(writer->reply, "ERR reached lua stack limit");
        writer->depth--;
        break;
    default:
        reply_null(writer->reply);
    }
    lua_settop(lua, top - 1);
}

void reply_from_lua(lua_State *lua, enum protocol script_protocol, size_t max_bytes, struct reply *reply) {
    size_t mark = reply_mark(reply);
    uint64_t error_count = reply->error_count;
    struct writer writer = {lua, reply, script_protocol, mark + max_bytes, 0};
    write_value(&writer);
    if (reply_mark(reply) > writer.max_mark) {
        reply_rewind(reply, mark);
        reply->error_count = error_count;
        reply_error(reply, "ERR the script's reply is over lua-memory-limit (%zu bytes)", max_bytes);
    }
}
