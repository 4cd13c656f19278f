/* A list's elements, packed so that they can be walked both ways. Each is as element.h says, and is followed
 * by a trailer that gives its encoded size:
 *
 *   nothing              it takes two bytes, and the second is below 128
 *   10ssssss             up to 63
 *   ssssssss 11ssssss    more, low byte first; or 0 if it is too large to share a run
 */
#pragma once

#include "node/store/values/element.h"

enum { RUN_MAX_SHARED_BYTES = 8192 }; /* A larger run has just one element. */

/* Borrows its bytes. */
struct run {
    const char *start, *end;
    size_t count;
};

/* What an element takes in a run. */
size_t run_element_bytes(const struct encoded_element *element);
void run_write(char *at, const struct encoded_element *element);

/* These return the address of the next element, or of the end. */
const char *run_read(const char *at, struct element *element);
const char *run_skip(const char *at);

/* The address of the element before this address. */
const char *run_back(const char *start, const char *at);

/* Where some of a run's elements lie in it. */
struct extent {
    size_t offset, size;
};

/* Walks from the nearer end. */
struct extent run_locate(struct run run, size_t index, size_t count);
/* Closes up the elements in these bytes that are not the unwanted one. Returns the bytes that this leaves
 * over at the end, and takes those that went from the count. */
struct extent run_filter(char *start, struct extent extent, const struct encoded_element *unwanted,
                         size_t *count);
