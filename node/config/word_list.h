/* All the words of a line at once. */
#pragma once

#include "node/base/buffer.h"

struct word_list {
    struct bytes *words;
    size_t count;
    char *room; /* Holds their bytes. */
};

/* False if the quotes do not balance. Release the list either way. */
bool word_list_split(struct word_list *list, struct bytes line);
void word_list_release(struct word_list *list);
/* Appends a line that splits into these words. */
void word_list_join(struct buffer *out, const struct bytes *words, size_t count);
