/* A borrowed run of bytes: any content, no terminator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct bytes {
    const char *data; /* Never NULL where it is read, even if size is 0. */
    size_t size;
};

#define BYTES(literal) ((struct bytes){"" literal, sizeof(literal) - 1})

/* The two arguments of a "%.*s", cut to a length that suits a message. */
#define BYTES_SHOWN(bytes) (int)((bytes).size < 128 ? (bytes).size : 128), (bytes).data

static inline struct bytes bytes_from_text(const char *text) {
    return (struct bytes){text, strlen(text)};
}

/* Compares the first and last width bytes, which cover up to twice as many. */
static inline bool bytes_ends_equal(const char *a, const char *b, size_t size, size_t width) {
    return memcmp(a + size - width, b + size - width, width) == 0 && memcmp(a, b, width) == 0;
}

/* Most keys and members are short, and a comparison of fixed width needs no call. */
static inline bool bytes_equal(struct bytes a, struct bytes b) {
    if (a.size != b.size)
        return false;
    if (a.size >= 8 && a.size <= 16)
        return bytes_ends_equal(a.data, b.data, a.size, 8);
    if (a.size >= 4 && a.size < 8)
        return bytes_ends_equal(a.data, b.data, a.size, 4);
    if (a.size >= 2 && a.size < 4)
        return bytes_ends_equal(a.data, b.data, a.size, 2);
    return memcmp(a.data, b.data, a.size) == 0;
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix) {
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

/* As memcmp() orders them, with a prefix first. */
static inline int bytes_compare(struct bytes a, struct bytes b) {
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Whether bytes spells the word in any letter case. The word is in lower case. */
static inline bool bytes_is_word(struct bytes bytes, const char *word) {
    if (bytes.size != strlen(word))
        return false;
    for (size_t i = 0; i < bytes.size; i++) {
        bool is_letter = word[i] >= 'a' && word[i] <= 'z';
        if ((is_letter ? bytes.data[i] | 0x20 : bytes.data[i]) != word[i])
            return false;
    }
    return true;
}
