/* Reading a list. An index counts from the head, from 0. */
#pragma once

#include "node/store/entry.h"
#include "node/store/values/element.h"

#define LIST_MAX_LENGTH ((size_t)UINT32_MAX - 1)

size_t list_length(const struct entry *entry);

/* A place between two elements. It, and what it reads, are valid until the key next changes. */
struct list_iterator {
    const char *start, *at, *end;
    const struct chunks *chunks; /* NULL for an inline list. */
    size_t chunk;
};

/* Starts just before the index, which is at most the length. */
struct list_iterator list_iterate(const struct entry *entry, size_t index);
/* Each steps over one element and reads it, or returns false at the end of the list. */
bool list_next(struct list_iterator *iterator, struct element *element);
bool list_previous(struct list_iterator *iterator, struct element *element);

/* Steps over at most limit elements, and stops after one that equals wanted. Returns how many came before
 * that one, or the limit if there was none. The list must have that many. */
size_t list_search(struct list_iterator *iterator, const struct encoded_element *wanted, size_t limit,
                   bool backward);
