/* A listpack is its size in four bytes, its count in two, elements, and an end mark. An element is a head, a
 * body if it is text, and then the size of those two, for walking backwards. */
#pragma once

#include <stddef.h>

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
