#include "node/rdb/output.h"

#include "node/rdb/format.h"

void rdb_write_unsigned(struct buffer *out, uint64_t number, size_t size) {
    char *room = buffer_extend(out, size);
    for (size_t i = 0; i < size; i++)
        room[i] = (char)(number >> 8 * i);
}

void rdb_write_big_endian(struct buffer *out, uint64_t number, size_t size) {
    rdb_write_unsigned(out, __builtin_bswap64(number) >> (64 - 8 * size), size);
}

void rdb_write_number(struct buffer *out, uint64_t number) {
    if (number < 1 << 6) {
        rdb_write_byte(out, number);
    } else if (number < 1 << 14) {
        rdb_write_big_endian(out, RDB_LEAD_14_BITS << 8 | number, 2);
    } else {
        bool is_long = number > UINT32_MAX;
        rdb_write_byte(out, is_long ? RDB_LEAD_64_BITS : RDB_LEAD_32_BITS);
        rdb_write_big_endian(out, number, is_long ? 8 : 4);
    }
}

void rdb_write_string(struct buffer *out, struct bytes text) {
    rdb_write_number(out, text.size);
    buffer_append(out, text);
}
