#include "node/rdb/listpack.h"

#include "node/rdb/output.h"

static void end_element(struct listpack *listpack, size_t start) {
    size_t size = listpack->elements.size - start;
    size_t count = 1;
    while (size >> 7 * count != 0)
        count++;
    for (size_t i = 0; i < count; i++)
        rdb_write_byte(&listpack->elements, (size >> 7 * (count - 1 - i) & 0x7f) | (i > 0 ? 0x80 : 0));
    listpack->count++;
}

void listpack_add_text(struct listpack *listpack, struct bytes text) {
    struct buffer *out = &listpack->elements;
    size_t start = out->size;
    if (text.size < 1 << 6) {
        rdb_write_byte(out, LISTPACK_SHORT_TEXT | text.size);
    } else {
        rdb_write_byte(out, LISTPACK_LONG_TEXT);
        rdb_write_unsigned(out, text.size, 4);
    }
    buffer_append(out, text);
    end_element(listpack, start);
}

void listpack_add_integer(struct listpack *listpack, uint64_t bits) {
    struct buffer *out = &listpack->elements;
    size_t start = out->size;
    if (bits < LISTPACK_SHORT_TEXT) {
        rdb_write_byte(out, bits);
    } else {
        bool is_short = bits <= INT16_MAX;
        rdb_write_byte(out, is_short ? LISTPACK_INT16 : LISTPACK_INT64);
        rdb_write_unsigned(out, bits, is_short ? 2 : 8);
    }
    end_element(listpack, start);
}

void listpack_finish(struct listpack *front, struct listpack *back, struct buffer *out) {
    size_t size = PACKED_SIZE_BYTES + PACKED_COUNT_BYTES + front->elements.size + back->elements.size + 1;
    size_t count = front->count + back->count;
    rdb_write_number(out, size);
    rdb_write_unsigned(out, size, PACKED_SIZE_BYTES);
    rdb_write_unsigned(out, count < PACKED_UNCOUNTED ? count : PACKED_UNCOUNTED, PACKED_COUNT_BYTES);
    buffer_append(out, buffer_bytes(&front->elements));
    buffer_append(out, buffer_bytes(&back->elements));
    rdb_write_byte(out, PACKED_END);
    buffer_release(&front->elements);
    buffer_release(&back->elements);
}
