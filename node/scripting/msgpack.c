/* cmsgpack: MessagePack without its extension types. */
#include <math.h>

#include "node/scripting/modules.h"
#include "node/scripting/packing.h"

enum { MAX_PACKED_DEPTH = 16, MAX_UNPACKED_DEPTH = 1000 };

/* Where a family has several widths, each tag doubles the one before. */
enum tag {
    TAG_FIXMAP = 0x80,
    TAG_FIXARRAY = 0x90,
    TAG_FIXSTR = 0xa0,
    TAG_NIL = 0xc0,
    TAG_FALSE = 0xc2,
    TAG_TRUE = 0xc3,
    TAG_BIN8 = 0xc4,
    TAG_BIN32 = 0xc6,
    TAG_FLOAT32 = 0xca,
    TAG_FLOAT64 = 0xcb,
    TAG_UINT8 = 0xcc,
    TAG_INT8 = 0xd0,
    TAG_INT64 = 0xd3,
    TAG_STR8 = 0xd9,
    TAG_ARRAY16 = 0xdc,
    TAG_MAP16 = 0xde,
    TAG_NEGATIVE_FIXINT = 0xe0,
};

static void put_tag(lua_State *lua, uint64_t tag) {
    put_bits(lua, tag, 1, ORDER_BIG);
}

/* In the narrowest width that holds the magnitude, from the size of the first tag on. */
static void put_tagged(lua_State *lua, unsigned tag, size_t size, uint64_t magnitude, uint64_t bits) {
    for (; size < sizeof bits && magnitude >> (8 * size) != 0; size *= 2)
        tag++;
    put_tag(lua, tag);
    put_bits(lua, bits, size, ORDER_BIG);
}

static void pack_number(lua_State *lua, double number) {
    if (!(number >= -0x1p63 && number < 0x1p63) || number != trunc(number)) {
        size_t size = (double)(float)number == number ? sizeof(float) : sizeof(double);
        put_tagged(lua, size == sizeof(float) ? TAG_FLOAT32 : TAG_FLOAT64, size, 0,
                   bits_of_real(number, size));
        return;
    }
    uint64_t bits = (uint64_t)(int64_t)number;
    if (number >= -32 && number < TAG_FIXMAP)
        put_tag(lua, bits);
    else if (number > 0)
        put_tagged(lua, TAG_UINT8, 1, bits, bits);
    else
        put_tagged(lua, TAG_INT8, 1, ~bits << 1, bits);
}

static void pack_string(lua_State *lua, struct bytes text) {
    if (text.size < 32)
        put_tag(lua, TAG_FIXSTR | text.size);
    else
        put_tagged(lua, TAG_STR8, 1, text.size, text.size);
    put_bytes(lua, text);
}

/* Returns whether the keys are exactly 1 to count. */
static bool survey_table(lua_State *lua, size_t *count) {
    bool has_only_indexes = true;
    double largest = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        double key = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;
        has_only_indexes &= key >= 1 && key == trunc(key);
        largest = fmax(largest, key);
        ++*count;
    }
    return has_only_indexes && largest == (double)*count;
}

static void pack_value(lua_State *lua, int depth);

static void pack_table(lua_State *lua, int depth) {
    luaL_checkstack(lua, 4, "too many arguments for MessagePack");
    size_t count = 0;
    bool is_array = survey_table(lua, &count);
    if (count < 16)
        put_tag(lua, (is_array ? TAG_FIXARRAY : TAG_FIXMAP) | count);
    else
        put_tagged(lua, is_array ? TAG_ARRAY16 : TAG_MAP16, 2, count, count);
    if (is_array) {
        for (int i = 1; i <= (int)count; i++) {
            lua_rawgeti(lua, -1, i);
            pack_value(lua, depth + 1);
        }
        return;
    }
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_pushvalue(lua, -2);
        pack_value(lua, depth + 1);
        pack_value(lua, depth + 1);
    }
}

/* Pops it. */
static void pack_value(lua_State *lua, int depth) {
    int type = lua_type(lua, -1);
    if (type == LUA_TSTRING)
        pack_string(lua, bytes_at(lua, -1));
    else if (type == LUA_TNUMBER)
        pack_number(lua, lua_tonumber(lua, -1));
    else if (type == LUA_TBOOLEAN)
        put_tag(lua, lua_toboolean(lua, -1) ? TAG_TRUE : TAG_FALSE);
    else if (type == LUA_TTABLE && depth < MAX_PACKED_DEPTH)
        pack_table(lua, depth);
    else
        put_tag(lua, TAG_NIL);
    lua_pop(lua, 1);
}

static int msgpack_pack(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
    struct buffer *packed = scratch_begin(lua);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(lua, i);
        pack_value(lua, 0);
    }
    push_bytes(lua, buffer_bytes(packed));
    return 1;
}

struct reader {
    lua_State *lua;
    struct bytes rest;
    int depth;
};

