#pragma once

#include "node/base/buffer.h"

/* Declares item as a pointer to each element of a buffer that serves as an array. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them.
#define FOR_EACH(type, item, buffer)                                                                         \
    for (type *item = BUFFER_ITEMS(buffer, type);                                                            \
         item != NULL && (char *)item < (buffer)->data + (buffer)->size; item++)
// NOLINTEND(bugprone-macro-parentheses)
