#include "node/scripting/library_dump.h"

#include "node/base/integer.h"
#include "node/scripting/sha1.h"

#define MARK "lapse-functions-1\n"

struct buffer library_dump_write(const struct libraries *libraries) {
    struct buffer dump = {0};
    buffer_append(&dump, BYTES(MARK));
    for (size_t i = 0; i < libraries_count(libraries); i++) {
        buffer_printf(&dump, "%zu\n", libraries_at(libraries, i)->source.size);
        buffer_append(&dump, libraries_at(libraries, i)->source);
    }
    struct sha1 digest = sha1_of(buffer_bytes(&dump));
    buffer_append(&dump, (struct bytes){digest.text, SHA1_TEXT_BYTES});
    return dump;
}

bool library_dump_read(struct bytes dump, struct buffer *sources) {
    if (dump.size < strlen(MARK) + SHA1_TEXT_BYTES || memcmp(dump.data, MARK, strlen(MARK)) != 0)
        return false;
    const char *end = dump.data + dump.size - SHA1_TEXT_BYTES;
    struct sha1 digest = sha1_of((struct bytes){dump.data, dump.size - SHA1_TEXT_BYTES});
    if (memcmp(digest.text, end, SHA1_TEXT_BYTES) != 0)
        return false;
    for (const char *at = dump.data + strlen(MARK); at < end;) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        int64_t size;
        if (line_end == NULL || !integer_parse((struct bytes){at, (size_t)(line_end - at)}, &size) ||
            size < 0 || size >= end - line_end)
            return false;
        *BUFFER_PUSH(sources, struct bytes) = (struct bytes){line_end + 1, (size_t)size};
        at = line_end + 1 + size;
    }
    return true;
}
