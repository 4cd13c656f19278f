#include "node/base/buffer.h"

#include <assert.h>
#include <stdio.h>

#include "node/base/memory.h"

enum { SMALLEST_CAPACITY = 64 };

void buffer_release(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_reset(struct buffer *buffer, size_t kept_bytes) {
    buffer->size = 0;
    if (buffer->capacity > kept_bytes)
        buffer_release(buffer);
}

void buffer_grow(struct buffer *buffer, size_t extra) {
    size_t needed = buffer->size + extra + 1;
    size_t doubled = buffer->capacity > 0 ? buffer->capacity * 2 : SMALLEST_CAPACITY;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

void buffer_drop_front(struct buffer *buffer, size_t count) {
    assert(count <= buffer->size);
    buffer->size -= count;
    if (count > 0)
        memmove(buffer->data, buffer->data + count, buffer->size);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    assert(length >= 0);
    vsnprintf(buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}
