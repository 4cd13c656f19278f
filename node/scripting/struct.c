/* struct: C-like records, described by a format. docs/scripting.md lists its letters. */
#include <ctype.h>
#include <sys/param.h>

#include "node/scripting/modules.h"
#include "node/scripting/packing.h"

enum item_kind { ITEM_SIGNED, ITEM_UNSIGNED, ITEM_REAL, ITEM_PAD, ITEM_CHARACTERS, ITEM_TERMINATED };

struct item {
    enum item_kind kind;
    size_t size; /* 0 where the data decides. */
    size_t padding;
};

struct format {
    lua_State *lua;
    const char *rest;
    enum byte_order order;
    size_t max_alignment;
};

static struct format format_in(lua_State *lua) {
    return (struct format){lua, luaL_checkstring(lua, 1), BYTE_ORDER == BIG_ENDIAN ? ORDER_BIG : ORDER_LITTLE,
                           1};
}

static size_t take_count(struct format *format, size_t otherwise) {
    if (!isdigit((unsigned char)*format->rest))
        return otherwise;
    size_t count = 0;
    while (isdigit((unsigned char)*format->rest)) {
        count = count * 10 + (size_t)(*format->rest++ - '0');
        if (count > INT32_MAX)
            luaL_error(format->lua, "integral size overflow");
    }
    return count;
}

static void take_options(struct format *format) {
    while (*format->rest != '\0' && strchr(" <>!", *format->rest) != NULL) {
        char option = *format->rest++;
        if (option == '<' || option == '>') {
            format->order = option == '>' ? ORDER_BIG : ORDER_LITTLE;
        } else if (option == '!') {
            format->max_alignment = take_count(format, sizeof(double));
            if (__builtin_popcountl(format->max_alignment) != 1)
                luaL_error(format->lua, "alignment %d is not a power of 2", (int)format->max_alignment);
        }
    }
}

static struct item take_letter(struct format *format) {
    static const char letters[] = "bBhHlLTiIfdxcs";
    static const struct item items[] = {
        {ITEM_SIGNED, 1, 0},     {ITEM_UNSIGNED, 1, 0},   {ITEM_SIGNED, 2, 0},   {ITEM_UNSIGNED, 2, 0},
        {ITEM_SIGNED, 8, 0},     {ITEM_UNSIGNED, 8, 0},   {ITEM_UNSIGNED, 8, 0}, {ITEM_SIGNED, 4, 0},
        {ITEM_UNSIGNED, 4, 0},   {ITEM_REAL, 4, 0},       {ITEM_REAL, 8, 0},     {ITEM_PAD, 1, 0},
        {ITEM_CHARACTERS, 1, 0}, {ITEM_TERMINATED, 0, 0},
    };
    char letter = *format->rest++;
    size_t index = strcspn(letters, (char[]){letter, '\0'});
    if (index == COUNT_OF(items))
        luaL_argerror(format->lua, 1, lua_pushfstring(format->lua, "invalid format option '%c'", letter));
    struct item item = items[index % COUNT_OF(items)];
    if (strchr("iIc", letter) != NULL)
        item.size = take_count(format, item.size);
    if (item.kind <= ITEM_UNSIGNED && (item.size == 0 || item.size > sizeof(uint64_t)))
        luaL_error(format->lua, "integral size %d is not between 1 and 8", (int)item.size);
    return item;
}

/* The offset is where the item would start without padding. */
static bool next_item(struct format *format, size_t offset, struct item *item) {
    take_options(format);
    if (*format->rest == '\0')
        return false;
    *item = take_letter(format);
    if (item->kind <= ITEM_REAL)
        item->padding = -offset & (MIN(item->size, format->max_alignment) - 1);
    return true;
}

static uint64_t bits_of_integer(double number) {
    if (number >= 0 && number < 0x1p64)
        return (uint64_t)number;
    return number < 0 && number >= -0x1p63 ? (uint64_t)(int64_t)number : 0;
}

