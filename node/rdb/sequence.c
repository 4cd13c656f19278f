#include "node/rdb/sequence.h"

#include "node/base/integer.h"
#include "node/rdb/listpack.h"

#define MALFORMED "a packed collection is malformed"

enum ziplist_head {
    ZIPLIST_MEDIUM_TEXT = 0x40, /* Less than this is the size of a text. */
    ZIPLIST_LONG_TEXT = 0x80,
    ZIPLIST_INT16 = 0xc0,
    ZIPLIST_INT32 = 0xd0,
    ZIPLIST_INT64 = 0xe0,
    ZIPLIST_INT24 = 0xf0,
    ZIPLIST_ZERO = 0xf1, /* And so on, up to twelve. */
    ZIPLIST_INT8 = 0xfe,
};

enum { ZIPLIST_LONG_PREVIOUS = 0xfe };

static void open_intset(struct rdb_sequence *sequence) {
    struct rdb_input *packed = &sequence->packed;
    size_t width = sequence->integer_bytes = rdb_read_unsigned(packed, 4);
    sequence->left = rdb_read_unsigned(packed, 4);
    rdb_require(packed, width == 2 || width == 4 || width == 8, MALFORMED);
}

static void open_pack(struct rdb_sequence *sequence) {
    struct rdb_input *packed = &sequence->packed;
    struct bytes whole = packed->rest;
    rdb_require(packed, rdb_read_unsigned(packed, PACKED_SIZE_BYTES) == whole.size, MALFORMED);
    if (sequence->layout == RDB_ZIPLIST)
        rdb_read_bytes(packed, PACKED_SIZE_BYTES); /* Where the last element is. */
    sequence->left = rdb_read_unsigned(packed, PACKED_COUNT_BYTES);
    sequence->is_counted = sequence->left != PACKED_UNCOUNTED;
    bool has_end = packed->rest.size > 0 && (unsigned char)whole.data[whole.size - 1] == PACKED_END;
    if (rdb_require(packed, has_end, MALFORMED))
        packed->rest.size--;
}

struct rdb_sequence rdb_sequence_open(struct rdb_input *input, enum rdb_layout layout) {
    struct rdb_sequence sequence = {.input = input, .layout = layout, .is_counted = true};
    if (layout == RDB_PLAIN) {
        sequence.left = rdb_read_number(input);
        return sequence;
    }
    sequence.packed.rest = rdb_read_string(input, &sequence.room);
    if (layout == RDB_INTSET)
        open_intset(&sequence);
    else
        open_pack(&sequence);
    rdb_require(input, rdb_is_sound(&sequence.packed), MALFORMED);
    return sequence;
}

void rdb_sequence_close(struct rdb_sequence *sequence) {
    buffer_release(&sequence->room);
}

bool rdb_sequence_has_next(struct rdb_sequence *sequence) {
    if (sequence->layout == RDB_PLAIN)
        return rdb_is_sound(sequence->input) && sequence->left-- > 0;
    bool has_next = sequence->packed.rest.size > 0;
    bool fits_count = !sequence->is_counted || has_next == (sequence->left > 0);
    return rdb_require(sequence->input, fits_count, MALFORMED) && has_next;
}

static struct bytes read_integer(struct rdb_input *packed, size_t size, struct buffer *room) {
    return rdb_integer_text(rdb_read_signed(packed, size), room);
}

static struct bytes read_ziplist_element(struct rdb_input *packed, struct buffer *room) {
    if (rdb_read_byte(packed) == ZIPLIST_LONG_PREVIOUS)
        rdb_read_bytes(packed, PACKED_SIZE_BYTES);
    unsigned head = rdb_read_byte(packed);
    if (head < ZIPLIST_MEDIUM_TEXT)
        return rdb_read_bytes(packed, head);
    if (head < ZIPLIST_LONG_TEXT)
        return rdb_read_bytes(packed, (head - ZIPLIST_MEDIUM_TEXT) << 8 | rdb_read_byte(packed));
    switch (head) {
    case ZIPLIST_LONG_TEXT:
        return rdb_read_bytes(packed, rdb_read_big_endian(packed, 4));
    case ZIPLIST_INT8:
        return read_integer(packed, 1, room);
    case ZIPLIST_INT16:
        return read_integer(packed, 2, room);
    case ZIPLIST_INT24:
        return read_integer(packed, 3, room);
    case ZIPLIST_INT32:
        return read_integer(packed, 4, room);
    case ZIPLIST_INT64:
        return read_integer(packed, 8, room);
    default:
        rdb_require(packed, head >= ZIPLIST_ZERO && head < ZIPLIST_INT8, MALFORMED);
        return rdb_integer_text((int64_t)head - ZIPLIST_ZERO, room);
    }
}

static struct bytes read_listpack_body(struct rdb_input *packed, struct buffer *room) {
    unsigned head = rdb_read_byte(packed);
    if (head < LISTPACK_SHORT_TEXT)
        return rdb_integer_text(head, room);
    if (head < LISTPACK_INT13)
        return rdb_read_bytes(packed, head - LISTPACK_SHORT_TEXT);
    if (head < LISTPACK_MEDIUM_TEXT) {
        int64_t bits = (head - LISTPACK_INT13) << 8 | rdb_read_byte(packed);
        return rdb_integer_text(bits < 1 << 12 ? bits : bits - (1 << 13), room);
    }
    if (head < LISTPACK_LONG_TEXT)
        return rdb_read_bytes(packed, (head - LISTPACK_MEDIUM_TEXT) << 8 | rdb_read_byte(packed));
    if (head == LISTPACK_LONG_TEXT)
        return rdb_read_bytes(packed, rdb_read_unsigned(packed, 4));
    rdb_require(packed, head <= LISTPACK_INT64, MALFORMED);
    return read_integer(packed, head < LISTPACK_INT64 ? head - LISTPACK_INT16 + 2 : 8, room);
}

static struct bytes read_listpack_element(struct rdb_input *packed, struct buffer *room) {
    size_t size_before = packed->rest.size;
    struct bytes text = read_listpack_body(packed, room);
    size_t element_size = size_before - packed->rest.size;
    /* It has seven bits to a byte, high bits first, and Redis 7.0 may start it with a zero. */
    uint64_t tail = rdb_read_byte(packed);
    while (tail < element_size && rdb_is_sound(packed))
        tail = tail << 7 | (rdb_read_byte(packed) & 0x7f);
    rdb_require(packed, tail == element_size, MALFORMED);
    return text;
}

struct bytes rdb_sequence_string(struct rdb_sequence *sequence, struct buffer *room) {
    struct rdb_input *packed = &sequence->packed;
    if (sequence->layout == RDB_PLAIN)
        return rdb_read_string(sequence->input, room);
    struct bytes text = sequence->layout == RDB_LISTPACK ? read_listpack_element(packed, room)
                        : sequence->layout == RDB_ZIPLIST
                            ? read_ziplist_element(packed, room)
                            : read_integer(packed, sequence->integer_bytes, room);
    sequence->left--;
    rdb_require(sequence->input, rdb_is_sound(packed), MALFORMED);
    return text;
}

int64_t rdb_sequence_integer(struct rdb_sequence *sequence, struct buffer *room) {
    int64_t integer = 0;
    bool is_integer = integer_parse(rdb_sequence_string(sequence, room), &integer);
    return rdb_require(sequence->input, is_integer, MALFORMED) ? integer : 0;
}
