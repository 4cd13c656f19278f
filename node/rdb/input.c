#include "node/rdb/input.h"

#include <assert.h>
#include <lzf.h>

#include "node/base/integer.h"
#include "node/rdb/format.h"

enum { LZF_MAX_RATIO = 88 }; /* Its longest match takes 3 bytes and gives 264. */

bool rdb_require(struct rdb_input *input, bool condition, const char *fault) {
    if (!condition && rdb_is_sound(input))
        input->fault = fault;
    return rdb_is_sound(input);
}

struct bytes rdb_read_bytes(struct rdb_input *input, uint64_t size) {
    if (!rdb_require(input, size <= input->rest.size, "the data ends too soon"))
        return BYTES("");
    struct bytes bytes = {input->rest.data, size};
    input->rest = (struct bytes){bytes.data + size, input->rest.size - size};
    return bytes;
}

uint64_t rdb_read_unsigned(struct rdb_input *input, size_t size) {
    struct bytes bytes = rdb_read_bytes(input, size);
    uint64_t number = 0;
    for (size_t i = bytes.size; i-- > 0;)
        number = number << 8 | (unsigned char)bytes.data[i];
    return number;
}

int64_t rdb_read_signed(struct rdb_input *input, size_t size) {
    size_t unused_bits = 64 - 8 * size;
    assert(unused_bits < 64);
    return (int64_t)(rdb_read_unsigned(input, size) << unused_bits) >> unused_bits;
}

uint64_t rdb_read_big_endian(struct rdb_input *input, size_t size) {
    return __builtin_bswap64(rdb_read_unsigned(input, size)) >> (64 - 8 * size);
}

static uint64_t finish_number(struct rdb_input *input, unsigned lead) {
    if (lead < RDB_LEAD_14_BITS)
        return lead;
    if (lead < RDB_LEAD_32_BITS)
        return (lead - RDB_LEAD_14_BITS) << 8 | rdb_read_byte(input);
    rdb_require(input, lead <= RDB_LEAD_64_BITS, "a number is malformed");
    return rdb_read_big_endian(input, lead == RDB_LEAD_32_BITS ? 4 : 8);
}

uint64_t rdb_read_number(struct rdb_input *input) {
    return finish_number(input, rdb_read_byte(input));
}

void rdb_skip_numbers(struct rdb_input *input, size_t count) {
    for (size_t i = 0; i < count; i++)
        rdb_read_number(input);
}

static struct bytes decompress(struct rdb_input *input, struct buffer *room) {
    uint64_t packed_size = rdb_read_number(input);
    uint64_t size = rdb_read_number(input);
    struct bytes packed = rdb_read_bytes(input, packed_size);
    bool is_possible = size > 0 && size <= packed.size * LZF_MAX_RATIO && (size | packed.size) <= UINT32_MAX;
    if (!rdb_require(input, is_possible, "a compressed string has an impossible size"))
        return BYTES("");
    room->size = 0;
    char *text = buffer_extend(room, size);
    bool is_whole = lzf_decompress(packed.data, (unsigned)packed.size, text, (unsigned)size) == size;
    return rdb_require(input, is_whole, "a compressed string is malformed") ? buffer_bytes(room) : BYTES("");
}

struct bytes rdb_integer_text(int64_t integer, struct buffer *room) {
    room->size = 0;
    room->size = integer_format(buffer_reserve(room, INTEGER_MAX_TEXT_BYTES), integer);
    return buffer_bytes(room);
}

struct bytes rdb_read_string(struct rdb_input *input, struct buffer *room) {
    unsigned lead = rdb_read_byte(input);
    if (lead == RDB_LEAD_LZF)
        return decompress(input, room);
    if (lead >= RDB_LEAD_INT8 && lead <= RDB_LEAD_INT32)
        return rdb_integer_text(rdb_read_signed(input, (size_t)1 << (lead - RDB_LEAD_INT8)), room);
    return rdb_read_bytes(input, finish_number(input, lead));
}
