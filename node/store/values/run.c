#include "node/store/values/run.h"

#include <assert.h>

enum { SHORT_TRAILER = 0x80, LONG_TRAILER = 0xc0, SHORT_TRAILER_LIMIT = 64 };

static size_t trailer_bytes(size_t size, char last_byte) {
    if (size == 2 && (unsigned char)last_byte < SHORT_TRAILER)
        return 0;
    return size < SHORT_TRAILER_LIMIT ? 1 : 2;
}

size_t run_element_bytes(const struct encoded_element *element) {
    size_t size = element_encoded_size(element);
    char second_byte =
        (char)(element->body.size > 0 ? (unsigned char)*element->body.data : element->more_bytes);
    return size + trailer_bytes(size, second_byte);
}

void run_write(char *at, const struct encoded_element *element) {
    char *trailer = element_write(at, element);
    size_t size = (size_t)(trailer - at);
    size_t width = trailer_bytes(size, trailer[-1]);
    if (width == 1) {
        trailer[0] = (char)(SHORT_TRAILER | size);
    } else if (width == 2) {
        size_t stated = size < RUN_MAX_SHARED_BYTES ? size : 0;
        trailer[0] = (char)stated;
        trailer[1] = (char)(LONG_TRAILER | stated >> 8);
    }
}

static const char *past_trailer(const char *at, const char *trailer) {
    return trailer + trailer_bytes((size_t)(trailer - at), trailer[-1]);
}

const char *run_read(const char *at, struct element *element) {
    return past_trailer(at, element_read(at, element));
}

const char *run_skip(const char *at) {
    return past_trailer(at, element_skip(at));
}

const char *run_back(const char *start, const char *at) {
    unsigned last = (unsigned char)at[-1];
    if (last < SHORT_TRAILER)
        return at - 2;
    if (last < LONG_TRAILER)
        return at - 1 - (last ^ SHORT_TRAILER);
    size_t size = (last ^ LONG_TRAILER) << 8 | (unsigned char)at[-2];
    return size > 0 ? at - 2 - size : start;
}

static size_t offset_of(struct run run, size_t index) {
    const char *at;
    if (index <= run.count - index)
        for (at = run.start; index > 0; index--)
            at = run_skip(at);
    else
        for (at = run.end; index < run.count; index++)
            at = run_back(run.start, at);
    return (size_t)(at - run.start);
}

struct extent run_locate(struct run run, size_t index, size_t count) {
    assert(index + count <= run.count);
    size_t offset = offset_of(run, index);
    return (struct extent){offset,
                           offset_of((struct run){run.start + offset, run.end, run.count - index}, count)};
}

struct extent run_filter(char *start, struct extent extent, const struct encoded_element *unwanted,
                         size_t *count) {
    char *kept_end = start + extent.offset;
    const char *end = kept_end + extent.size;
    for (const char *at = kept_end, *next; at < end; at = next) {
        next = run_skip(at);
        if (element_is_at(at, unwanted)) {
            --*count;
            continue;
        }
        if (kept_end != at)
            memmove(kept_end, at, (size_t)(next - at));
        kept_end += next - at;
    }
    return (struct extent){(size_t)(kept_end - start), (size_t)(end - kept_end)};
}
