/* A listpack is its size in four bytes, its count in two, elements, and an end mark. An element is a head, a
 * body if it is text, and then the size of those two, for walking backwards. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

enum listpack_head {
    LISTPACK_SHORT_TEXT = 0x80, /* Less than this is the integer itself. Six bits of size. */
    LISTPACK_INT13 = 0xc0,
    LISTPACK_MEDIUM_TEXT = 0xe0, /* Twelve bits of size. */
    LISTPACK_LONG_TEXT = 0xf0,
    LISTPACK_INT16 = 0xf1,
    LISTPACK_INT24 = 0xf2,
    LISTPACK_INT32 = 0xf3,
    LISTPACK_INT64 = 0xf4,
};

/* These hold for the older ziplist too. */
enum { PACKED_SIZE_BYTES = 4, PACKED_COUNT_BYTES = 2, PACKED_UNCOUNTED = 0xffff, PACKED_END = 0xff };

/* Elements that are being written. All zeroes is none. */
struct listpack {
    struct buffer elements;
    size_t count;
};

void listpack_add_text(struct listpack *listpack, struct bytes text);
/* In two's complement. */
void listpack_add_integer(struct listpack *listpack, uint64_t bits);
/* Writes the elements of both as one RDB string, and releases them. */
void listpack_finish(struct listpack *front, struct listpack *back, struct buffer *out);
