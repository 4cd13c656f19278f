#include "node/store/values/element.h"

#include "node/base/macros.h"

enum {
    SMALL_INTEGER = 0x80,
    MEDIUM_STRING = 0xc0,
    WIDE_INTEGER = 0xe0,
    LONG_STRING = 0xf0,
    SMALL_INTEGER_LIMIT = 1 << 14,
    MEDIUM_STRING_LIMIT = 1 << 13,
};

static void put_short_head(struct encoded_element *element, unsigned marker, uint64_t number) {
    element->first_byte = marker | (unsigned)number >> 8;
    element->more_bytes = number;
    element->head_size = 2;
}

static void put_long_head(struct encoded_element *element, unsigned marker, uint64_t number, unsigned width) {
    element->first_byte = marker;
    element->more_bytes = number;
    element->head_size = 1 + width;
}

static uint64_t short_number(const unsigned char *head, unsigned marker) {
    return (head[0] ^ marker) << 8 | head[1];
}

static uint64_t long_number(const unsigned char *head, unsigned width) {
    uint64_t number = 0;
    for (unsigned i = 0; i < width; i++)
        number |= (uint64_t)head[1 + i] << 8 * i;
    return number;
}

struct encoded_element element_encode(struct bytes text) {
    struct encoded_element element = {.body = text};
    int64_t integer;
    if (integer_parse(text, &integer)) {
        element.body.size = 0;
        unsigned width = (unsigned)(64 - __builtin_clrsbll(integer) + 7) / 8;
        if (integer >= 0 && integer < SMALL_INTEGER_LIMIT)
            put_short_head(&element, SMALL_INTEGER, (uint64_t)integer);
        else
            put_long_head(&element, WIDE_INTEGER | (width - 1), (uint64_t)integer, width);
    } else if (text.size < SMALL_INTEGER) {
        put_long_head(&element, (unsigned)text.size, 0, 0);
    } else if (text.size < MEDIUM_STRING_LIMIT) {
        put_short_head(&element, MEDIUM_STRING, text.size);
    } else {
        put_long_head(&element, LONG_STRING, text.size, sizeof(uint32_t));
    }
    return element;
}

char *element_write(char *at, const struct encoded_element *element) {
    if (element->head_size > 0)
        *at++ = (char)element->first_byte;
    for (unsigned i = 0; i + 1 < element->head_size; i++)
        *at++ = (char)(element->more_bytes >> 8 * i);
    return mempcpy(at, element->body.data, element->body.size);
}

/* An integer's body is empty. */
static inline struct bytes body_at(const char *at) {
    const unsigned char *head = (const unsigned char *)at;
    if (head[0] < SMALL_INTEGER)
        return (struct bytes){at + 1, head[0]};
    if (head[0] < MEDIUM_STRING)
        return (struct bytes){at + 2, 0};
    if (head[0] < WIDE_INTEGER)
        return (struct bytes){at + 2, short_number(head, MEDIUM_STRING)};
    if (head[0] < LONG_STRING)
        return (struct bytes){at + 2 + (head[0] ^ WIDE_INTEGER), 0};
    return (struct bytes){at + 1 + sizeof(uint32_t), long_number(head, sizeof(uint32_t))};
}

static int64_t integer_at(const unsigned char *head) {
    if (head[0] < MEDIUM_STRING)
        return (int64_t)short_number(head, SMALL_INTEGER);
    unsigned width = head[0] % 8 + 1U;
    unsigned unused_bits = 64 - 8 * width;
    return (int64_t)(long_number(head, width) << unused_bits) >> unused_bits;
}

const char *element_read(const char *at, struct element *element) {
    struct bytes body = body_at(at);
    element->text = body;
    if (body.size == 0 && *at != 0)
        element->text = (struct bytes){
            element->digits, integer_format(element->digits, integer_at((const unsigned char *)at))};
    return body.data + body.size;
}

const char *element_skip(const char *at) {
    struct bytes body = body_at(at);
    return body.data + body.size;
}

static uint64_t hash_of(const struct hasher *hasher, uint64_t integer_bits, struct bytes body) {
    return body.size > 0 ? hasher_hash(hasher, body) : integer_bits * 0x9e3779b97f4a7c15;
}

uint64_t element_hash(const struct encoded_element *element, const struct hasher *hasher) {
    return hash_of(hasher, element->more_bytes, element->body);
}

uint64_t element_hash_at(const char *at, const struct hasher *hasher) {
    struct bytes body = body_at(at);
    return hash_of(hasher, body.size == 0 && *at != 0 ? (uint64_t)integer_at((const unsigned char *)at) : 0,
                   body);
}

/* A search is only fast while its branches are foreseen, and many elements share a first byte. So one branch
 * also tests the bytes that are likeliest to differ: a short string's last two, or an integer's lowest. */
static inline bool may_be_at(const char *at, const struct encoded_element *element) {
    size_t last_at = element->head_size > 1, before_at = last_at;
    char last = (char)element->more_bytes, before = last;
    if (element->head_size == 1 && element->body.size > 0) {
        last_at = element->body.size;
        before_at = last_at - (last_at > 1);
        last = element->body.data[last_at - 1];
        before = element->body.data[before_at - 1];
    }
    bool is_alike = (unsigned char)*at == element->first_byte;
    size_t mask = -(size_t)is_alike; /* Only an element that is alike is known to be so long. */
    return is_alike & (at[last_at & mask] == last) & (at[before_at & mask] == before);
}

inline bool element_is_at(const char *at, const struct encoded_element *element) {
    if (!UNLIKELY(may_be_at(at, element)))
        return false;
    for (unsigned i = 1; i < element->head_size; i++)
        if (at[i] != (char)(element->more_bytes >> 8 * (i - 1)))
            return false;
    at += element->head_size;
    return bytes_equal((struct bytes){at, element->body.size}, element->body);
}
