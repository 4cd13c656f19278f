#include "node/commands/key_spans.h"

#include "node/base/integer.h"
#include "node/commands/command_table.h"
#include "node/commands/streams.h"

static struct key_span movable_span(const struct command *command, const struct bytes *argv, size_t argc) {
    if (command->flags & COMMAND_STREAM_KEYS) {
        struct stream_read_layout layout = stream_read_layout(argv, argc);
        return (struct key_span){layout.first_key, layout.first_key + layout.key_count, 1};
    }
    size_t at = (size_t)command->keys.counted_at;
    int64_t count;
    if (at == 0 || !integer_parse(argv[at], &count) || (size_t)count >= argc - at)
        return (struct key_span){0};
    return (struct key_span){at + 1, at + 1 + (size_t)count, 1};
}

struct key_spans key_spans_of(const struct command *command, const struct bytes *argv, size_t argc) {
    struct key_spans spans = {.movable = movable_span(command, argv, argc)};
    if (command->keys.first != 0)
        spans.fixed = (struct key_span){(size_t)command->keys.first, command_last_key(command, argc) + 1,
                                        (size_t)command->keys.step};
    return spans;
}