static void pack_item(const struct format *format, struct item item, int argument) {
    lua_State *lua = format->lua;
    if (item.kind <= ITEM_REAL) {
        double number = luaL_checknumber(lua, argument);
        put_bits(lua, item.kind == ITEM_REAL ? bits_of_real(number, item.size) : bits_of_integer(number),
                 item.size, format->order);
        return;
    }
    struct bytes text = bytes_at(lua, argument);
    luaL_argcheck(lua, text.size >= item.size, argument, "string too short");
    put_bytes(lua, (struct bytes){text.data, item.size > 0 ? item.size : text.size});
    if (item.kind == ITEM_TERMINATED)
        *scratch_extend(lua, 1) = '\0';
}

static int struct_pack(lua_State *lua) {
    struct format format = format_in(lua);
    struct buffer *packed = scratch_begin(lua);
    int argument = 2;
    for (struct item item; next_item(&format, packed->size, &item);) {
        size_t zeroes = item.kind == ITEM_PAD ? 1 : item.padding;
        memset(scratch_extend(lua, zeroes), 0, zeroes);
        if (item.kind != ITEM_PAD)
            pack_item(&format, item, argument++);
    }
    push_bytes(lua, buffer_bytes(packed));
    return 1;
}

/* c0 takes its size from the value before it, which it replaces. */
static size_t take_previous_size(lua_State *lua) {
    if (lua_gettop(lua) == 2 || !lua_isnumber(lua, -1))
        luaL_error(lua, "format 'c0' needs a previous size");
    size_t size = (size_t)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return size;
}

/* Returns how many bytes it took. */
static size_t unpack_item(const struct format *format, struct item item, struct bytes data) {
    lua_State *lua = format->lua;
    if (item.kind == ITEM_TERMINATED) {
        if (memchr(data.data, '\0', data.size) == NULL)
            luaL_error(lua, "unfinished string in data");
        lua_pushstring(lua, data.data);
        return lua_objlen(lua, -1) + 1;
    }
    size_t size = item.size > 0 ? item.size : take_previous_size(lua);
    luaL_argcheck(lua, size <= data.size, 2, "data string too short");
    if (item.kind == ITEM_CHARACTERS)
        lua_pushlstring(lua, data.data, size);
    else if (item.kind == ITEM_REAL)
        lua_pushnumber(lua, real_from_bits(bits_at(data.data, size, format->order), size));
    else if (item.kind == ITEM_SIGNED)
        lua_pushnumber(lua, signed_from_bits(bits_at(data.data, size, format->order), size));
    else if (item.kind == ITEM_UNSIGNED)
        lua_pushnumber(lua, (double)bits_at(data.data, size, format->order));
    return size;
}

static int struct_unpack(lua_State *lua) {
    struct format format = format_in(lua);
    struct bytes data = bytes_at(lua, 2);
    lua_Integer start = luaL_optinteger(lua, 3, 1);
    luaL_argcheck(lua, start >= 1, 3, "offset must be 1 or greater");
    size_t offset = (size_t)start - 1;
    lua_settop(lua, 2);
    for (struct item item; next_item(&format, offset, &item);) {
        offset += item.padding;
        luaL_argcheck(lua, offset <= data.size, 2, "data string too short");
        luaL_checkstack(lua, 2, "too many results");
        offset += unpack_item(&format, item, (struct bytes){data.data + offset, data.size - offset});
    }
    lua_pushnumber(lua, (double)offset + 1);
    return lua_gettop(lua) - 2;
}

static int struct_size(lua_State *lua) {
    struct format format = format_in(lua);
    size_t size = 0;
    for (struct item item; next_item(&format, size, &item); size += item.padding + item.size)
        luaL_argcheck(lua, item.size > 0, 1, "options 'c0' - 's' have undefined sizes");
    lua_pushnumber(lua, (double)size);
    return 1;
}

void open_struct(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"pack", struct_pack}, {"unpack", struct_unpack}, {"size", struct_size}, {NULL, NULL}};
    lua_newtable(lua);
    luaL_register(lua, NULL, functions);
}
