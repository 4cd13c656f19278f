/* A buffer serves as a list of keys, each a database and a copy of a name, for work that has to wait. */
#pragma once

#include "node/base/buffer.h"

struct listed_key {
    unsigned db;
    struct bytes name;
};

static inline void key_list_add(struct buffer *list, struct listed_key key) {
    buffer_append(list, (struct bytes){(const char *)&key.db, sizeof key.db});
    buffer_append_sized(list, key.name);
}

/* Gives the key at the offset, and moves that past it. The name is valid until the list next changes. */
static inline struct listed_key key_list_next(const struct buffer *list, size_t *offset) {
    struct listed_key key;
    memcpy(&key.db, list->data + *offset, sizeof key.db);
    *offset += sizeof key.db;
    key.name = buffer_next_sized(list, offset);
    return key;
}
