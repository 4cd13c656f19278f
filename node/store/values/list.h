/* Reading a list. An index counts from the head, from 0. */
#pragma once

#include "node/store/entry.h"
#include "node/store/values/element.h"

size_t list_length(const struct entry *entry);

/* Reads toward the tail. It, and what it reads, are valid until the key next changes. */
struct list_iterator {
    const char *at, *end;
    const struct chunks *chunks; /* NULL for an inline list. */
    size_t chunk;
};

/* Starts at the index, which is at most the length. */
struct list_iterator list_iterate(const struct entry *entry, size_t index);
/* Returns false after the last element. */
bool list_next(struct list_iterator *iterator, struct element *element);
