#include "node/scripting/library_dump.h"

#include "node/base/integer.h"
#include "node/scripting/digest.h"

#define MARK "lapse-functions-1\n"

struct buffer library_dump_write(const struct libraries *libraries) {
    struct buffer dump = {0};
    buffer_append(&dump, BYTES(MARK));
    for (size_t i = 0; i < libraries_count(libraries); i++) {
        buffer_printf(&dump, "%zu\n", libraries_at(libraries, i)->source.size);
        buffer_append(&dump, libraries_at(libraries, i)->source);
    }
    struct digest digest = digest_of(buffer_bytes(&dump));
    buffer_append(&dump, (struct bytes){digest.text, DIGEST_SIZE});
    return dump;
}

bool library_dump_read(struct bytes dump, struct buffer *sources) {
    if (dump.size < strlen(MARK) + DIGEST_SIZE || memcmp(dump.data, MARK, strlen(MARK)) != 0)
        return false;
    const char *end = dump.data + dump.size - DIGEST_SIZE;
    struct digest digest = digest_of((struct bytes){dump.data, dump.size - DIGEST_SIZE});
    if (memcmp(digest.text, end, DIGEST_SIZE) != 0)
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
