/* A growable run of bytes that owns its memory. All zeroes is an empty buffer. */
#pragma once

#include <stdarg.h>

#include "node/base/bytes.h"
#include "node/base/macros.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Frees the memory and leaves the buffer empty. */
void buffer_release(struct buffer *buffer);
/* Empties the buffer, and keeps its memory unless that is more than kept_bytes. */
void buffer_reset(struct buffer *buffer, size_t kept_bytes);
void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_drop_front(struct buffer *buffer, size_t count);

/* Leaves a NUL after the text, which size does not count. */
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
                                                          va_list arguments);

/* Returns room for extra bytes at the end. The caller adds to size what it has written there. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra) {
    if (UNLIKELY(extra >= buffer->capacity - buffer->size))
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

/* Adds extra bytes at the end, for the caller to fill. */
static inline void *buffer_extend(struct buffer *buffer, size_t extra) {
    char *room = buffer_reserve(buffer, extra);
    buffer->size += extra;
    return room;
}

static inline void buffer_append(struct buffer *buffer, struct bytes bytes) {
    memcpy(buffer_extend(buffer, bytes.size), bytes.data, bytes.size);
}

/* Valid until the buffer next changes. */
static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->data != NULL ? buffer->data : "", buffer->size};
}

/* A buffer serves as a run of strings, each after its size. */
static inline void buffer_append_sized(struct buffer *buffer, struct bytes bytes) {
    buffer_append(buffer, (struct bytes){(const char *)&bytes.size, sizeof bytes.size});
    buffer_append(buffer, bytes);
}

/* Gives the string at the offset, and moves that past it. */
static inline struct bytes buffer_next_sized(const struct buffer *buffer, size_t *offset) {
    struct bytes bytes = {.data = buffer->data + *offset + sizeof bytes.size};
    memcpy(&bytes.size, buffer->data + *offset, sizeof bytes.size);
    *offset += sizeof bytes.size + bytes.size;
    return bytes;
}

/* A buffer also serves as a growable array of one type. */
#define BUFFER_PUSH(buffer, type) ((type *)buffer_extend(buffer, sizeof(type)))
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
