/* One string in a packed run of them. Each string has just one encoding, so equal strings have equal bytes.
 *
 *   0sssssss                  up to 127 bytes follow
 *   10nnnnnn nnnnnnnn         the text of an integer below 16384
 *   110sssss ssssssss         up to 8191 bytes follow
 *   11100sss                  the text of an integer, which follows in 1 to 8 bytes, low byte first
 *   11110000 and four bytes   so many bytes follow
 */
#pragma once

#include <stdint.h>

#include "node/base/hasher.h"
#include "node/base/integer.h"

enum { ELEMENT_MAX_HEAD_BYTES = 9 };

/* A string ready to be written or searched for. Borrows its body. */
struct encoded_element {
    /* The head is two numbers, not bytes in memory, so that it stays in registers. */
    unsigned first_byte, head_size; /* A size of 0 stands for no element, and writes nothing. */
    uint64_t more_bytes;            /* Low byte first. */
    struct bytes body;              /* Empty for an integer. */
};

/* A string that has been read. Its text may point into its own digits, so it is not to be copied. */
struct element {
    struct bytes text;
    char digits[INTEGER_MAX_TEXT_BYTES];
};

struct encoded_element element_encode(struct bytes text);

static inline size_t element_encoded_size(const struct encoded_element *element) {
    return element->head_size + element->body.size;
}

/* These return the address after the element. */
char *element_write(char *at, const struct encoded_element *element);
const char *element_read(const char *at, struct element *element);
const char *element_skip(const char *at);

bool element_is_at(const char *at, const struct encoded_element *element);
/* They agree for equal strings. The high bits are the best, and a client can make integers collide. */
uint64_t element_hash(const struct encoded_element *element, const struct hasher *hasher);
uint64_t element_hash_at(const char *at, const struct hasher *hasher);
