#include "node/store/digest_format.h"

#include <endian.h>

enum { HEAD_NUMBERS = 6 };

void digest_row_append(struct buffer *rows, const struct digest_row *row) {
    uint64_t head[HEAD_NUMBERS] = {row->db,        row->type,  row->deadline_ms,
                                   row->has_value, row->value, row->name.size};
    for (size_t i = 0; i < HEAD_NUMBERS; i++)
        head[i] = htole64(head[i]);
    buffer_append(rows, (struct bytes){(const char *)head, sizeof head});
    buffer_append(rows, row->name);
}

bool digest_row_take(struct bytes *rows, struct digest_row *row) {
    uint64_t head[HEAD_NUMBERS];
    if (rows->size < sizeof head)
        return false;
    memcpy(head, rows->data, sizeof head);
    for (size_t i = 0; i < HEAD_NUMBERS; i++)
        head[i] = le64toh(head[i]);
    *row =
        (struct digest_row){head[0], head[1], head[2], head[3], head[4], {rows->data + sizeof head, head[5]}};
    if (row->name.size > rows->size - sizeof head)
        return false;
    *rows = (struct bytes){row->name.data + row->name.size, rows->size - sizeof head - row->name.size};
    return true;
}