static const char *take(struct reader *reader, size_t size) {
    if (size > reader->rest.size)
        luaL_error(reader->lua, "Missing bytes in input.");
    reader->rest = (struct bytes){reader->rest.data + size, reader->rest.size - size};
    return reader->rest.data - size;
}

static uint64_t take_bits(struct reader *reader, size_t size) {
    return bits_at(take(reader, size), size, ORDER_BIG);
}

static void unpack_value(struct reader *reader);

static void unpack_string(struct reader *reader, size_t size) {
    lua_pushlstring(reader->lua, take(reader, size), size);
}

static void unpack_table(struct reader *reader, uint64_t count, bool is_array) {
    lua_State *lua = reader->lua;
    if (reader->depth++ == MAX_UNPACKED_DEPTH)
        luaL_error(lua, "The input is nested more than %d deep.", MAX_UNPACKED_DEPTH);
    lua_newtable(lua);
    for (uint64_t i = 1; i <= count; i++) {
        if (is_array)
            lua_pushnumber(lua, (double)i);
        else
            unpack_value(reader);
        unpack_value(reader);
        lua_rawset(lua, -3);
    }
    reader->depth--;
}

static void unpack_number(struct reader *reader, unsigned tag) {
    size_t size = (size_t)1 << (tag & 3);
    uint64_t bits = take_bits(reader, size);
    if (tag >= TAG_INT8)
        lua_pushnumber(reader->lua, signed_from_bits(bits, size));
    else
        lua_pushnumber(reader->lua, tag >= TAG_UINT8 ? (double)bits : real_from_bits(bits, size));
}

static void unpack_value(struct reader *reader) {
    lua_State *lua = reader->lua;
    luaL_checkstack(lua, 3, "too many values at once; use unpack_one or unpack_limit");
    unsigned tag = (unsigned)take_bits(reader, 1);
    if (tag < TAG_FIXMAP || tag >= TAG_NEGATIVE_FIXINT)
        lua_pushnumber(lua, signed_from_bits(tag, 1));
    else if (tag < TAG_FIXSTR)
        unpack_table(reader, tag & 0xf, tag >= TAG_FIXARRAY);
    else if (tag < TAG_NIL)
        unpack_string(reader, tag - TAG_FIXSTR);
    else if (tag == TAG_NIL)
        lua_pushnil(lua);
    else if (tag == TAG_FALSE || tag == TAG_TRUE)
        lua_pushboolean(lua, tag == TAG_TRUE);
    else if (tag >= TAG_BIN8 && tag <= TAG_BIN32)
        unpack_string(reader, take_bits(reader, (size_t)1 << (tag - TAG_BIN8)));
    else if (tag >= TAG_FLOAT32 && tag <= TAG_INT64)
        unpack_number(reader, tag);
    else if (tag >= TAG_ARRAY16)
        unpack_table(reader, take_bits(reader, (size_t)2 << (tag & 1)), tag < TAG_MAP16);
    else if (tag >= TAG_STR8)
        unpack_string(reader, take_bits(reader, (size_t)1 << (tag - TAG_STR8)));
    else
        luaL_error(lua, "Bad data format in input.");
}

/* Leaves the input and its values on the stack. Returns the offset of the rest, or -1 if there is none. */
static lua_Integer unpack_values(lua_State *lua, lua_Integer limit, lua_Integer offset) {
    struct reader reader = {lua, bytes_at(lua, 1), 0};
    size_t size = reader.rest.size;
    if (offset < 0 || limit < 0)
        luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.", (int)offset,
                   (int)limit);
    if ((size_t)offset > size)
        luaL_error(lua, "Start offset %d greater than input length %d.", (int)offset, (int)size);
    take(&reader, (size_t)offset);
    lua_settop(lua, 1);
    for (; limit > 0 && reader.rest.size > 0; limit--)
        unpack_value(&reader);
    return reader.rest.size > 0 ? (lua_Integer)(size - reader.rest.size) : -1;
}

static int msgpack_unpack(lua_State *lua) {
    unpack_values(lua, PTRDIFF_MAX, 0);
    return lua_gettop(lua) - 1;
}

static int return_offset_and_values(lua_State *lua, lua_Integer offset) {
    lua_pushinteger(lua, offset);
    lua_replace(lua, 1);
    return lua_gettop(lua);
}

static int msgpack_unpack_one(lua_State *lua) {
    return return_offset_and_values(lua, unpack_values(lua, 1, luaL_optinteger(lua, 2, 0)));
}

static int msgpack_unpack_limit(lua_State *lua) {
    return return_offset_and_values(
        lua, unpack_values(lua, luaL_checkinteger(lua, 2), luaL_optinteger(lua, 3, 0)));
}

void open_msgpack(lua_State *lua) {
    static const luaL_Reg functions[] = {{"pack", msgpack_pack},
                                         {"unpack", msgpack_unpack},
                                         {"unpack_one", msgpack_unpack_one},
                                         {"unpack_limit", msgpack_unpack_limit},
                                         {NULL, NULL}};
    lua_newtable(lua);
    luaL_register(lua, NULL, functions);
}
